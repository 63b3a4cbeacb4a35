/* What `why` and `fix` share: asking Slurm as little as will do, and showing an answer. */
#pragma once

#include "bot/cli/cli.h"
#include "bot/cluster/cluster.h"
#include "bot/diagnose/diagnosis.h"
#include "bot/message/explain.h"

typedef struct {
    QbotConfig *config;
    QbotTemplates *templates;
    QbotRenderContext context;
    QbotCluster *cluster; /* nullable */
    guint32 owner;        /* for whom it was opened */
    gboolean slurm_staff, waits_on_others;
    QbotScope scope;    /* of the survey */
    QbotSurvey *survey; /* nullable: the latest */
} QbotInquiry;

/* Asks Slurm nothing yet. */
gboolean qbot_inquiry_open(QbotInquiry *inquiry, const QbotInvocation *invocation, GError **error);
void qbot_inquiry_clear(QbotInquiry *inquiry);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QbotInquiry, qbot_inquiry_clear)

/* The error is QBOT_ERROR_USAGE. */
gboolean qbot_inquiry_parse_id(const char *word, QbotJobId *id, GError **error);

/* Returns: (transfer full) (nullable): the entry for one job, which must be the caller's unless they are
 * staff. */
json_t *qbot_inquiry_job(QbotInquiry *inquiry, const char *word, QbotExplainFlags flags, GError **error);

/* Returns: (transfer full) (nullable): entries for all of the user's pending jobs. NULL is the caller. */
json_t *qbot_inquiry_owner(QbotInquiry *inquiry, const char *user, QbotExplainFlags flags, GError **error);

/* Prints an entry. Fixes that have commands are numbered from 1; returns how many there are. */
guint qbot_show_entry(const json_t *entry);
void qbot_show_headline(const json_t *entry);

/* Prints a sentence from templates/why/; values is taken, and may be NULL. */
void qbot_show_note(const QbotInquiry *inquiry, const char *name, json_t *values);
