/* Slurm's lists of resources and their counts. */
#pragma once

#include "bot/base/base.h"

typedef struct {
    char name[64];  /* "cpu", "gpu", "matlab": without "gres/" or "license/" */
    char model[64]; /* "a100", or "" */
    gint64 count;   /* 1 where none is given; "mem" is in MB */
    gboolean is_gres;
    const char *detail; /* nullable: the rest of the list from inside the item's last parentheses */
} QbotTresItem;

/* Reads the next item of "cpu=8,mem=32G,gres/gpu:a100=2", "gres:gpu:2", "gpu:t4:4(S:0,1)" or "matlab:2",
 * and moves *list, which may be NULL, past it. FALSE at the end. Overlong names are cut. */
gboolean qbot_tres_next(const char **list, QbotTresItem *item);

/* The count of one item, by its exact name, in "cpu=8,node=1"; 0 where it is absent. */
gint64 qbot_tres_count(const char *list, const char *name);
