/* What a relay said at each step, and what follows from it. */
#pragma once

#include "notifiers/notifier.h"

typedef enum {
    QBOT_SMTP_GREETING, /* with EHLO and STARTTLS */
    QBOT_SMTP_LOGIN,
    QBOT_SMTP_SENDER,
    QBOT_SMTP_RECIPIENT,
    QBOT_SMTP_DATA,
    QBOT_SMTP_STEPS,
} QbotSmtpStep;

typedef struct {
    int code;        /* 0 if there was none */
    char status[12]; /* as in "5.1.1", or "" */
    char text[400];  /* never kept of a login, which a server may echo */
} QbotSmtpReply;

/* Starts as zeros. */
typedef struct {
    QbotSmtpStep step; /* of the last command; QBOT_SMTP_STEPS after QUIT */
    QbotSmtpReply replies[QBOT_SMTP_STEPS];
    char line[512]; /* what has come of the server's current line */
    gsize line_length;
    gboolean continues; /* the last line said that more follow */
} QbotSmtpDialogue;

/* A command that the client wrote, or bytes that it read. Commands must not be pipelined. */
void qbot_smtp_note_command(QbotSmtpDialogue *dialogue, const char *bytes, gsize length);
void qbot_smtp_note_input(QbotSmtpDialogue *dialogue, const char *bytes, gsize length);

QbotOutcome qbot_smtp_delivered(const QbotSmtpDialogue *dialogue);

/* Where a step was turned down, replaces *outcome with what the first refusal means. */
void qbot_smtp_judge_refusal(const QbotSmtpDialogue *dialogue, QbotOutcome *outcome);
