/* Whether the job's owner may use its partition, account and QOS. */
#pragma once

#include "bot/diagnose/rules/context.h"

void qbot_check_access(QbotRuleContext *c);

gboolean qbot_association_has_qos(const QbotAssociation *association, const QbotQos *qos);
