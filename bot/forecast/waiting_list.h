/* Waiting jobs in order of arrival. It counts those ahead of any one in logarithmic time, with a Fenwick
 * tree. All zero is an empty list. */
#pragma once

#include "bot/base/base.h"

/* A job's place in one list. Its address must not change while the job is listed. */
typedef struct {
    guint32 slot;
} QbotListPlace;

typedef struct {
    struct QbotListSlot *slots;
    guint32 size, used, first;
    guint32 tasks; /* of all the jobs */
} QbotWaitingList;

void qbot_waiting_list_add(QbotWaitingList *list, QbotListPlace *place, guint32 tasks);

/* Takes some of the job's tasks off the list. With the last of them the job loses its place. */
void qbot_waiting_list_remove(QbotWaitingList *list, const QbotListPlace *place, guint32 tasks);

guint32 qbot_waiting_list_ahead(const QbotWaitingList *list, const QbotListPlace *place);

/* The list must not be empty. */
const QbotListPlace *qbot_waiting_list_first(const QbotWaitingList *list);

void qbot_waiting_list_clear(QbotWaitingList *list);
