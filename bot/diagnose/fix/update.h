/* The difference between a job and its changed copy: as scontrol's keys, and as facts for words. */
#pragma once

#include "bot/cluster/snapshot.h"
#include "bot/diagnose/finding/facts.h"
#include "bot/diagnose/fix/change.h"

/* One thing that a fix does. Its template is fixes/NAME. */
typedef struct {
    const char *name;
    QbotFacts facts;
} QbotStep;

typedef struct {
    const char *keys; /* "Partition=long TimeLimit=2:00:00", quoted for a shell; "" where there are none */
    gboolean release;
    gboolean one_by_one; /* scontrol takes these keys for one job at a time */
} QbotUpdate;

/* steps, which may be NULL, gains a QbotStep for each thing that changes. */
QbotUpdate qbot_update_between(const QbotSnapshot *snapshot, const QbotChange *change, const QbotJob *job,
                               const QbotJob *changed, QbotArena *arena, GPtrArray *steps);

/* As it is where a shell would leave it alone; else in quotes. */
void qbot_append_quoted(GString *text, const char *word);
