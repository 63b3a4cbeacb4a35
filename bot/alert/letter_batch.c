#include "bot/alert/letter_batch.h"

#include "bot/alert/destinations.h"
#include "bot/base/parallel.h"
#include "bot/message/compose.h"

enum {
    LETTERS_PER_TASK = 25
};

typedef struct {
    const QbotPerson *person;
    QbotLetterKind kind;
    gint64 parent;
    QbotContents contents;
    QbotMessage *message;
    GPtrArray *id_slots; /* gint64 */
} Item;

struct QbotLetterBatch {
    const QbotPoll *poll;
    GArray *items;
};

static void
clear_item(gpointer data)
{
    Item *item = data;

    qbot_contents_clear(&item->contents);
    g_clear_pointer(&item->message, qbot_message_free);
    g_ptr_array_unref(item->id_slots);
}

QbotLetterBatch *
qbot_letter_batch_new(const QbotPoll *poll)
{
    QbotLetterBatch *batch = g_new0(QbotLetterBatch, 1);

    batch->poll = poll;
    batch->items = g_array_new(FALSE, FALSE, sizeof(Item));
    g_array_set_clear_func(batch->items, clear_item);
    return batch;
}

void
qbot_letter_batch_free(QbotLetterBatch *batch)
{
    g_array_unref(batch->items);
    g_free(batch);
}

void
qbot_letter_batch_add(QbotLetterBatch *batch, const QbotPerson *person, QbotLetterKind kind,
                      QbotContents *contents, gint64 parent)
{
    Item item = {person, kind, parent, *contents, NULL, g_ptr_array_new()};

    *contents = (QbotContents){0};
    g_array_append_val(batch->items, item);
}

void
qbot_letter_batch_store_id(QbotLetterBatch *batch, gint64 *letter)
{
    *letter = 0;
    g_ptr_array_add(g_array_index(batch->items, Item, batch->items->len - 1).id_slots, letter);
}

QbotMessage *
qbot_poll_compose(const QbotPoll *poll, const QbotPerson *person, QbotLetterKind kind,
                  const QbotContents *contents)
{
    QbotComposer composer = {{poll->config, poll->templates, person->zone}, poll->survey, poll->now};

    if (kind == QBOT_LETTER_DIGEST)
        return qbot_compose_digest(&composer, contents);
    if (kind == QBOT_LETTER_NOTICE)
        return qbot_compose_notice(&composer, contents);
    return qbot_compose_alert(&composer, contents);
}

static void
compose(guint index, gpointer data)
{
    QbotLetterBatch *batch = data;
    Item *item = &g_array_index(batch->items, Item, index);

    item->message = qbot_poll_compose(batch->poll, item->person, item->kind, &item->contents);
    qbot_contents_clear(&item->contents);
}

gint64
qbot_poll_post(const QbotPoll *poll, QbotTransaction *transaction, const QbotLetter *letter)
{
    if (poll->show == NULL)
        return qbot_outbox_post(transaction, letter, poll->now);
    poll->show(letter, poll->show_data);
    return 0;
}

static void
post(const QbotPoll *poll, QbotTransaction *transaction, Item *item)
{
    g_autoptr(QbotMessage) message = g_steal_pointer(&item->message);
    g_autofree QbotDestination *to = qbot_destinations_for(item->person, item->kind);
    QbotLetter letter = {
        .kind = item->kind, .user = item->person->user, .to = to, .message = message, .parent = item->parent};
    gint64 id = qbot_poll_post(poll, transaction, &letter);

    QBOT_EACH (gint64, slot, item->id_slots)
        *slot = id;
}

void
qbot_letter_batch_post(QbotLetterBatch *batch, QbotTransaction *transaction)
{
    qbot_parallel_for(batch->items->len, LETTERS_PER_TASK, compose, batch);
    for (guint i = 0; i < batch->items->len; i++)
        post(batch->poll, transaction, &g_array_index(batch->items, Item, i));
}
