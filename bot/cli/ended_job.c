/* The part of `why` that explains a job which is over, from slurmctld and from slurmdbd. */
#include "bot/cli/job_query.h"
#include "bot/cluster/slurmdbd.h"
#include "bot/message/explain_result.h"
#include "bot/message/explain_shared.h"

static void
fail_unknown(const QbotJobQuery *query, const char *word, const GError *trouble, GError **error)
{
    gboolean no_accounting = g_error_matches(trouble, QBOT_ERROR, QBOT_ERROR_NOT_FOUND);
    g_autoptr(json_t) values =
        json_pack("{ss sb ss?}", "job", word, "no_accounting", no_accounting, "trouble",
                  trouble != NULL && !no_accounting ? trouble->message : NULL);
    g_autofree char *text = qbot_paragraph_render(&query->context, "why/no-record", values);

    g_set_error_literal(error, QBOT_ERROR, QBOT_ERROR_NOT_FOUND, g_strstrip(text));
}

static gboolean
any_has_ended(const GPtrArray *records)
{
    QBOT_EACH (const QbotJobRecord, record, records) {
        if (record->state == QBOT_JOB_ENDED)
            return TRUE;
    }
    return FALSE;
}

json_t *
qbot_job_query_ended(QbotJobQuery *query, const char *word, const QbotJobId *id, GError **error)
{
    const QbotSnapshot *snapshot = query->survey->snapshot;
    g_autoptr(QbotJobRecords) records = qbot_job_records_new();
    g_autoptr(GError) trouble = NULL;

    qbot_job_records_add_listed(records, snapshot, id->job);
    qbot_slurmdbd_read_jobs(snapshot, &(QbotAccountingQuery){.ids = &id->job, .id_count = 1}, records,
                            &trouble);

    g_autoptr(GPtrArray) selected = qbot_job_records_select(records, id);

    if (!any_has_ended(selected)) {
        fail_unknown(query, word, trouble, error);
        return NULL;
    }
    query->job_owner = ((const QbotJobRecord *)selected->pdata[0])->uid;
    if (!qbot_job_query_may_explain(query, id->job, query->job_owner, error))
        return NULL;
    return qbot_explain_result(&query->context, snapshot, selected, trouble == NULL);
}
