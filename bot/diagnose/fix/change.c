#include "bot/diagnose/fix/change.h"

#include <string.h>

gboolean
qbot_change_keeps_request(const QbotChange *change)
{
    return (change->adjustments & ~QBOT_KEEPING_REQUEST) == 0;
}

const QbotGresRequest *
qbot_main_gres(const QbotExtras *extras)
{
    for (guint i = 0; i < extras->gres_count; i++) {
        if (strcmp(extras->gres[i].name, "gpu") == 0)
            return &extras->gres[i];
    }
    return extras->gres_count > 0 ? extras->gres : NULL;
}

void
qbot_changes_insert(QbotChanges *changes, const QbotChange *change)
{
    guint place = changes->count;

    for (; place > 0 && qbot_harm_is_less(&change->harm, &changes->items[place - 1].harm); place--) {
        if (place < QBOT_CHANGES_MOST)
            changes->items[place] = changes->items[place - 1];
    }
    if (place < QBOT_CHANGES_MOST)
        changes->items[place] = *change;
    changes->count = MIN(changes->count + 1, QBOT_CHANGES_MOST);
}
