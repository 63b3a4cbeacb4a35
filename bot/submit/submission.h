/* What someone would give to sbatch: a command line and a script. A fix is an edited copy of it. */
#pragma once

#include "bot/submit/option_line.h"

typedef enum {
    QBOT_SCRIPT_WRAPPED,    /* --wrap: there is no script */
    QBOT_SCRIPT_NAMED,      /* a file that the command line names */
    QBOT_SCRIPT_REDIRECTED, /* a file on standard input */
    QBOT_SCRIPT_PIPED,      /* it can be read only once */
} QbotScriptSource;

typedef struct {
    QbotArena *arena;
    GPtrArray *command_line; /* QbotOptionLine: the options before each ":", and those after the last */
    GPtrArray *script_words; /* the script's name as it was typed, and its arguments; may be empty */
    GPtrArray *unset;        /* names of environment variables that sbatch is to run without */

    QbotScriptSource source;
    const char *path; /* nullable: the file that holds the script */
    gboolean is_editable, is_link;
    const char *bytes; /* the script as it was read */
    gsize length;

    GPtrArray *lines;       /* const char, without their line feeds; NULL for one that is deleted */
    const char *added_line; /* nullable: put before the first */
    gboolean converted;     /* Windows line ends have been taken off */

    /* qbot_submission_index() fills these in. */
    GPtrArray *directives; /* QbotOptionLine: the #SBATCH lines that sbatch reads */
    guint first_command;   /* the number of the line at which it stops reading; 0 where there is none */
    guint components;
} QbotSubmission;

/* Sorts sbatch's arguments into options, the script's name and its arguments. It reads no file. */
QbotSubmission *qbot_submission_new(QbotArena *arena, const char *const *arguments);

/* Gives it its script. The bytes are copied. */
void qbot_submission_set_script(QbotSubmission *submission, const char *bytes, gsize length);

/* Reads the script from its file or from standard input, unless the command line has --wrap. */
gboolean qbot_submission_read_script(QbotSubmission *submission, GError **error);

/* A copy whose command line and lines may be changed. Call qbot_submission_index() after changing a line. */
QbotSubmission *qbot_submission_copy(const QbotSubmission *submission);
void qbot_submission_index(QbotSubmission *submission);

/* The script with its edits. */
const char *qbot_submission_text(const QbotSubmission *submission);

/* Where an option is last written, in the script or on the command line. count is 0 where it is not. */
QbotOptionUse qbot_submission_in_script(const QbotSubmission *submission, guint component, const char *name);
QbotOptionUse qbot_submission_on_command_line(const QbotSubmission *submission, guint component,
                                              const char *name);

/* Returns: (nullable): the name of the environment variable that sets the option, if one does. */
const char *qbot_submission_in_environment(const QbotSubmission *submission, const char *name);

/* The line of the script whose value for the option is in force; 0 where none is. */
guint qbot_submission_line_of(const QbotSubmission *submission, guint component, const char *name);
