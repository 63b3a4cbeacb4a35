/* An array of records that is large enough to have pages of its own, and that can be packed for a while to
 * free them. It keeps its address throughout, so pointers into it stay good. */
#pragma once

#include "bot/base/base.h"

typedef struct QbotLargeArray QbotLargeArray;

/* record_size is a multiple of 8. The records are zeroed. */
QbotLargeArray *qbot_large_array_new(gsize record_size, gsize count);
void qbot_large_array_free(QbotLargeArray *array);

void *qbot_large_array_records(const QbotLargeArray *array);

/* Nothing may read the records between these two calls. Neighbours must be alike for packing to save much. */
void qbot_large_array_pack(QbotLargeArray *array);
void qbot_large_array_unpack(QbotLargeArray *array);
