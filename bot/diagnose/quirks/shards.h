/* Quirks of GPU shards. */
#pragma once

#include "bot/diagnose/quirks/quirk.h"

/* A job that takes a whole node must be given all of its shards, and yet all of a job's shards must lie on
 * one GPU. Submission does not test that. */
static const QbotQuirk QBOT_QUIRK_WHOLE_NODE_NEEDS_ALL_SHARDS = {QBOT_STILL_PRESENT,
                                                                 "observed on 22.05, 24.11 and 26.05"};
