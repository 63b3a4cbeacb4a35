/* Nodes, partitions, reservations and licences. */
#pragma once

#include "bot/base/base.h"

typedef struct {
    const char *name;
} QbotPartition;

typedef struct {
    const char *name;
    const char *comment;   /* nullable; any bytes */
    const char *node_list; /* as in "c[1-4]" */
    gint64 start, end;     /* of this occurrence */
    gint64 period;         /* between occurrences; 0 where it does not repeat */
    gboolean maintenance;
    gboolean floating; /* its start recedes as time passes: never announce it */
    gboolean all_nodes;
    guint node_count;
} QbotReservation;
