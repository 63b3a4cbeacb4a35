/* Turns the difference between a job and its changed copy into the keys of `scontrol update`, and into facts
 * for the templates. */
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
    const char *keys;    /* "Partition=long TimeLimit=2:00:00", quoted for a shell; "" where there are none */
    gboolean release;    /* `scontrol release` must follow */
    gboolean one_by_one; /* scontrol takes these keys for one job at a time */
} QbotUpdate;

/* steps, which may be NULL, gains a QbotStep for each thing that changes. */
QbotUpdate qbot_update_between(const QbotSnapshot *snapshot, const QbotChange *change, const QbotJob *job,
                               const QbotJob *changed, QbotArena *arena, GPtrArray *steps);

/* Appends the word, in quotes if a shell would otherwise change it. */
void qbot_append_quoted(GString *text, const char *word);
