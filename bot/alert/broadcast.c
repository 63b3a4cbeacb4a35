#include "bot/alert/broadcast.h"

#include "bot/alert/audiences.h"
#include "bot/store/audience.h"
#include "notifiers/notifier.h"

/* How long sending takes. The services' rate limits apply side by side, so the tightest sets the time. */
typedef struct {
    const QbotConfig *config;
    GHashTable *next_ms; /* a limit's name → the gint64 milliseconds after which it allows another send */
    gint64 longest_ms;
} Estimate;

static Estimate
estimate_start(const QbotConfig *config)
{
    return (Estimate){.config = config,
                      .next_ms = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
}

/* rate_key is NULL for the limit of the whole channel. */
static void
count_send(Estimate *estimate, const QbotNotifier *notifier, const char *rate_key, gint64 gap_ms)
{
    char *limit = g_strjoin(" ", notifier->channel.name, rate_key, NULL);
    const gint64 *allowed = g_hash_table_lookup(estimate->next_ms, limit);
    gint64 start = allowed != NULL ? *allowed : 0;
    gint64 next = start + gap_ms;

    estimate->longest_ms = MAX(estimate->longest_ms, start);
    g_hash_table_replace(estimate->next_ms, limit, g_memdup2(&next, sizeof next));
}

static void
estimate_add(const char *channel, const char *user, const char *address, gpointer data)
{
    Estimate *estimate = data;
    const QbotConfig *config = estimate->config;
    const char *trial = config->trial.to;
    const QbotNotifier *notifier = trial != NULL ? qbot_mail_notifier : qbot_notifier_find(channel, NULL);
    g_autofree char *rate_key = NULL;

    if (notifier == NULL)
        return;

    gint64 gap =
        qbot_notifier_address_gap_ms(notifier, config, user, trial != NULL ? trial : address, &rate_key);

    count_send(estimate, notifier, NULL, notifier->channel_gap_ms(config));
    if (rate_key != NULL)
        count_send(estimate, notifier, rate_key, gap);
}

static gint64
estimate_finish(Estimate *estimate)
{
    g_hash_table_unref(estimate->next_ms);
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
compose(const QbotConfig *config, const QbotTemplates *templates, const QbotBroadcast *broadcast,
        const char *cluster)
{
    g_auto(GStrv) audience = g_strsplit(broadcast->audience, ":", 2);
    g_autoptr(json_t) values =
        json_pack("{ss ss ss? ss?}", "subject", broadcast->subject, "sender", broadcast->sender, "cluster",
                  cluster, "support", config->site.support);

    json_object_set_new(values, audience[0], audience[1] != NULL ? json_string(audience[1]) : json_true());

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
add_counts(json_t *plan, const QbotConfig *config, const GArray *letters)
{
    Estimate estimate = estimate_start(config);
    json_t *channels = json_object();

    QBOT_EACH_NOTIFIER (notifier) {
        gint64 count = 0;

        for (guint i = 0; i < letters->len; i++) {
            const QbotLetter *letter = &g_array_index(letters, QbotLetter, i);

            for (const QbotDestination *to = letter->to; to->channel != NULL; to++) {
                if (!g_str_equal(to->channel, notifier->channel.name))
                    continue;
                estimate_add(to->channel, letter->user, to->address, &estimate);
                count++;
            }
        }
        if (qbot_notifier_is_enabled(notifier, config))
            json_object_set_new(channels, notifier->channel.name, json_integer(count));
    }
    json_object_set_new(plan, "channels", channels);
    json_object_set_new(plan, "seconds", json_integer(estimate_finish(&estimate)));
}

json_t *
qbot_broadcast_plan(QbotTransaction *transaction, const QbotConfig *config, const QbotTemplates *templates,
                    const QbotBroadcast *broadcast, gboolean post, gint64 now)
{
    g_autofree char *cluster = NULL;
    gint64 known_at = qbot_audience_known_at(transaction, &cluster);
    g_autoptr(QbotPeople) people = qbot_people_load(transaction, config);
    g_autoptr(GPtrArray) audience = qbot_audiences_gather(transaction, people, broadcast->audience);
    g_autoptr(QbotMessage) message = compose(config, templates, broadcast, cluster);
    g_autoptr(GArray) letters = address_letters(audience, message);
    json_int_t not_reached = audience->len - letters->len;
    json_t *plan =
        json_pack("{si ss ss ss? ss sI sI so? ss?}", "version", 1, "subject", message->subject, "text",
                  broadcast->text, "footer", message->footer, "audience", broadcast->audience, "reached",
                  (json_int_t)letters->len, "not_reached", not_reached, "audience_time",
                  known_at != 0 ? json_integer(known_at) : NULL, "trial", config->trial.to);

    add_counts(plan, config, letters);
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

        if (now - broadcast.due >= QBOT_OUTBOX_LIFETIME)
            qbot_broadcast_mark_missed(transaction, broadcast.id);
        else
            json_decref(qbot_broadcast_plan(transaction, config, templates, &broadcast, TRUE, now));
    }
    return json_array_size(due) > 0;
}
