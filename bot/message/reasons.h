/* Slurm's reason codes in plain words, with no job at hand. */
#pragma once

#include "bot/message/templates.h"

/* {"reason": the string as Slurm spells it, "text": what it means, "advice": what to do}, or NULL for a
 * reason that qbot does not know. Any letter case will do, and so will the forms that squeue and scontrol
 * show, such as "(ReqNodeNotAvail, Reserved for maintenance)". */
json_t *qbot_reason_explain(const QbotTemplates *templates, const char *reason);

/* The advice on a reason without its sentences that send the reader to `qbot why JOB`, for use in the answer
 * of that very command. */
char *qbot_reason_advice_within_why(const char *advice);

/* Every reason of Slurm 22.05 to 26.05, sorted. Free with g_strfreev. */
GStrv qbot_reason_list(void);
