/* Posts letters, and keeps them true until they have left. */
#include "bot/alert/recipient.h"

/* A letter also holds waits, estimates and time limits, which age though its jobs stay the same. */
#define REWORD_AFTER (15 * QBOT_MINUTE)

static QbotMessage *
compose(const QbotRecipient *recipient, QbotLetterKind kind, const QbotContents *contents)
{
    const QbotRound *round = recipient->round;
    QbotComposer composer = {
        {round->config, round->templates, recipient->person->zone}, round->survey, recipient->now};

    if (kind == QBOT_LETTER_DIGEST)
        return qbot_compose_digest(&composer, contents);
    if (kind == QBOT_LETTER_NOTICE)
        return qbot_compose_notice(&composer, contents);
    return qbot_compose_alert(&composer, contents);
}

gint64
qbot_round_post(const QbotRound *round, QbotTransaction *transaction, const QbotLetter *letter)
{
    if (round->show == NULL)
        return qbot_outbox_post(transaction, letter, round->now);
    round->show(letter, round->show_data);
    return 0;
}

static gint64
post(const QbotRecipient *recipient, QbotLetterKind kind, const QbotContents *contents, gint64 parent)
{
    g_autoptr(QbotMessage) message = compose(recipient, kind, contents);
    QbotLetter letter = {.kind = kind, .user = recipient->person->user, .message = message, .parent = parent};

    for (QbotChannel channel = 0; channel < QBOT_CHANNEL_COUNT; channel++) {
        if (kind != QBOT_LETTER_DIGEST || channel == QBOT_CHANNEL_EMAIL)
            letter.address[channel] = recipient->person->address[channel];
    }
    return qbot_round_post(recipient->round, recipient->transaction, &letter);
}

QbotDraft *
qbot_recipient_post(QbotRecipient *recipient, QbotLetterKind kind, const QbotContents *contents,
                    gint64 parent)
{
    QbotDraft *draft = qbot_dossier_add_draft(recipient->dossier);

    draft->letter = post(recipient, kind, contents, parent);
    draft->kind = kind;
    draft->fingerprint = qbot_contents_fingerprint(contents);
    draft->worded_at = recipient->now;
    /* A dry run has no letter to look after. */
    if (draft->letter == 0)
        draft->state = QBOT_ROW_SAME;
    return draft;
}

void
qbot_recipient_post_edit(const QbotRecipient *recipient, const QbotContents *contents, gint64 letter)
{
    post(recipient, QBOT_LETTER_EDIT, contents, letter);
}

void
qbot_recipient_withdraw(QbotRecipient *recipient, QbotDraft *draft)
{
    qbot_outbox_withdraw(recipient->transaction, draft->letter, recipient->now);
    draft->state = QBOT_ROW_DROPPED;
}

void
qbot_recipient_revise(QbotRecipient *recipient, QbotDraft *draft, const QbotContents *contents,
                      gint64 held_until)
{
    if (qbot_contents_is_empty(contents)) {
        qbot_recipient_withdraw(recipient, draft);
        return;
    }

    gint64 fingerprint = qbot_contents_fingerprint(contents);

    if (fingerprint != draft->fingerprint || ABS(recipient->now - draft->worded_at) >= REWORD_AFTER) {
        g_autoptr(QbotMessage) message = compose(recipient, draft->kind, contents);

        qbot_outbox_reword(recipient->transaction, draft->letter, message);
        draft->fingerprint = fingerprint;
        draft->worded_at = recipient->now;
        draft->state = QBOT_ROW_CHANGED;
    }
    if (held_until != draft->held_until) {
        qbot_outbox_postpone(recipient->transaction, draft->letter, held_until);
        draft->held_until = held_until;
        draft->state = QBOT_ROW_CHANGED;
    }
}

void
qbot_recipient_close_drafts(QbotRecipient *recipient)
{
    QBOT_EACH (QbotDraft, draft, recipient->dossier->drafts) {
        if (!g_hash_table_contains(recipient->unsent, &draft->letter))
            draft->state = QBOT_ROW_DROPPED;
    }
}

gboolean
qbot_recipient_awaits(const QbotRecipient *recipient, gint64 letter)
{
    return g_hash_table_contains(recipient->unsent, &letter) &&
           !qbot_outbox_was_sent(recipient->transaction, letter);
}
