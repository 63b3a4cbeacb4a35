#include "bot/forecast/waiting_list.h"

#include "bot/base/struct_key.h"

/* Each waiting job has five of these, so they are kept small. */
typedef struct QBOT_PACKED QbotListSlot {
    QbotListPlace *place; /* NULL once the job has gone */
    guint32 sum;          /* the tasks of the slots from (i & (i + 1)) to this one, i */
} Slot;

/* The part of a slot's sum that is not its own tasks. */
static guint32
sum_before(const QbotWaitingList *list, guint32 at)
{
    guint32 sum = 0;

    for (guint32 end = at; end > (at & (at + 1)); end &= end - 1)
        sum += list->slots[end - 1].sum;
    return sum;
}

static void
append(QbotWaitingList *list, QbotListPlace *place, guint32 tasks)
{
    place->slot = list->used++;
    list->slots[place->slot] = (Slot){place, tasks + sum_before(list, place->slot)};
}

/* Closes the gaps that jobs have left, and makes room for a quarter as many jobs again. */
static void
compact(QbotWaitingList *list)
{
    guint32 used = list->used, first = list->first;

    for (guint32 i = used; i-- > first;)
        list->slots[i].sum -= sum_before(list, i);
    list->used = list->first = 0;
    for (guint32 i = first; i < used; i++) {
        if (list->slots[i].place != NULL)
            append(list, list->slots[i].place, list->slots[i].sum);
    }
    list->size = list->used + list->used / 4 + 2;
    list->slots = g_renew(Slot, list->slots, list->size);
}

void
qbot_waiting_list_add(QbotWaitingList *list, QbotListPlace *place, guint32 tasks)
{
    if (list->used == list->size)
        compact(list);
    append(list, place, tasks);
    list->tasks += tasks;
}

void
qbot_waiting_list_remove(QbotWaitingList *list, const QbotListPlace *place, guint32 tasks)
{
    list->tasks -= tasks;
    for (guint32 at = place->slot; at < list->used; at |= at + 1)
        list->slots[at].sum -= tasks;
    if (list->slots[place->slot].sum == sum_before(list, place->slot))
        list->slots[place->slot].place = NULL;
    while (list->first < list->used && list->slots[list->first].place == NULL)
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
