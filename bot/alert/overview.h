/* All that messages could tell one person just now, whether or not it is due. It changes nothing. */
#pragma once

#include "bot/alert/plan.h"
#include "bot/message/contents.h"
#include "bot/store/alert_state.h"
#include "bot/store/people.h"

enum {
    QBOT_OVERVIEW_MAX_WINDOWS = 5
};

/* How to silence one problem, and how to undo that. The arrays hold guint32 job ids, as `qbot mute` takes
 * them. */
typedef struct {
    GArray *to_mute;   /* one job to mute with its whole problem; empty when all of its jobs are muted */
    GArray *to_unmute; /* the mutes of single jobs that cover any of them */
} QbotMuting;

typedef struct {
    QbotContents contents; /* every problem of the person's, and the next maintenance periods */
    GArray *muting;        /* a QbotMuting for each item of the contents */
} QbotOverview;

QbotOverview qbot_overview_build(const QbotPoll *poll, const QbotPerson *person, QbotAlertState *alert_state);

void qbot_overview_clear(QbotOverview *overview);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QbotOverview, qbot_overview_clear)
