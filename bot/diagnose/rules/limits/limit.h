/* One limit of one QOS or association, held against one job. For the files that check limits. */
#pragma once

#include "bot/diagnose/rules/context.h"

typedef struct {
    const QbotRuleContext *c;
    const QbotQos *qos; /* one of these two holds the limit */
    const QbotAssociation *association;
    QbotLimit limit;
    const QbotUsage *usage; /* never NULL: of those who share the limit */
    gint64 amount;          /* of the limit's TRES, that the job would be given; else 1 */
    gint64 most_amount;     /* on the nodes that would cost it most */
    gint64 minutes;         /* the job's time, as the accounts count it */
    gint64 others_amount,
        others_minutes; /* what its other parts take at the same time, and that times theirs */
    double time_factor; /* from the job's time to that */
} QbotLimitCheck;

/* Adds a finding that names the limit and its holder. */
QbotFinding *qbot_limit_report(const QbotLimitCheck *l, QbotCause cause, QbotVerdict verdict);

/* The patterns of the reasons that Slurm gives for this kind of limit. */
const char *qbot_limit_reasons(const QbotLimitCheck *l);

/* Adds a fact in the limit's own unit. */
void qbot_limit_fact(const QbotLimitCheck *l, QbotFinding *finding, const char *name, gint64 value);

/* Offers a shorter time, where so many of the limit's minutes would allow one. */
void qbot_limit_offer_time(const QbotLimitCheck *l, QbotFinding *finding, gint64 minutes_available);

/* values, one of a QbotUsage's arrays, at the limit's TRES. */
gint64 qbot_limit_used(const QbotLimitCheck *l, const gint64 *values);

typedef gboolean QbotLimitTest(const QbotSnapshot *snapshot, const QbotLimit *limit);

/* Whether any limit of the job's QOS, partitions or accounts passes the test, outranked or not. */
gboolean qbot_job_has_limit(const QbotSnapshot *snapshot, const QbotJob *job, QbotLimitTest *test);

/* Whether that job, which need not be the case's, comes under the limit's holder. */
gboolean qbot_limit_counts(const QbotLimitCheck *l, const QbotJob *job);
