/* One limit of one QOS or association, set beside one job, and what every finding about a limit says. */
#pragma once

#include "bot/diagnose/rules/context.h"

typedef struct {
    const QbotRuleContext *c;
    const QbotQos *qos; /* one of these two holds the limit */
    const QbotAssociation *association;
    QbotLimit limit;
    const QbotUsage *usage; /* never NULL: what is in use by all who share the limit */
    gint64 amount;          /* what the job would be given of the limit's TRES; else 1 */
    gint64 most_amount;     /* the same, at the pessimistic bound */
    gint64 minutes;         /* the job's time limit, as this limit counts it */
    gint64 others_amount;   /* what its hetjob's other components would be given */
    gint64 others_minutes;  /* the sum of their amounts times their minutes */
    double time_factor;     /* the QOS's UsageFactor, where that scales the time */
} QbotLimitCheck;

/* Adds a finding that names the limit and its holder. */
QbotFinding *qbot_limit_report(const QbotLimitCheck *l, QbotCause cause, QbotVerdict verdict);

/* The patterns of the reasons that Slurm gives for this kind of limit. */
const char *qbot_limit_reasons(const QbotLimitCheck *l);

/* Adds a fact in the limit's own unit. */
void qbot_limit_fact(const QbotLimitCheck *l, QbotFinding *finding, const char *name, gint64 value);

/* Offers a shorter time limit as a fix, if one fits within so many of the limit's TRES-minutes. */
void qbot_limit_offer_time(const QbotLimitCheck *l, QbotFinding *finding, gint64 minutes_available);

/* The entry for the limit's TRES in values, which is one of a QbotUsage's arrays. */
gint64 qbot_limit_used(const QbotLimitCheck *l, const gint64 *values);

typedef gboolean QbotLimitTest(const QbotSnapshot *snapshot, const QbotLimit *limit);

/* Whether the test holds for any limit of the job's QOS, partitions or associations, even one that another
 * overrides. */
gboolean qbot_job_has_limit(const QbotSnapshot *snapshot, const QbotJob *job, QbotLimitTest *test);

/* Whether a job, which need not be the one being judged, comes under the QOS or association that holds the
 * limit. */
gboolean qbot_limit_counts(const QbotLimitCheck *l, const QbotJob *job);
