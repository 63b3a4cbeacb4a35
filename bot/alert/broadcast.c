#include "bot/alert/broadcast.h"

#include <string.h>

#include "bot/alert/audience_list.h"
#include "bot/alert/sending_time.h"
#include "bot/store/audience.h"
#include "notifiers/notifier.h"

static QbotMessage *
compose(const QbotConfig *config, const QbotTemplates *templates, const QbotBroadcast *broadcast,
        const char *cluster)
{
    g_autoptr(json_t) values =
        json_pack("{ss ss ss? ss?}", "subject", broadcast->subject, "sender", broadcast->sender, "cluster",
                  cluster, "support", config->site.support);

    json_object_update_new(values, qbot_audience_list_values(broadcast->audience));

    g_autofree char *subject = qbot_templates_render(templates, "broadcast/subject", values);
    g_autofree char *footer = qbot_templates_render(templates, "broadcast/footer", values);
    QbotMessage *message = qbot_message_new(subject, footer);

    qbot_section_add(qbot_message_add_section(message, QBOT_TONE_NEUTRAL, NULL, NULL), QBOT_BLOCK_TEXT,
                     broadcast->text);
    return message;
}

static GArray *
address_letters(const GPtrArray *audience, const QbotMessage *message)
{
    GArray *letters = g_array_new(FALSE, FALSE, sizeof(QbotLetter));

    QBOT_EACH (const QbotPerson, person, audience) {
        QbotLetter letter = {.kind = QBOT_LETTER_BROADCAST,
                             .user = person->user,
                             .to = person->destinations,
                             .message = message};

        if (qbot_person_is_reachable(person))
            g_array_append_val(letters, letter);
    }
    return letters;
}

static void
add_counts(json_t *plan, QbotTransaction *transaction, const QbotConfig *config, const GArray *letters)
{
    g_autoptr(QbotSendingTime) time = qbot_sending_time_new(transaction, config, QBOT_UNLIMITED);
    json_t *counts = json_object(), *seconds = json_object();
    gint64 longest = 0;

    QBOT_EACH_NOTIFIER (notifier) {
        const char *channel = notifier->channel.name;
        gint64 count = 0, takes = 0;

        for (guint i = 0; i < letters->len; i++) {
            const QbotLetter *letter = &g_array_index(letters, QbotLetter, i);

            for (const QbotDestination *to = letter->to; to->channel != NULL; to++) {
                if (!g_str_equal(to->channel, channel))
                    continue;

                gint64 leaves_in = qbot_sending_time_add(time, channel, letter->user, to->address);

                takes = MAX(takes, leaves_in);
                count++;
            }
        }
        longest = MAX(longest, takes);
        if (qbot_notifier_is_enabled(notifier, config)) {
            json_object_set_new(counts, channel, json_integer(count));
            json_object_set_new(seconds, channel, json_integer(takes));
        }
    }
    json_object_update_new(plan, json_pack("{so so sI}", "channels", counts, "channel_seconds", seconds,
                                           "seconds", (json_int_t)longest));
}

static gint64
audience_time(QbotTransaction *transaction, const char *audience, char **cluster)
{
    gint64 time = qbot_audience_known_at(transaction, cluster);

    return strstr(audience, QBOT_AUDIENCE_NODE) != NULL ? MIN(time, qbot_audience_nodes_known_at(transaction))
                                                        : time;
}

json_t *
qbot_broadcast_plan(QbotTransaction *transaction, const QbotConfig *config, const QbotTemplates *templates,
                    const QbotBroadcast *broadcast, gboolean post, gint64 now)
{
    g_autofree char *cluster = NULL;
    gint64 known_at = audience_time(transaction, broadcast->audience, &cluster);
    g_autoptr(QbotPeople) people = qbot_people_load(transaction, config);
    g_autoptr(GPtrArray) audience = qbot_audience_list_gather(transaction, people, broadcast->audience);
    g_autoptr(QbotMessage) message = compose(config, templates, broadcast, cluster);
    g_autoptr(GArray) letters = address_letters(audience, message);
    json_int_t not_reached = audience->len - letters->len;
    json_t *plan =
        json_pack("{si ss ss ss? ss sI sI so? ss?}", "version", 1, "subject", message->subject, "text",
                  broadcast->text, "footer", message->footer, "audience", broadcast->audience, "reached",
                  (json_int_t)letters->len, "not_reached", not_reached, "audience_time",
                  known_at != 0 ? json_integer(known_at) : NULL, "trial", config->trial.to);

    json_object_set_new(
        plan, "partial",
        json_boolean(qbot_audience_list_is_partial(transaction, config, broadcast->audience)));
    add_counts(plan, transaction, config, letters);
    if (post) {
        qbot_outbox_post_broadcast(transaction, broadcast->id, (const QbotLetter *)(gpointer)letters->data,
                                   letters->len, now);
        qbot_broadcast_mark_posted(transaction, broadcast->id, letters->len, not_reached);
    }
    return plan;
}

gboolean
qbot_broadcast_release(QbotTransaction *transaction, const QbotConfig *config, const QbotTemplates *templates,
                       gint64 now)
{
    g_autoptr(json_t) due = qbot_broadcast_list_due(transaction, now);

    for (gsize i = 0; i < json_array_size(due); i++) {
        const json_t *row = json_array_get(due, i);
        const QbotBroadcast broadcast = {
            .id = json_integer_value(json_object_get(row, "id")),
            .sender = json_string_value(json_object_get(row, "sender")),
            .audience = json_string_value(json_object_get(row, "audience")),
            .subject = json_string_value(json_object_get(row, "subject")),
            .text = json_string_value(json_object_get(row, "text")),
            .due = json_integer_value(json_object_get(row, "due")),
        };
        g_autoptr(GError) hidden = NULL;

        if (!qbot_audience_list_check_visible(transaction, broadcast.audience, &hidden))
            g_warning("broadcast %" G_GINT64_FORMAT " is not sent: %s", broadcast.id, hidden->message);
        if (hidden != NULL || now - broadcast.due >= QBOT_OUTBOX_LIFETIME)
            qbot_broadcast_mark_missed(transaction, broadcast.id);
        else
            json_decref(qbot_broadcast_plan(transaction, config, templates, &broadcast, TRUE, now));
    }
    return json_array_size(due) > 0;
}
