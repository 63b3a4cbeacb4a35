/* Which of a person's channels get which kind of letter. */
#pragma once

#include "bot/store/outbox.h"
#include "bot/store/people.h"

/* Returns: (transfer container): those of the person's destinations whose channel can carry that kind. */
QbotDestination *qbot_destinations_for(const QbotPerson *person, QbotLetterKind kind);

/* Whether there is any. */
gboolean qbot_person_can_get(const QbotPerson *person, QbotLetterKind kind);
