/* Something to tell the writer of a script: facts, and the name of the template that words them. */
#pragma once

#include "bot/base/arena.h"
#include "bot/diagnose/finding/facts.h"

typedef struct {
    const char *name;
    guint line;     /* of the script; 0 where it is about none */
    gboolean fatal; /* sbatch refuses the job for this alone */
    QbotFacts facts;
} QbotRemark;

enum {
    QBOT_REMARKS_MOST = 50
};

/* Past QBOT_REMARKS_MOST, the last in the list makes way. */
static inline QbotRemark *
qbot_remark(QbotArena *arena, GPtrArray *remarks, const char *name, guint line)
{
    if (remarks->len < QBOT_REMARKS_MOST)
        g_ptr_array_add(remarks, qbot_arena_new(arena, QbotRemark, 1));

    QbotRemark *remark = remarks->pdata[remarks->len - 1];

    *remark = (QbotRemark){.name = name, .line = line};
    return remark;
}
