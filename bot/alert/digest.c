/* The digest is a daily or weekly email that sums up all of one person's pending jobs. */
#include "bot/alert/destinations.h"
#include "bot/alert/recipient.h"

static gboolean
takes_digests(const QbotPerson *person)
{
    return person->digest.kind != QBOT_SCHEDULE_OFF && qbot_person_can_get(person, QBOT_LETTER_DIGEST);
}

static gboolean
is_quiet(const QbotPerson *person, gint64 time)
{
    return qbot_quiet_hours_end(&person->quiet_hours, person->zone, time) > time;
}

static QbotDraft *
find_unsent(const QbotRecipient *recipient)
{
    QBOT_EACH (QbotDraft, draft, recipient->alert_state->drafts) {
        if (draft->kind == QBOT_LETTER_DIGEST && draft->state != QBOT_ROW_DROPPED)
            return draft;
    }
    return NULL;
}

gint64
qbot_recipient_digest_covers_from(const QbotRecipient *recipient)
{
    const QbotDraft *unsent = find_unsent(recipient);

    if (!takes_digests(recipient->person))
        return QBOT_UNLIMITED;
    return unsent != NULL ? unsent->covers_from : recipient->alert_state->digest_at;
}

/* Adds current and coming maintenance. Returns whether that alone is reason enough to send a digest. */
static gboolean
gather_windows(const QbotRecipient *recipient, QbotContents *contents)
{
    const QbotPerson *person = recipient->person;
    const GArray *marks = recipient->poll->config->maintenance.announce;
    gint64 next_digest = qbot_schedule_next(&person->digest, person->zone, recipient->now);
    gint64 horizon = marks->len > 0 ? MAX(next_digest, recipient->now + g_array_index(marks, gint64, 0)) : 0;
    gboolean held_up = qbot_recipient_count_held_up(recipient) > 0;
    gboolean matters = FALSE;

    QBOT_EACH (const QbotReservation, reservation, recipient->maintenance) {
        gboolean ahead = reservation->start > recipient->now;

        if (reservation->end <= recipient->now || (ahead ? reservation->start > horizon : !held_up))
            continue;
        qbot_recipient_add_window(recipient, reservation, contents);
        /* Someone who has turned alerts off gets no notice, so this digest is their last chance to hear. */
        matters |= !ahead || (!person->alerts && reservation->start <= next_digest);
    }
    return matters;
}

static void
gather(QbotRecipient *recipient, gint64 from, QbotContents *contents)
{
    for (guint i = 0; i < recipient->problems->len; i++)
        qbot_recipient_add_problem(recipient, &g_array_index(recipient->problems, QbotTrackedProblem, i),
                                   TRUE, contents);
    QBOT_EACH (const QbotRecord, record, recipient->alert_state->records) {
        if (record->ended_at > from && record->resolution != QBOT_RESOLUTION_CHANGED &&
            !qbot_person_mutes(recipient->person, record->job, recipient->now))
            qbot_record_add_ending(record, contents);
    }

    gboolean has_jobs = !qbot_contents_is_empty(contents);

    if (!gather_windows(recipient, contents) && !has_jobs)
        g_array_set_size(contents->windows, 0);
}

static void
revise(QbotRecipient *recipient, QbotDraft *draft)
{
    g_auto(QbotContents) contents = qbot_contents_new();

    if (takes_digests(recipient->person))
        gather(recipient, draft->covers_from, &contents);
    qbot_recipient_revise(
        recipient, draft, &contents,
        is_quiet(recipient->person, recipient->alert_state->digest_at) ? 0 : recipient->quiet_until);
}

static void
mark_done(QbotAlertState *alert_state, gint64 time)
{
    if (alert_state->digest_at == time)
        return;
    alert_state->digest_at = time;
    alert_state->state = QBOT_ROW_CHANGED;
}

static gboolean
is_due(const QbotRecipient *recipient)
{
    const QbotPerson *person = recipient->person;
    gint64 set_at = qbot_time_is_plausible(person->digest_set_at, recipient->now) ? person->digest_set_at : 0;
    gint64 last = MAX(recipient->alert_state->digest_at, set_at);

    if (last == 0 || !qbot_time_is_plausible(last, recipient->now)) {
        mark_done(recipient->alert_state, recipient->now);
        return FALSE;
    }

    gint64 due = qbot_schedule_next(&person->digest, person->zone, last);

    /* A digest whose chosen hour lies in quiet hours is sent then anyway. One that is merely late waits for
     * them to end. */
    return due <= recipient->now && (recipient->quiet_until == 0 || is_quiet(person, due));
}

static void
send_digest(QbotRecipient *recipient, QbotDraft *unsent)
{
    g_auto(QbotContents) contents = qbot_contents_new();
    gint64 from = qbot_recipient_digest_covers_from(recipient);

    if (unsent != NULL)
        qbot_recipient_withdraw(recipient, unsent);
    gather(recipient, from, &contents);
    if (!qbot_contents_is_empty(&contents))
        qbot_recipient_post(recipient, QBOT_LETTER_DIGEST, &contents, 0)->covers_from = from;
    mark_done(recipient->alert_state, recipient->now);
}

void
qbot_recipient_digest(QbotRecipient *recipient)
{
    QbotDraft *unsent = find_unsent(recipient);

    /* `qbot outbox retry` can put several failed digests back in the outbox, and all would now say the same.
     */
    QBOT_EACH (QbotDraft, draft, recipient->alert_state->drafts) {
        if (draft->kind == QBOT_LETTER_DIGEST && draft->state != QBOT_ROW_DROPPED && draft != unsent)
            qbot_recipient_withdraw(recipient, draft);
    }
    if (!takes_digests(recipient->person))
        mark_done(recipient->alert_state, 0);
    if (takes_digests(recipient->person) && is_due(recipient))
        send_digest(recipient, unsent);
    else if (unsent != NULL)
        revise(recipient, unsent);
}
