/* What `why` and `fix` share: loading as little from Slurm as an explanation needs, and printing it. */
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
    guint32 owner;        /* the user whose jobs cluster was opened for */
    gboolean slurm_staff, waits_on_others;
    QbotScope scope;    /* of the survey */
    QbotSurvey *survey; /* nullable: the latest */
} QbotJobQuery;

/* Loads the configuration and templates. Slurm is not asked until a job is. */
gboolean qbot_job_query_open(QbotJobQuery *query, const QbotInvocation *invocation, GError **error);
void qbot_job_query_clear(QbotJobQuery *query);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QbotJobQuery, qbot_job_query_clear)

/* The error is QBOT_ERROR_USAGE. */
gboolean qbot_job_query_parse_id(const char *word, QbotJobId *id, GError **error);

/* Returns: (transfer full) (nullable): the entry for one job, which must be the caller's unless they are
 * staff. */
json_t *qbot_job_query_one(QbotJobQuery *query, const char *word, QbotExplainFlags flags, GError **error);

/* Returns: (transfer full) (nullable): entries for all of the user's pending jobs. NULL is the caller. */
json_t *qbot_job_query_owner(QbotJobQuery *query, const char *user, QbotExplainFlags flags, GError **error);

/* Prints an entry. Fixes that have commands are numbered from 1; returns how many there are. */
guint qbot_show_entry(const json_t *entry);
void qbot_show_headline(const json_t *entry);

/* Prints a sentence from templates/why/, and frees values, which may be NULL. */
void qbot_show_note(const QbotJobQuery *query, const char *name, json_t *values);
