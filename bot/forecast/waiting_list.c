#include "bot/forecast/waiting_list.h"

typedef struct QbotListSlot {
    QbotListPlace *place;
    guint32 tasks; /* 0 once the job has gone */
    guint32 sum;   /* the tasks of the slots from (i & (i + 1)) to this one, i */
} Slot;

static void
append(QbotWaitingList *list, Slot slot)
{
    guint32 at = list->used++;

    slot.sum = slot.tasks;
    for (guint32 end = at; end > (at & (at + 1)); end &= end - 1)
        slot.sum += list->slots[end - 1].sum;
    slot.place->slot = at;
    list->slots[at] = slot;
}

/* Closes the gaps that jobs have left, and makes room for a quarter as many jobs again. */
static void
compact(QbotWaitingList *list)
{
    guint32 used = list->used, first = list->first;

    list->used = list->first = 0;
    for (guint32 i = first; i < used; i++) {
        if (list->slots[i].tasks > 0)
            append(list, list->slots[i]);
    }
    list->size = list->used + list->used / 4 + 2;
    list->slots = g_renew(Slot, list->slots, list->size);
}

void
qbot_waiting_list_add(QbotWaitingList *list, QbotListPlace *place, guint32 tasks)
{
    if (list->used == list->size)
        compact(list);
    append(list, (Slot){.place = place, .tasks = tasks});
    list->tasks += tasks;
}

void
qbot_waiting_list_remove(QbotWaitingList *list, const QbotListPlace *place, guint32 tasks)
{
    list->slots[place->slot].tasks -= tasks;
    list->tasks -= tasks;
    for (guint32 at = place->slot; at < list->used; at |= at + 1)
        list->slots[at].sum -= tasks;
    while (list->first < list->used && list->slots[list->first].tasks == 0)
        list->first++;
    if (list->first == list->used)
        list->first = list->used = 0;
}

guint32
qbot_waiting_list_ahead(const QbotWaitingList *list, const QbotListPlace *place)
{
    guint32 ahead = 0;

    for (guint32 end = place->slot; end > 0; end &= end - 1)
        ahead += list->slots[end - 1].sum;
    return ahead;
}

const QbotListPlace *
qbot_waiting_list_first(const QbotWaitingList *list)
{
    return list->slots[list->first].place;
}

void
qbot_waiting_list_clear(QbotWaitingList *list)
{
    g_free(list->slots);
    *list = (QbotWaitingList){0};
}
