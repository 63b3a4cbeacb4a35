/* Drives the notifiers with no daemon: notifier_driver QBOT_INI reads a JSON request from each line, and
 * writes a line with the outcome. Senders stay open from one request to the next, as they do in the daemon.
 */
#include "notifiers/notifier.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const result_names[] = {
    [QBOT_SEND_DELIVERED] = "delivered",     [QBOT_SEND_RETRY] = "retry",
    [QBOT_SEND_RETRY_ONE] = "retry_one",     [QBOT_SEND_REFUSED] = "refused",
    [QBOT_SEND_BAD_MESSAGE] = "bad_message", [QBOT_SEND_OPERATOR] = "operator",
};

static const char *
field(const json_t *request, const char *key)
{
    return json_string_value(json_object_get(request, key));
}

/* JSON cannot carry invalid UTF-8, so raw, in base64, is put in every place where a message has text. */
static QbotMessage *
read_message(const json_t *request)
{
    if (field(request, "raw") == NULL) {
        QbotMessage *message = qbot_message_parse(field(request, "message"), NULL);

        if (field(request, "link") != NULL)
            qbot_message_set_link(message, "Your page", field(request, "link"));
        return message;
    }

    gsize length;
    g_autofree guchar *bytes = g_base64_decode(field(request, "raw"), &length);
    g_autofree char *raw = g_strndup((const char *)bytes, length);
    QbotMessage *message = qbot_message_new(raw, raw);

    for (QbotBlockKind kind = QBOT_BLOCK_TEXT; kind <= QBOT_BLOCK_NOTE; kind++)
        qbot_section_add(qbot_message_add_section(message, QBOT_TONE_BAD, raw, NULL), kind, raw);
    return message;
}

static QbotOutcome
perform(const QbotNotifier *notifier, QbotSender *sender, const json_t *request)
{
    if (g_str_equal(field(request, "action"), "check"))
        return notifier->check(sender);

    g_autoptr(QbotMessage) message = read_message(request);
    QbotEnvelope envelope = {.address = field(request, "address"),
                             .user = field(request, "user"),
                             .kind = "alert",
                             .id = field(request, "id"),
                             .created = g_get_real_time() / G_TIME_SPAN_SECOND,
                             .thread = field(request, "thread")};

    return (g_str_equal(field(request, "action"), "edit") ? notifier->edit
                                                          : notifier->send)(sender, &envelope, message);
}

static void
answer(GHashTable *senders, const QbotConfig *config, const QbotTemplates *templates, const char *line)
{
    g_autoptr(json_t) request = json_loads(line, 0, NULL);
    const QbotNotifier *notifier = qbot_notifier_find(field(request, "channel"), NULL);
    QbotSender *sender = g_hash_table_lookup(senders, notifier);

    if (json_is_true(json_object_get(request, "afresh")))
        g_clear_pointer(&sender, notifier->close);
    if (sender == NULL)
        sender = notifier->open(config, templates);
    g_hash_table_insert(senders, (gpointer)notifier, sender);

    g_auto(QbotOutcome) outcome = perform(notifier, sender, request);
    g_autoptr(json_t) reply =
        json_pack("{ss sI ss ss?}", "result", result_names[outcome.result], "retry_after",
                  (json_int_t)outcome.retry_after, "answer", outcome.answer, "receipt", outcome.receipt);

    json_dumpf(reply, stdout, 0);
    putchar('\n');
    fflush(stdout);
}

int
main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(QbotConfig) config = qbot_config_load(argc > 1 ? argv[1] : NULL, qbot_channels, &error);
    g_autoptr(QbotTemplates) templates =
        config != NULL ? qbot_templates_load(config->site.templates, &error) : NULL;
    g_autoptr(GHashTable) senders = g_hash_table_new(NULL, NULL); /* QbotNotifier → QbotSender */
    g_autofree char *line = NULL;
    size_t size = 0;

    if (templates == NULL) {
        fprintf(stderr, "%s\n", error->message);
        return EXIT_FAILURE;
    }
    qbot_notifiers_init();
    while (getline(&line, &size, stdin) > 0)
        answer(senders, config, templates, line);
    QBOT_EACH_NOTIFIER (notifier) {
        if (g_hash_table_contains(senders, notifier))
            notifier->close(g_hash_table_lookup(senders, notifier));
    }
    return EXIT_SUCCESS;
}
