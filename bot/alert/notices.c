/* Maintenance notices. Each person's last notice is set beside the reservation as it is now, so someone who
 * subscribes late, or was in quiet hours, hears once what holds by then. */
#include "bot/alert/recipient.h"

#include <string.h>

/* The shortest of the marks that are past, this long before the start; QBOT_UNLIMITED where none is. */
static gint64
mark_reached(const QbotRecipient *recipient, gint64 time_left)
{
    const GArray *marks = recipient->round->config->maintenance.announce;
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
    if (notice->news == QBOT_NEWS_CALLED_OFF)
        return reservation == NULL;
    return reservation != NULL && !has_moved(recipient, notice, reservation);
}

/* Marks that pass before one occurrence has ended do not announce the next: daily work would fill inboxes. */
static void
move_to_next_occurrence(const QbotRecipient *recipient, QbotNotice *notice,
                        const QbotReservation *reservation)
{
    notice->mark = mark_reached(recipient, reservation->start - notice->end);
    notice->news = QBOT_NEWS_PLANNED;
    notice->start = reservation->start;
    notice->end = reservation->end;
    notice->is_first = FALSE;
    notice->letter = 0;
    notice->state = QBOT_ROW_CHANGED;
}

static gboolean
is_spent(const QbotRecipient *recipient, const QbotNotice *notice, const QbotReservation *reservation)
{
    if (notice->news == QBOT_NEWS_CALLED_OFF)
        return reservation == NULL && !g_hash_table_contains(recipient->unsent, &notice->letter);
    /* One that goes after it has begun has finished, perhaps early. */
    if (reservation == NULL)
        return notice->start <= recipient->now || !recipient->person->alerts;
    /* The name has been used again. A reservation that was still running is only being extended. */
    return notice->end <= recipient->now && reservation->start >= notice->end;
}

/* Someone who has yet to get the first notice needs no word that it was wrong. */
static gboolean
is_better_unsaid(const QbotRecipient *recipient, const QbotNotice *notice, const QbotReservation *reservation)
{
    return notice->is_first && (!recipient->person->alerts || !is_true(recipient, notice, reservation)) &&
           qbot_recipient_awaits(recipient, notice->letter);
}

/* Brings the row up to date in all the ways that need no message. */
static void
settle(const QbotRecipient *recipient, QbotNotice *notice)
{
    const QbotReservation *reservation = find_reservation(recipient, notice->reservation);
    gboolean spent = is_spent(recipient, notice, reservation);

    if (spent && reservation != NULL && reservation->period != 0)
        move_to_next_occurrence(recipient, notice, reservation);
    else if (spent || is_better_unsaid(recipient, notice, reservation))
        notice->state = QBOT_ROW_DROPPED;
}

static gboolean
deserves_first_notice(const QbotRecipient *recipient, const QbotReservation *reservation)
{
    if (mark_reached(recipient, reservation->start - recipient->now) == QBOT_UNLIMITED)
        return FALSE;
    /* Staff park a few broken nodes in such a reservation for months. */
    return reservation->start > recipient->now ||
           qbot_maintenance_takes_all(recipient->round->survey->snapshot, reservation) ||
           qbot_recipient_count_held_up(recipient) > 0;
}

/* Returns: (nullable): the row, set to what the reader is now to be told of this reservation. */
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
    } else if (notice->news == QBOT_NEWS_CALLED_OFF) {
        notice->news = QBOT_NEWS_PLANNED;
    } else if (has_moved(recipient, notice, reservation)) {
        /* The old time is the last that the reader has heard. */
        if (notice->news != QBOT_NEWS_MOVED || !qbot_recipient_awaits(recipient, notice->letter)) {
            notice->old_start = notice->start;
            notice->old_end = notice->end;
        }
        notice->news = QBOT_NEWS_MOVED;
        notice->is_first = FALSE;
    } else if (mark >= notice->mark) {
        return NULL;
    } else if (!qbot_recipient_awaits(recipient, notice->letter)) {
        notice->news = QBOT_NEWS_PLANNED;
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

    window->news = (QbotNews)notice->news;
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
        qbot_mailbag_await_id(recipient->bag, &notice->letter);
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
        if (notice->state == QBOT_ROW_DROPPED || notice->news == QBOT_NEWS_CALLED_OFF ||
            find_reservation(recipient, notice->reservation) != NULL)
            continue;
        notice->news = QBOT_NEWS_CALLED_OFF;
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
    /* A reservation that PrivateData hides has not been called off. */
    if (recipient->round->survey->snapshot->hidden & QBOT_HIDDEN_RESERVATIONS &&
        recipient->maintenance->len == 0)
        return;
    QBOT_EACH (QbotNotice, notice, recipient->alert_state->notices)
        settle(recipient, notice);
    if (recipient->person->alerts && recipient->quiet_until == 0 &&
        recipient->round->config->maintenance.announce->len > 0)
        announce(recipient);
    QBOT_EACH (QbotDraft, draft, recipient->alert_state->drafts) {
        if (draft->kind == QBOT_LETTER_NOTICE && draft->state != QBOT_ROW_DROPPED &&
            g_hash_table_contains(recipient->unsent, &draft->letter))
            revise(recipient, draft);
    }
}
