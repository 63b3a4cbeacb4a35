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
    guint32 job_owner;    /* of the job that was explained last */
    gboolean slurm_staff, waits_on_others, has_asked_for_site;
    QbotScope scope;                      /* of the survey */
    QbotSurvey *survey;                   /* nullable: the latest */
    struct QbotForecastSource *forecasts; /* nullable: that survey's */

    gboolean accepts_poll; /* set this where an answer from the daemon's last poll will do */
    gboolean has_compared_cluster, poll_is_outdated;
    gboolean has_ranked_all; /* the survey can count those ahead of each of its jobs */
    gint64 ranked_at;        /* the time of the poll by which it counts them, or 0 */
} QbotJobQuery;

/* Loads the configuration and templates. Slurm is not asked until a job is. */
gboolean qbot_job_query_open(QbotJobQuery *query, const QbotInvocation *invocation, GError **error);
void qbot_job_query_clear(QbotJobQuery *query);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QbotJobQuery, qbot_job_query_clear)

/* [site], with what it leaves empty taken from the daemon. The first call asks the daemon. */
const QbotSite *qbot_job_query_site(QbotJobQuery *query);

/* The error is QBOT_ERROR_USAGE. */
gboolean qbot_job_query_parse_id(const char *word, QbotJobId *id, GError **error);

/* Returns: (nullable): the record that the id is most about, in query->survey. The job may be anyone's. */
const QbotJob *qbot_job_query_find(QbotJobQuery *query, const QbotJobId *id, GError **error);

/* Only its owner and staff may have a job explained. */
gboolean qbot_job_query_may_explain(const QbotJobQuery *query, guint32 job, guint32 owner, GError **error);

/* Returns: (transfer full) (nullable): the entry for a job that has ended, or that slurmctld does not list.
 */
json_t *qbot_job_query_ended(QbotJobQuery *query, const char *word, const QbotJobId *id, GError **error);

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
