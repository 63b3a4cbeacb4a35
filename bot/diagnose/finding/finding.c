#include "bot/diagnose/finding/finding.h"

#include <string.h>

static gboolean
comes_before(const QbotFinding *a, const QbotFinding *b)
{
    return a->verdict != b->verdict ? a->verdict > b->verdict : a->key.cause < b->key.cause;
}

/* Most of a finding is unused space for facts, which need not be copied. */
static void
copy(QbotFinding *to, const QbotFinding *from)
{
    memcpy(to, from, offsetof(QbotFinding, facts.items) + from->facts.count * sizeof(QbotFact));
}

static QbotFinding *
next_slot(QbotFindings *findings)
{
    if (findings->count == QBOT_FINDINGS_MOST) {
        qbot_findings_sort(findings);
        findings->count--;
    }
    return &findings->items[findings->count++];
}

QbotFinding *
qbot_findings_add(QbotFindings *findings, const QbotJob *job, QbotCause cause, QbotVerdict verdict,
                  const char *subject)
{
    QbotFinding *finding = next_slot(findings);

    memset(finding, 0, offsetof(QbotFinding, facts.items));
    finding->key = (QbotFindingKey){.cause = cause, .subject = subject};
    finding->verdict = verdict;
    finding->job = job;
    return finding;
}

QbotFinding *
qbot_findings_copy_in(QbotFindings *findings, const QbotFinding *finding)
{
    QbotFinding *added = next_slot(findings);

    copy(added, finding);
    return added;
}

void
qbot_findings_remove(QbotFindings *findings, guint index)
{
    for (findings->count--; index < findings->count; index++)
        copy(&findings->items[index], &findings->items[index + 1]);
}

void
qbot_findings_sort(QbotFindings *findings)
{
    QbotFinding *items = findings->items, spare;

    for (guint i = 1; i < findings->count; i++) {
        for (guint j = i; j > 0 && comes_before(&items[j], &items[j - 1]); j--) {
            copy(&spare, &items[j]);
            copy(&items[j], &items[j - 1]);
            copy(&items[j - 1], &spare);
        }
    }
}

const QbotFinding *
qbot_findings_worst(const QbotFindings *findings)
{
    const QbotFinding *worst = NULL;

    for (guint i = 0; i < findings->count; i++) {
        if (worst == NULL || comes_before(&findings->items[i], worst))
            worst = &findings->items[i];
    }
    return worst;
}

const QbotFinding *
qbot_findings_find(const QbotFindings *findings, QbotCause cause)
{
    for (guint i = 0; i < findings->count; i++) {
        if (findings->items[i].key.cause == cause)
            return &findings->items[i];
    }
    return NULL;
}

gboolean
qbot_key_equal(const QbotFindingKey *a, const QbotFindingKey *b)
{
    return a->cause == b->cause && a->subject == b->subject && a->detail == b->detail;
}

gint64
qbot_blocked_until(const QbotFindings *findings)
{
    gint64 until = 0;

    for (const QbotFinding *finding = findings->items; finding < findings->items + findings->count;
         finding++) {
        /* The root of a chain is among the findings too, and speaks for the chain. */
        if (finding->verdict < QBOT_VERDICT_BLOCKED || finding->key.cause == QBOT_CAUSE_DEPENDENCY_STUCK ||
            finding->key.cause >= QBOT_CAUSE_FIRST_NOTE)
            continue;
        if (finding->until == 0 || finding->verdict == QBOT_VERDICT_NEVER)
            return 0;
        until = MAX(until, finding->until);
    }
    return until;
}
