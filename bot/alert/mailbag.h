/* The letters of one poll. Wording is the dear part, and a first poll or a maintenance notice can have a
 * letter for everyone, so they are gathered first and then worded side by side. */
#pragma once

#include "bot/alert/plan.h"
#include "bot/message/contents.h"
#include "bot/store/people.h"

typedef struct QbotMailbag QbotMailbag;

QbotMailbag *qbot_mailbag_new(const QbotRound *round);
void qbot_mailbag_free(QbotMailbag *bag);

/* Takes the contents. */
void qbot_mailbag_add(QbotMailbag *bag, const QbotPerson *person, QbotLetterKind kind, QbotContents *contents,
                      gint64 parent);

/* Sets *letter to 0 now, and to the id of the letter last added once that is posted. */
void qbot_mailbag_await_id(QbotMailbag *bag, gint64 *letter);

/* Words the letters, and posts them in the order in which they were added. */
void qbot_mailbag_post(QbotMailbag *bag, QbotTransaction *transaction);

QbotMessage *qbot_round_word(const QbotRound *round, const QbotPerson *person, QbotLetterKind kind,
                             const QbotContents *contents);

/* Returns the letter's id; 0 in a dry run. */
gint64 qbot_round_post(const QbotRound *round, QbotTransaction *transaction, const QbotLetter *letter);
