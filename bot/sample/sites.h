/* The samples of the causes that come from how a site is set up: its network, its GPUs, power saving and so
 * on. */
#pragma once

#include "bot/diagnose/finding/cause.h"
#include "bot/sample/cluster.h"

/* Changes the sample and the job so that it has this cause. Any other cause leaves them alone. */
void qbot_sample_set_up_site(QbotSample *sample, QbotJob *job, QbotCause cause);
