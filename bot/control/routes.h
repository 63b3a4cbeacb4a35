/* The daemon's API. Each route is POST /v1/NAME, with a JSON object each way. */
#pragma once

#include "bot/control/service.h"

enum {
    QBOT_MAX_JOBS_TO_MUTE = 100 /* in one request */
};

/* A request whose caller is proved and, for a staff route, authorised. */
typedef struct {
    const QbotService *service;
    const QbotSetup *setup;
    const char *caller; /* who asked */
    gboolean is_staff;
    const char *user; /* whom it is about: the caller, unless staff gave --user */
    guint32 uid;      /* of user */
    const json_t *body;
    gint64 now;
} QbotRequest;

/* Returns: (transfer full) (nullable): the answer. Routes run on several threads at once. */
typedef json_t *QbotRoute(const QbotRequest *request, GError **error);

/* Anyone */
QbotRoute qbot_route_why, qbot_route_ranking, qbot_route_forecast, qbot_route_site;
QbotRoute qbot_route_subscribe, qbot_route_confirm, qbot_route_unsubscribe, qbot_route_set;
QbotRoute qbot_route_mute, qbot_route_unmute, qbot_route_revoke, qbot_route_status, qbot_route_test;
QbotRoute qbot_route_watch, qbot_route_unwatch;

/* Staff */
QbotRoute qbot_route_broadcast, qbot_route_broadcast_list, qbot_route_broadcast_cancel;
QbotRoute qbot_route_outbox, qbot_route_outbox_retry, qbot_route_outbox_drop;
QbotRoute qbot_route_history_import, qbot_route_history_score;
QbotRoute qbot_route_pause, qbot_route_resume, qbot_route_report, qbot_route_report_link, qbot_route_doctor;
