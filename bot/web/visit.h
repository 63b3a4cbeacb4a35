/* One request whose link has been checked, and what answers it. It is private to bot/web/. */
#pragma once

#include "bot/control/routes.h"
#include "bot/web/http.h"

typedef struct {
    const QbotService *service;
    const QbotSetup *setup;
    const QbotWebRequest *request;
    gint64 now;
    QbotLink link;
    guint32 uid; /* of the link's user */
} QbotVisit;

/* visit.c */

/* Calls a route of the control API as the link's user, and never as staff. Takes body. */
json_t *qbot_web_call(const QbotVisit *visit, QbotRoute *route, json_t *body, GError **error);

/* Renders the template web/NAME.html. Takes values, and adds those that every page has. */
QbotWebResponse qbot_web_render(const QbotVisit *visit, guint status, const char *name, json_t *values);

/* A page of a few sentences. flag chooses them from the template web/notice.html. */
QbotWebResponse qbot_web_notice(const QbotVisit *visit, guint status, const char *flag);

/* The values that say when the survey was made, and whether that is too long ago. */
json_t *qbot_web_describe_poll(const QbotVisit *visit, const QbotSurvey *survey, GTimeZone *zone);

/* jobs_page.c */

QbotWebResponse qbot_web_show_jobs(const QbotVisit *visit);

/* The same page, with the reason why a change was not made. */
QbotWebResponse qbot_web_show_refusal(const QbotVisit *visit, const GError *refusal);

/* changes.c */

QbotWebResponse qbot_web_change(const QbotVisit *visit);
QbotWebResponse qbot_web_offer_to_leave(const QbotVisit *visit);
QbotWebResponse qbot_web_leave(const QbotVisit *visit);

/* report_page.c */

QbotWebResponse qbot_web_show_report(const QbotVisit *visit);
