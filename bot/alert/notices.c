/* Maintenance notices. Each poll compares what a person was last told with the reservation as it is now, so
 * someone who subscribes late, or was in quiet hours, gets one notice of what is true by then. */
#include "bot/alert/recipient.h"

#include <string.h>

/* A mark is one of the times in `[maintenance] announce`, such as one day before the start. Returns the
 * shortest mark that has been reached when time_left remains, or QBOT_UNLIMITED if none has. */
static gint64
mark_reached(const QbotRecipient *recipient, gint64 time_left)
{
    const GArray *marks = recipient->poll->config->maintenance.announce;
    gint64 reached = QBOT_UNLIMITED;

    for (guint i = 0; i < marks->len; i++) {
        if (time_left <= g_array_index(marks, gint64, i))
            reached = g_array_index(marks, gint64, i);
    }
    return reached;
}

static const QbotReservation *
find_reservation(const QbotRecipient *recipient, const char *name)
{
    QBOT_EACH (const QbotReservation, reservation, recipient->maintenance) {
        if (strcmp(reservation->name, name) == 0)
            return reservation;
    }
    return NULL;
}

static QbotNotice *
find_notice(const QbotRecipient *recipient, const char *name)
{
    QBOT_EACH (QbotNotice, notice, recipient->alert_state->notices) {
        if (strcmp(notice->reservation, name) == 0 && notice->state != QBOT_ROW_DROPPED)
            return notice;
    }
    return NULL;
}

/* Slurm resets the start of a running reservation whenever staff change it, which is not a move. */
static gboolean
has_moved(const QbotRecipient *recipient, const QbotNotice *notice, const QbotReservation *reservation)
{
    gboolean running = notice->start <= recipient->now && reservation->start <= recipient->now;

    return notice->end != reservation->end || (notice->start != reservation->start && !running);
}

static gboolean
is_true(const QbotRecipient *recipient, const QbotNotice *notice, const QbotReservation *reservation)
{
    if (notice->end <= recipient->now)
        return FALSE;
    if (notice->kind == QBOT_NOTICE_CALLED_OFF)
        return reservation == NULL;
    return reservation != NULL && !has_moved(recipient, notice, reservation);
}

/* Marks that pass before one occurrence of a repeating reservation has ended do not announce the next one.
 * Otherwise daily maintenance would bring several notices a day. */
static void
move_to_next_occurrence(const QbotRecipient *recipient, QbotNotice *notice,
                        const QbotReservation *reservation)
{
    notice->mark = mark_reached(recipient, reservation->start - notice->end);
    notice->kind = QBOT_NOTICE_PLANNED;
    notice->start = reservation->start;
    notice->end = reservation->end;
    notice->is_first = FALSE;
    notice->letter = 0;
    notice->state = QBOT_ROW_CHANGED;
}

static gboolean
is_finished(const QbotRecipient *recipient, const QbotNotice *notice, const QbotReservation *reservation)
{
    if (notice->kind == QBOT_NOTICE_CALLED_OFF)
        return reservation == NULL && !g_hash_table_contains(recipient->unsent, &notice->letter);
    /* A reservation that disappears after its start has finished, perhaps early, and was not called off. */
    if (reservation == NULL)
        return notice->start <= recipient->now || !recipient->person->alerts;
    /* A later start under the same name is a new maintenance. If the old one had not ended, it was only
     * extended. */
    return notice->end <= recipient->now && reservation->start >= notice->end;
}

/* If the first notice is still in the outbox when it becomes wrong, it is withdrawn and needs no correction.
 */
static gboolean
is_unsent_and_wrong(const QbotRecipient *recipient, const QbotNotice *notice,
                    const QbotReservation *reservation)
{
    return notice->is_first && (!recipient->person->alerts || !is_true(recipient, notice, reservation)) &&
           qbot_recipient_is_unsent(recipient, notice->letter);
}

/* Makes the changes to a stored notice that the reader need not be told of. */
static void
update_silently(const QbotRecipient *recipient, QbotNotice *notice)
{
    const QbotReservation *reservation = find_reservation(recipient, notice->reservation);
    gboolean finished = is_finished(recipient, notice, reservation);

    if (finished && reservation != NULL && reservation->period != 0)
        move_to_next_occurrence(recipient, notice, reservation);
    else if (finished || is_unsent_and_wrong(recipient, notice, reservation))
        notice->state = QBOT_ROW_DROPPED;
}

static gboolean
deserves_first_notice(const QbotRecipient *recipient, const QbotReservation *reservation)
{
    if (mark_reached(recipient, reservation->start - recipient->now) == QBOT_UNLIMITED)
        return FALSE;
    /* Staff keep a few broken nodes in a MAINT reservation for months, which concerns only those whose jobs
     * it holds up. */
    return reservation->start > recipient->now ||
           qbot_maintenance_takes_all(recipient->poll->survey->snapshot, reservation) ||
           qbot_recipient_count_held_up(recipient) > 0;
}

/* Returns: (nullable): the stored notice, updated to what the reader must now be told; NULL if nothing is
 * new. */
static QbotNotice *
find_news(QbotRecipient *recipient, const QbotReservation *reservation)
{
    QbotNotice *notice = find_notice(recipient, reservation->name);
    gint64 mark = mark_reached(recipient, reservation->start - recipient->now);

    if (notice == NULL) {
        if (!deserves_first_notice(recipient, reservation))
            return NULL;
        notice = qbot_alert_state_add_notice(recipient->alert_state, reservation->name);
        notice->is_first = TRUE;
    } else if (notice->kind == QBOT_NOTICE_CALLED_OFF) {
        notice->kind = QBOT_NOTICE_PLANNED;
    } else if (has_moved(recipient, notice, reservation)) {
        /* The notice gives as the old time the last one that actually reached the reader. */
        if (notice->kind != QBOT_NOTICE_MOVED || !qbot_recipient_is_unsent(recipient, notice->letter)) {
            notice->old_start = notice->start;
            notice->old_end = notice->end;
        }
        notice->kind = QBOT_NOTICE_MOVED;
        notice->is_first = FALSE;
    } else if (mark >= notice->mark) {
        return NULL;
    } else if (!qbot_recipient_is_unsent(recipient, notice->letter)) {
        notice->kind = QBOT_NOTICE_PLANNED;
        notice->is_first = FALSE;
    }
    notice->start = reservation->start;
    notice->end = reservation->end;
    notice->mark = mark;
    return notice;
}

static void
add_window(const QbotRecipient *recipient, const QbotNotice *notice, QbotContents *contents)
{
    const QbotReservation *reservation = find_reservation(recipient, notice->reservation);
    QbotWindow *window = reservation != NULL ? qbot_recipient_add_window(recipient, reservation, contents)
                                             : qbot_contents_add_window(contents, notice->reservation,
                                                                        notice->start, notice->end);

    window->kind = (QbotNoticeKind)notice->kind;
    window->old_start = notice->old_start;
    window->old_end = notice->old_end;
}

static void
post(QbotRecipient *recipient, const GPtrArray *notices)
{
    g_auto(QbotContents) contents = qbot_contents_new();

    QBOT_EACH (QbotNotice, notice, notices)
        add_window(recipient, notice, &contents);
    qbot_recipient_post(recipient, QBOT_LETTER_NOTICE, &contents, 0);
    QBOT_EACH (QbotNotice, notice, notices) {
        qbot_letter_batch_store_id(recipient->batch, &notice->letter);
        notice->state = QBOT_ROW_CHANGED;
    }
}

static void
announce(QbotRecipient *recipient)
{
    g_autoptr(GPtrArray) news = g_ptr_array_new();

    QBOT_EACH (const QbotReservation, reservation, recipient->maintenance) {
        QbotNotice *notice = reservation->end > recipient->now ? find_news(recipient, reservation) : NULL;

        if (notice != NULL)
            g_ptr_array_add(news, notice);
    }
    QBOT_EACH (QbotNotice, notice, recipient->alert_state->notices) {
        if (notice->state == QBOT_ROW_DROPPED || notice->kind == QBOT_NOTICE_CALLED_OFF ||
            find_reservation(recipient, notice->reservation) != NULL)
            continue;
        notice->kind = QBOT_NOTICE_CALLED_OFF;
        notice->is_first = FALSE;
        g_ptr_array_add(news, notice);
    }
    if (news->len > 0)
        post(recipient, news);
}

static void
revise(QbotRecipient *recipient, QbotDraft *draft)
{
    g_auto(QbotContents) contents = qbot_contents_new();

    QBOT_EACH (const QbotNotice, notice, recipient->alert_state->notices) {
        if (recipient->person->alerts && notice->state != QBOT_ROW_DROPPED &&
            notice->letter == draft->letter &&
            is_true(recipient, notice, find_reservation(recipient, notice->reservation)))
            add_window(recipient, notice, &contents);
    }
    qbot_recipient_revise(recipient, draft, &contents, recipient->quiet_until);
}

void
qbot_recipient_notify(QbotRecipient *recipient)
{
    /* Slurm's PrivateData setting can hide reservations from qbot, which does not mean that they were called
     * off. */
    if (recipient->poll->survey->snapshot->hidden & QBOT_HIDDEN_RESERVATIONS &&
        recipient->maintenance->len == 0)
        return;
    QBOT_EACH (QbotNotice, notice, recipient->alert_state->notices)
        update_silently(recipient, notice);
    if (recipient->person->alerts && recipient->quiet_until == 0 &&
        recipient->poll->config->maintenance.announce->len > 0)
        announce(recipient);
    QBOT_EACH (QbotDraft, draft, recipient->alert_state->drafts) {
        if (draft->kind == QBOT_LETTER_NOTICE && draft->state != QBOT_ROW_DROPPED &&
            g_hash_table_contains(recipient->unsent, &draft->letter))
            revise(recipient, draft);
    }
}
