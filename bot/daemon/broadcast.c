#include "bot/daemon/broadcast.h"

#include "bot/daemon/audiences.h"
#include "bot/daemon/pace.h"
#include "bot/store/audience.h"

/* Channels and lanes work side by side, so the busiest of them sets the time. */
typedef struct {
    const QbotConfig *config;
    gint64 channel_ms[QBOT_CHANNEL_COUNT];
    GHashTable *lane_ms;
    gint64 longest_ms;
} Estimate;

static Estimate
estimate_start(const QbotConfig *config)
{
    return (Estimate){.config = config,
                      .lane_ms = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
}

static void
estimate_add(QbotChannel channel, const char *user, const char *address, gpointer data)
{
    Estimate *estimate = data;
    const QbotConfig *config = estimate->config;
    g_autofree char *lane = NULL;

    if (config->trial.to != NULL) {
        channel = QBOT_CHANNEL_EMAIL;
        address = config->trial.to;
    }
    estimate->longest_ms = MAX(estimate->longest_ms, estimate->channel_ms[channel]);
    estimate->channel_ms[channel] += qbot_notifier_get(channel)->channel_gap_ms(config);

    gint64 gap = qbot_lane_gap_ms(config, channel, user, address, &lane);

    if (lane == NULL)
        return;

    char *key = g_strdup_printf("%d %s", channel, lane);
    const gint64 *before = g_hash_table_lookup(estimate->lane_ms, key);
    gint64 wait = before != NULL ? *before + gap : 0;

    estimate->longest_ms = MAX(estimate->longest_ms, wait);
    g_hash_table_replace(estimate->lane_ms, key, g_memdup2(&wait, sizeof wait));
}

static gint64
estimate_finish(Estimate *estimate)
{
    g_hash_table_unref(estimate->lane_ms);
    return (estimate->longest_ms + 999) / 1000;
}

gint64
qbot_broadcast_seconds_left(QbotTransaction *transaction, const QbotConfig *config, gint64 id)
{
    Estimate estimate = estimate_start(config);

    qbot_broadcast_each_unsent(transaction, id, estimate_add, &estimate);
    return estimate_finish(&estimate);
}

static QbotMessage *
compose(const QbotSetup *setup, const QbotBroadcast *broadcast, const char *cluster)
{
    g_auto(GStrv) audience = g_strsplit(broadcast->audience, ":", 2);
    g_autoptr(json_t) values =
        json_pack("{ss ss ss? ss?}", "subject", broadcast->subject, "sender", broadcast->sender, "cluster",
                  cluster, "support", setup->config->site.support);

    json_object_set_new(values, audience[0], audience[1] != NULL ? json_string(audience[1]) : json_true());

    g_autofree char *subject = qbot_templates_render(setup->templates, "broadcast/subject", values);
    g_autofree char *footer = qbot_templates_render(setup->templates, "broadcast/footer", values);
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
        QbotLetter letter = {.kind = QBOT_LETTER_BROADCAST, .user = person->user, .message = message};

        for (QbotChannel channel = 0; channel < QBOT_CHANNEL_COUNT; channel++)
            letter.address[channel] = person->address[channel];
        if (qbot_person_is_reachable(person))
            g_array_append_val(letters, letter);
    }
    return letters;
}

static void
add_counts(json_t *plan, const QbotConfig *config, const GArray *letters)
{
    Estimate estimate = estimate_start(config);
    json_t *channels = json_object();

    for (QbotChannel channel = 0; channel < QBOT_CHANNEL_COUNT; channel++) {
        const QbotNotifier *notifier = qbot_notifier_get(channel);
        gint64 count = 0;

        for (guint i = 0; i < letters->len; i++) {
            const QbotLetter *letter = &g_array_index(letters, QbotLetter, i);

            if (letter->address[channel] == NULL)
                continue;
            estimate_add(channel, letter->user, letter->address[channel], &estimate);
            count++;
        }
        if (notifier->enabled(config))
            json_object_set_new(channels, notifier->name, json_integer(count));
    }
    json_object_set_new(plan, "channels", channels);
    json_object_set_new(plan, "seconds", json_integer(estimate_finish(&estimate)));
}

json_t *
qbot_broadcast_plan(QbotTransaction *transaction, const QbotSetup *setup, const QbotBroadcast *broadcast,
                    gboolean post, gint64 now)
{
    g_autofree char *cluster = NULL;
    gint64 known_at = qbot_audience_known_at(transaction, &cluster);
    g_autoptr(QbotPeople) people = qbot_people_load(transaction, setup->config);
    g_autoptr(GPtrArray) audience = qbot_audiences_gather(transaction, people, broadcast->audience);
    g_autoptr(QbotMessage) message = compose(setup, broadcast, cluster);
    g_autoptr(GArray) letters = address_letters(audience, message);
    json_int_t not_reached = audience->len - letters->len;
    json_t *plan =
        json_pack("{si ss ss ss? ss sI sI so? ss?}", "version", 1, "subject", message->subject, "text",
                  broadcast->text, "footer", message->footer, "audience", broadcast->audience, "reached",
                  (json_int_t)letters->len, "not_reached", not_reached, "audience_time",
                  known_at != 0 ? json_integer(known_at) : NULL, "trial", setup->config->trial.to);

    add_counts(plan, setup->config, letters);
    if (post) {
        qbot_outbox_post_broadcast(transaction, broadcast->id, (const QbotLetter *)(gpointer)letters->data,
                                   letters->len, now);
        qbot_broadcast_mark_posted(transaction, broadcast->id, letters->len, not_reached);
    }
    return plan;
}

gboolean
qbot_broadcast_release(QbotTransaction *transaction, const QbotSetup *setup, gint64 now)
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

        if (now - broadcast.due >= QBOT_OUTBOX_LIFETIME)
            qbot_broadcast_mark_missed(transaction, broadcast.id);
        else
            json_decref(qbot_broadcast_plan(transaction, setup, &broadcast, TRUE, now));
    }
    return json_array_size(due) > 0;
}
