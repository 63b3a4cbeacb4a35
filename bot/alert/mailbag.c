#include "bot/alert/mailbag.h"

#include "bot/base/parallel.h"
#include "bot/message/compose.h"

enum {
    LETTERS_A_BATCH = 25
};

typedef struct {
    const QbotPerson *person;
    QbotLetterKind kind;
    gint64 parent;
    QbotContents contents;
    QbotMessage *message;
    GPtrArray *id_slots; /* gint64 */
} Posting;

struct QbotMailbag {
    const QbotRound *round;
    GArray *postings;
};

static void
clear_posting(gpointer data)
{
    Posting *posting = data;

    qbot_contents_clear(&posting->contents);
    g_clear_pointer(&posting->message, qbot_message_free);
    g_ptr_array_unref(posting->id_slots);
}

QbotMailbag *
qbot_mailbag_new(const QbotRound *round)
{
    QbotMailbag *bag = g_new0(QbotMailbag, 1);

    bag->round = round;
    bag->postings = g_array_new(FALSE, FALSE, sizeof(Posting));
    g_array_set_clear_func(bag->postings, clear_posting);
    return bag;
}

void
qbot_mailbag_free(QbotMailbag *bag)
{
    g_array_unref(bag->postings);
    g_free(bag);
}

void
qbot_mailbag_add(QbotMailbag *bag, const QbotPerson *person, QbotLetterKind kind, QbotContents *contents,
                 gint64 parent)
{
    Posting posting = {person, kind, parent, *contents, NULL, g_ptr_array_new()};

    *contents = (QbotContents){0};
    g_array_append_val(bag->postings, posting);
}

void
qbot_mailbag_await_id(QbotMailbag *bag, gint64 *letter)
{
    *letter = 0;
    g_ptr_array_add(g_array_index(bag->postings, Posting, bag->postings->len - 1).id_slots, letter);
}

QbotMessage *
qbot_round_word(const QbotRound *round, const QbotPerson *person, QbotLetterKind kind,
                const QbotContents *contents)
{
    QbotComposer composer = {{round->config, round->templates, person->zone}, round->survey, round->now};

    if (kind == QBOT_LETTER_DIGEST)
        return qbot_compose_digest(&composer, contents);
    if (kind == QBOT_LETTER_NOTICE)
        return qbot_compose_notice(&composer, contents);
    return qbot_compose_alert(&composer, contents);
}

static void
word(guint index, gpointer data)
{
    QbotMailbag *bag = data;
    Posting *posting = &g_array_index(bag->postings, Posting, index);

    posting->message = qbot_round_word(bag->round, posting->person, posting->kind, &posting->contents);
    qbot_contents_clear(&posting->contents);
}

gint64
qbot_round_post(const QbotRound *round, QbotTransaction *transaction, const QbotLetter *letter)
{
    if (round->show == NULL)
        return qbot_outbox_post(transaction, letter, round->now);
    round->show(letter, round->show_data);
    return 0;
}

static void
post(const QbotRound *round, QbotTransaction *transaction, Posting *posting)
{
    g_autoptr(QbotMessage) message = g_steal_pointer(&posting->message);
    QbotLetter letter = {
        .kind = posting->kind, .user = posting->person->user, .message = message, .parent = posting->parent};

    for (QbotChannel channel = 0; channel < QBOT_CHANNEL_COUNT; channel++) {
        if (posting->kind != QBOT_LETTER_DIGEST || channel == QBOT_CHANNEL_EMAIL)
            letter.address[channel] = posting->person->address[channel];
    }

    gint64 id = qbot_round_post(round, transaction, &letter);

    QBOT_EACH (gint64, slot, posting->id_slots)
        *slot = id;
}

void
qbot_mailbag_post(QbotMailbag *bag, QbotTransaction *transaction)
{
    qbot_parallel_for(bag->postings->len, LETTERS_A_BATCH, word, bag);
    for (guint i = 0; i < bag->postings->len; i++)
        post(bag->round, transaction, &g_array_index(bag->postings, Posting, i));
}
