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
