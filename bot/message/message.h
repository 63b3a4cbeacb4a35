/* A finished message, in a form that suits every channel. Its strings are plain text, made safe as they are
 * added. */
#pragma once

#include "bot/base/base.h"

typedef enum {
    QBOT_TONE_NEUTRAL,
    QBOT_TONE_BAD,     /* will never start */
    QBOT_TONE_WARNING, /* blocked, maintenance */
    QBOT_TONE_GOOD,    /* cleared */
} QbotTone;

typedef enum {
    QBOT_BLOCK_TEXT,     /* a paragraph; may hold line breaks */
    QBOT_BLOCK_COMMANDS, /* lines to paste: never wrapped or cut */
    QBOT_BLOCK_NOTE,     /* small print */
} QbotBlockKind;

typedef struct {
    QbotBlockKind kind;
    char *text;
} QbotBlock;

/* One problem, or one part of a digest or notice. A channel that runs out of room drops whole sections. */
typedef struct {
    QbotTone tone;
    char *title;       /* nullable */
    char *if_cut;      /* nullable: replaces this section and all after it when they do not fit */
    GPtrArray *blocks; /* QbotBlock */
} QbotSection;

typedef struct {
    char *subject;       /* one line */
    GPtrArray *sections; /* QbotSection, most important first */
    char *footer;        /* nullable */
    /* The URL of the reader's own page and the words for it, or both NULL. The stored form has neither. */
    char *link, *link_label;
} QbotMessage;

QbotMessage *qbot_message_new(const char *subject, const char *footer);
void qbot_message_free(QbotMessage *message);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QbotMessage, qbot_message_free)

/* A message with the same subject, link and footer, and no sections. */
QbotMessage *qbot_message_copy_frame(const QbotMessage *message);

void qbot_message_set_link(QbotMessage *message, const char *label, const char *url);

/* Adds a line to the footer. Empty text adds nothing. */
void qbot_message_add_to_footer(QbotMessage *message, const char *text);

QbotSection *qbot_message_add_section(QbotMessage *message, QbotTone tone, const char *title,
                                      const char *if_cut);

/* Empty text adds nothing. */
void qbot_section_add(QbotSection *section, QbotBlockKind kind, const char *text);

/* "neutral", "bad", "warning" or "good". */
const char *qbot_tone_name(QbotTone tone);

/* Returns: (nullable): the title to show for a section. The first has none if the subject already says it. */
const char *qbot_message_heading(const QbotMessage *message, const QbotSection *section);

/* Returns the tone of the first section, which is the worst. */
QbotTone qbot_message_subject_tone(const QbotMessage *message);

/* These convert to and from the form that the outbox stores. */
char *qbot_message_serialize(const QbotMessage *message);
QbotMessage *qbot_message_parse(const char *stored, GError **error);

/* Returns the body without the subject, ending in a newline. Lines are wrapped to width columns, unless that
 * is 0. */
char *qbot_message_to_text(const QbotMessage *message, int width);
