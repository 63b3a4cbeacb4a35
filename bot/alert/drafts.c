/* A draft is what qbot remembers of a letter in the outbox, so that each poll can correct or withdraw it. */
#include "bot/alert/recipient.h"

/* The waiting times, estimates and time limits in a letter go out of date even when its jobs stay the same.
 */
#define REWORD_AFTER (15 * QBOT_MINUTE)

QbotDraft *
qbot_recipient_post(QbotRecipient *recipient, QbotLetterKind kind, QbotContents *contents, gint64 parent)
{
    QbotDraft *draft = qbot_alert_state_add_draft(recipient->alert_state);

    draft->kind = kind;
    draft->fingerprint = qbot_contents_fingerprint(contents);
    draft->worded_at = recipient->now;
    qbot_letter_batch_add(recipient->batch, recipient->person, kind, contents, parent);
    qbot_letter_batch_store_id(recipient->batch, &draft->letter);
    return draft;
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
        g_autoptr(QbotMessage) message =
            qbot_poll_compose(recipient->poll, recipient->person, draft->kind, contents);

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
    QBOT_EACH (QbotDraft, draft, recipient->alert_state->drafts) {
        if (!g_hash_table_contains(recipient->unsent, &draft->letter))
            draft->state = QBOT_ROW_DROPPED;
    }
}

gboolean
qbot_recipient_is_unsent(const QbotRecipient *recipient, gint64 letter)
{
    return g_hash_table_contains(recipient->unsent, &letter) &&
           !qbot_outbox_was_sent(recipient->transaction, letter);
}
