#include "bot/diagnose/memo.h"

#include <string.h>

enum {
    SLOTS = 64
};

/* Whole numbers only, so that it has no padding. */
typedef struct {
    gint64 numbers[16];
} Key;

struct QbotMemo {
    struct {
        Key key;
        QbotPlacement placement;
    } placed[SLOTS];
    Key allocated[SLOTS];
    QbotAllocation allocations[SLOTS]; /* last, and not cleared: few TRES of each are ever touched */
};

QbotMemo *
qbot_memo_new(void)
{
    return memset(g_new(QbotMemo, 1), 0, offsetof(QbotMemo, allocations));
}

static Key
key_of(const QbotCase *c, gboolean per_node, guint *slot)
{
    const QbotShape *shape = &c->shape;
    Key key = {{(gintptr)shape->partition, (gintptr)shape->extras, (gintptr)c->view.within, shape->min_nodes,
                shape->max_nodes, shape->wanted_nodes, shape->tasks, shape->cpus_per_task, shape->cpus,
                shape->cpus_per_node, shape->tasks_per_node, shape->memory.size, shape->memory.per_cpu,
                shape->node_raised * 4 + shape->whole_nodes * 2 + shape->all_memory, c->view.in_service,
                per_node}};
    guint64 hash = 0;

    for (guint i = 0; i < G_N_ELEMENTS(key.numbers); i++)
        hash = hash * 33 + (guint64)key.numbers[i];
    *slot = (guint)(hash * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15) >> 32) % SLOTS;
    return key;
}

QbotPlacement
qbot_case_place(const QbotCase *c)
{
    if (c->memo == NULL)
        return qbot_place(&c->shape, &c->view);

    guint slot = 0;
    Key key = key_of(c, FALSE, &slot);

    if (memcmp(&key, &c->memo->placed[slot].key, sizeof key) != 0) {
        c->memo->placed[slot].key = key;
        c->memo->placed[slot].placement = qbot_place(&c->shape, &c->view);
    }
    return c->memo->placed[slot].placement;
}

const QbotAllocation *
qbot_case_allocate(const QbotCase *c, gboolean per_node, QbotAllocation *room)
{
    guint slot = 0;
    Key key = key_of(c, per_node, &slot);

    if (c->memo != NULL) {
        room = &c->memo->allocations[slot];
        if (memcmp(&key, &c->memo->allocated[slot], sizeof key) == 0)
            return room;
        c->memo->allocated[slot] = key;
    }
    qbot_allocate(c->snapshot, &c->shape, &c->view, per_node, room);
    return room;
}
