/* How a key of qbot.ini is declared, and the kinds of value that keys take. */
#pragma once

#include "bot/config/config.h"

typedef struct QbotKey QbotKey;

typedef struct {
    /* text is never empty, except for a list. The error says only what is wrong with the value. */
    gboolean (*parse)(const QbotKey *key, const char *text, gpointer field, GError **error);
    GDestroyNotify free; /* nullable: for a field that is a pointer */
    gboolean is_list;
    gboolean is_path;  /* made absolute from the file's folder */
    gboolean is_prose; /* " #word" is part of the value, not a comment */
} QbotValueKind;

struct QbotKey {
    const char *section; /* NULL for a channel's key, whose section is the channel's name */
    const char *name;
    const QbotValueKind *kind;
    gsize offset;         /* in QbotConfig, or in the channel's options */
    const char *fallback; /* nullable: the default, as it would be written */
    gint64 min, max;      /* for numbers and durations; a max of 0 is none */
    /* For a choice, the words for FALSE and TRUE. For a URL, the schemes. */
    const char *words[3];
};

/* The start of a row, for a key that has the name of its member of the struct Type. */
#define QBOT_KEY(Type, member, kind_)                                                                        \
    .name = #member, .offset = offsetof(Type, member), .kind = &qbot_value_##kind_

/* A key, and the place where one configuration holds its value. */
typedef struct {
    const char *section;
    const QbotKey *key;
    gpointer value;
} QbotField;

/* A configuration with a field for each key, and no value in any of them yet. */
QbotConfig *qbot_config_new(const QbotChannel *const *channels);

/* Returns: (nullable). */
const QbotField *qbot_config_field(const QbotConfig *config, const char *section, const char *name);

extern const QbotValueKind qbot_value_duration, qbot_value_duration_or_off, qbot_value_marks,
    qbot_value_count, qbot_value_choice, qbot_value_text, qbot_value_name, qbot_value_names, qbot_value_path,
    qbot_value_socket, qbot_value_command, qbot_value_schedule, qbot_value_change_kinds;
/* The path of a file that holds a secret. `qbot doctor` checks who can read it. */
extern const QbotValueKind qbot_value_secret_file;
extern const QbotValueKind qbot_value_url, qbot_value_endpoint, qbot_value_domain, qbot_value_hosts,
    qbot_value_address, qbot_value_addresses, qbot_value_mailbox;

/* For the parsers: the items of a list, which commas or blanks divide. */
GStrv qbot_value_split(const char *text);
