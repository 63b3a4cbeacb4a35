/* Collects the letters of one poll. Rendering is the slow part, and a first poll or a maintenance notice can
 * have a letter for every user, so the letters are rendered together on several threads. */
#pragma once

#include "bot/alert/plan.h"
#include "bot/message/contents.h"
#include "bot/store/people.h"

typedef struct QbotLetterBatch QbotLetterBatch;

QbotLetterBatch *qbot_letter_batch_new(const QbotPoll *poll);
void qbot_letter_batch_free(QbotLetterBatch *batch);

/* Takes ownership of the contents. parent is the letter that this one replies to or edits, or 0. */
void qbot_letter_batch_add(QbotLetterBatch *batch, const QbotPerson *person, QbotLetterKind kind,
                           QbotContents *contents, gint64 parent);

/* A letter has no id until it is posted. This sets *letter to 0 now, and later to the id of the letter that
 * was added last. */
void qbot_letter_batch_store_id(QbotLetterBatch *batch, gint64 *letter);

/* Renders the letters, and puts them in the outbox in the order in which they were added. */
void qbot_letter_batch_post(QbotLetterBatch *batch, QbotTransaction *transaction);

QbotMessage *qbot_poll_compose(const QbotPoll *poll, const QbotPerson *person, QbotLetterKind kind,
                               const QbotContents *contents);

/* Puts one letter in the outbox and returns its id. A dry run shows the letter instead, and returns 0. */
gint64 qbot_poll_post(const QbotPoll *poll, QbotTransaction *transaction, const QbotLetter *letter);
