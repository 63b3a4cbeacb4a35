/* Who may use what. */
#pragma once

#include "bot/diagnose/case.h"

gboolean qbot_association_has_qos(const QbotAssociation *association, const QbotQos *qos);
