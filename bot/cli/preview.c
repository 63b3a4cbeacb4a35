/* qbot preview: renders a sample message with the site's templates, and sends nothing. */
#include "bot/cli/cli.h"
#include "bot/cli/terminal.h"
#include "bot/cluster/job_records.h"
#include "bot/message/compose.h"
#include "bot/message/compose_watch.h"
#include "notifiers/notifier.h"

#include <stdio.h>

#define SAMPLE_CLUSTER "cluster"
#define SAMPLE_JOB 4701

typedef enum {
    FORM_READABLE,
    FORM_HTML,
    FORM_RAW,
} Form;

/* The messages that explain no cause need nothing of a cluster but its name. */
static QbotMessage *
compose_news(const QbotRenderContext *context, gboolean is_notice, gint64 now)
{
    QbotSnapshot snapshot = {.cluster_name = SAMPLE_CLUSTER};
    QbotSurvey survey = {.snapshot = &snapshot};
    QbotComposer composer = {.context = *context, .survey = &survey, .now = now};
    g_auto(QbotContents) contents = qbot_contents_new();
    QbotEnding ending = {
        .job = SAMPLE_JOB, .name = "train", .tasks = 1, .resolution = QBOT_RESOLUTION_STARTED, .time = now};
    gint64 start = now - now % QBOT_HOUR + QBOT_DAY;

    if (is_notice) {
        qbot_contents_add_window(&contents, "firmware", start, start + 4 * QBOT_HOUR);
        return qbot_compose_notice(&composer, &contents);
    }
    g_array_append_val(contents.endings, ending);
    return qbot_compose_alert(&composer, &contents);
}

static QbotMessage *
compose_watched(const QbotRenderContext *context, gboolean has_ended, gint64 now)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new(), partitions = g_ptr_array_new();
    g_autoptr(GArray) ended = g_array_new(FALSE, FALSE, sizeof(QbotEndedJob));
    QbotSnapshot snapshot = {.cluster_name = SAMPLE_CLUSTER, .partitions = partitions};
    QbotJob job = {.family = SAMPLE_JOB,
                   .task = QBOT_NO_TASK,
                   .tasks = 1,
                   .name = "train",
                   .state = QBOT_JOB_ENDED,
                   .state_name = "TIMEOUT",
                   .run = &(QbotRun){.nodes = "g1"},
                   .time_limit = 4 * QBOT_HOUR,
                   .submit_time = now - 6 * QBOT_HOUR,
                   .start_time = has_ended ? now - 4 * QBOT_HOUR : now,
                   .end_time = now};
    QbotJobRecord record = qbot_job_record_of(&job);

    g_ptr_array_add(items, has_ended ? (gpointer)&record : &job);
    g_array_append_val(ended, ((QbotEndedJob){.id = SAMPLE_JOB, .watched = TRUE, .records = items}));
    return has_ended ? qbot_compose_ended(context, &snapshot, ended, TRUE)
                     : qbot_compose_started(context, &snapshot, items);
}

static QbotMessage *
compose_sample(const QbotRenderContext *context, const char *name, gint64 now, GError **error)
{
    g_autofree char *cause = g_ascii_strdown(name, -1);

    if (g_str_equal(cause, "digest"))
        return qbot_compose_sample_digest(context, now);
    if (g_str_equal(cause, "started") || g_str_equal(cause, "ended"))
        return compose_watched(context, g_str_equal(cause, "ended"), now);
    if (g_str_equal(cause, "notice") || g_str_equal(cause, "cleared"))
        return compose_news(context, g_str_equal(cause, "notice"), now);

    g_autoptr(GError) unknown = NULL;
    g_autoptr(json_t) explanation = qbot_explain_sample(context, cause, &unknown);

    if (explanation == NULL) {
        g_set_error(error, QBOT_ERROR, unknown->code,
                    "%s. You can also preview digest, notice, cleared, started and ended", unknown->message);
        return NULL;
    }
    return qbot_compose_preview(context, SAMPLE_CLUSTER, explanation);
}

static const char *
kind_of(const char *name)
{
    static const char *const kinds[] = {"digest", "notice", "started", "ended"};

    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (g_ascii_strcasecmp(name, kinds[i]) == 0)
            return kinds[i];
    }
    return "alert";
}

static char *
lay_out(const QbotRenderContext *context, const QbotMessage *message, const char *kind,
        const QbotNotifier *notifier, Form form, gint64 now)
{
    if (form == FORM_HTML)
        return notifier->lay_out_html(context->templates, message);
    if (notifier->lay_out_html != NULL && form == FORM_READABLE) {
        g_autofree char *text = qbot_message_to_text(message, qbot_terminal_width());

        return g_strdup_printf("Subject: %s\n\n%s", message->subject, text);
    }
    qbot_notifiers_init();

    QbotSender *sender = notifier->open(context->config, context->templates);
    QbotEnvelope envelope = {
        .address = "reader@example.edu", .user = "reader", .kind = kind, .id = "preview", .created = now};
    char *bytes = notifier->lay_out(sender, &envelope, message);

    notifier->close(sender);
    return bytes;
}

static gboolean
preview(const char *config_path, const char *cause, const QbotNotifier *notifier, Form form, GError **error)
{
    g_autoptr(QbotConfig) config = qbot_config_load(config_path, qbot_channels, error);
    g_autoptr(QbotTemplates) templates =
        config != NULL ? qbot_templates_load(config->site.templates, error) : NULL;
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    QbotRenderContext context = {.config = config, .templates = templates, .zone = zone};
    gint64 now = g_get_real_time() / G_TIME_SPAN_SECOND;
    g_autoptr(QbotMessage) message = templates != NULL ? compose_sample(&context, cause, now, error) : NULL;

    if (message == NULL)
        return FALSE;

    g_autofree char *bytes = lay_out(&context, message, kind_of(cause), notifier, form, now);

    printf("%s%s", bytes, g_str_has_suffix(bytes, "\n") ? "" : "\n");
    return TRUE;
}

gboolean
qbot_cli_preview(const QbotInvocation *invocation, GError **error)
{
    g_autofree char *channel_name = NULL;
    g_autofree char *channels = qbot_notifiers_list("{name}");
    g_autofree char *channel_help =
        g_strdup_printf("%s; the default is %s", channels, qbot_mail_notifier->channel.name);
    gboolean html = FALSE, raw = FALSE;
    const GOptionEntry options[] = {
        {"channel", 0, 0, G_OPTION_ARG_STRING, &channel_name, channel_help, "C"},
        {"html", 0, 0, G_OPTION_ARG_NONE, &html, "Print the mail's HTML part", NULL},
        {"raw", 0, 0, G_OPTION_ARG_NONE, &raw, "Print the whole mail, as the relay gets it", NULL},
        {0},
    };
    g_auto(GStrv) words =
        qbot_cli_parse(invocation, "CAUSE [--channel C] [--html|--raw]", options, 1, 1, error);
    const QbotNotifier *notifier = qbot_mail_notifier;

    if (words == NULL ||
        (channel_name != NULL && (notifier = qbot_notifier_find(channel_name, error)) == NULL))
        return FALSE;
    if (html && (raw || notifier->lay_out_html == NULL))
        return qbot_fail(error, QBOT_ERROR_USAGE, "--html shows a part of the mail, so it cannot go with %s",
                         raw ? "--raw" : "another channel");
    return preview(invocation->config_path, words[0], notifier,
                   html  ? FORM_HTML
                   : raw ? FORM_RAW
                         : FORM_READABLE,
                   error);
}
