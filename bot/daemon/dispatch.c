#include "bot/daemon/dispatch.h"

#include "bot/daemon/address.h"
#include "bot/daemon/pace.h"
#include "bot/store/people.h"

static QbotOutcome
not_sent(QbotSendResult result, const char *why)
{
    return (QbotOutcome){.result = result, .answer = g_strdup(why)};
}

static json_t *
template_values(const QbotDelivery *delivery, const char *address)
{
    const QbotNotifier *notifier = qbot_notifier_get(delivery->channel);
    g_autofree char *shown = *address != '\0' ? notifier->show_address(address) : NULL;

    return json_pack("{ss? ss sb ss? ss}", "user", delivery->user, "channel", notifier->name, notifier->name,
                     TRUE, "address", shown, "kind", qbot_letter_kind_name(delivery->kind));
}

/* The mark comes first, and the message stays otherwise as its reader would have seen it. */
static void
mark_as_trial(QbotMessage *message, const QbotTemplates *templates, const QbotDelivery *delivery,
              const char *address)
{
    g_autoptr(json_t) values = template_values(delivery, address);

    json_object_set_new(values, "subject", json_string(message->subject));
    json_object_set_new(values, "edit", json_boolean(delivery->kind == QBOT_LETTER_EDIT));

    g_autofree char *note = qbot_templates_render(templates, "trial/note", values);

    g_free(message->subject);
    message->subject = g_strdelimit(qbot_templates_render(templates, "trial/subject", values), "\r\n", ' ');
    qbot_section_add(qbot_message_add_section(message, QBOT_TONE_NEUTRAL, NULL, NULL), QBOT_BLOCK_NOTE, note);
    g_ptr_array_insert(message->sections, 0,
                       g_ptr_array_steal_index(message->sections, message->sections->len - 1));
}

static QbotOutcome
send_to_trial(const QbotSetup *setup, QbotSender *sender, const QbotDelivery *delivery, QbotEnvelope envelope,
              QbotMessage *message)
{
    mark_as_trial(message, setup->templates, delivery, envelope.address);
    envelope.address = setup->config->trial.to;

    QbotOutcome outcome = qbot_notifier_get(QBOT_CHANNEL_EMAIL)->send(sender, &envelope, message);
    g_autofree char *said = outcome.answer;

    outcome.answer = g_strconcat("trial, to staff instead: ", said, NULL);
    /* The mailbox is staff's, so its refusal must not rest the person's address. */
    if (outcome.result == QBOT_SEND_REFUSED)
        outcome.result = QBOT_SEND_OPERATOR;
    return outcome;
}

QbotOutcome
qbot_dispatch_send(const QbotSetup *setup, QbotSender *sender, const QbotDelivery *delivery, gboolean *asked)
{
    const QbotNotifier *notifier = qbot_notifier_get(delivery->channel);
    g_autoptr(GError) error = NULL;
    g_autoptr(QbotMessage) message = qbot_message_parse(delivery->body, &error);

    *asked = FALSE;
    if (message == NULL)
        return not_sent(QBOT_SEND_BAD_MESSAGE, error->message);

    g_autofree char *address = *delivery->address != '\0'
                                   ? g_strdup(delivery->address)
                                   : qbot_site_address(setup->config, delivery->user, &error);

    /* The person is not rested for this: it is staff who can give them an address. */
    if (address == NULL)
        return not_sent(g_error_matches(error, QBOT_ERROR, QBOT_ERROR_NOT_FOUND) ? QBOT_SEND_BAD_MESSAGE
                                                                                 : QBOT_SEND_RETRY_ONE,
                        error->message);

    const QbotEnvelope envelope = {.address = address,
                                   .id = delivery->envelope_id,
                                   .created = delivery->date,
                                   .thread = delivery->thread};

    *asked = TRUE;
    if (delivery->trial)
        return send_to_trial(setup, sender, delivery, envelope, message);
    if (delivery->kind == QBOT_LETTER_EDIT)
        return notifier->edit(sender, &envelope, message);
    return notifier->send(sender, &envelope, message);
}

static void
tell_elsewhere(QbotTransaction *transaction, const QbotSetup *setup, const QbotPerson *person,
               const QbotDelivery *delivery, const char *answer, gint64 now)
{
    g_autoptr(json_t) values = template_values(delivery, delivery->address);

    json_object_set_new(values, "answer", json_string(answer));
    json_object_set_new(values, "support", json_string(setup->config->site.support));

    g_autofree char *subject = qbot_templates_render(setup->templates, "refused/subject", values);
    g_autofree char *text = qbot_templates_render(setup->templates, "refused/text", values);
    g_autofree char *command = qbot_templates_render(setup->templates, "refused/command", values);
    g_autofree char *footer = qbot_templates_render(setup->templates, "refused/footer", values);
    g_autoptr(QbotMessage) message = qbot_message_new(subject, footer);
    QbotSection *section = qbot_message_add_section(message, QBOT_TONE_WARNING, NULL, NULL);
    QbotLetter letter = {.kind = QBOT_LETTER_ACCOUNT,
                         .user = person->user,
                         .message = message,
                         .not_before = qbot_quiet_hours_end(&person->quiet_hours, person->zone, now)};

    qbot_section_add(section, QBOT_BLOCK_TEXT, text);
    qbot_section_add(section, QBOT_BLOCK_COMMANDS, command);
    for (QbotChannel other = 0; other < QBOT_CHANNEL_COUNT; other++)
        letter.address[other] = other != delivery->channel ? person->address[other] : NULL;
    qbot_outbox_post(transaction, &letter, now);
}

static void
record_refusal(QbotTransaction *transaction, const QbotSetup *setup, const QbotDelivery *delivery,
               const char *answer, gint64 now)
{
    g_autoptr(QbotPeople) people = qbot_people_load_one(transaction, setup->config, delivery->user);
    const QbotPerson *person = qbot_people_get(people, delivery->user);

    qbot_outbox_mark_failed(transaction, delivery, answer, now);
    qbot_outbox_fail_address(transaction, delivery, answer, now);
    /* A code goes to an address that is not yet the person's, and they may have moved since it was posted. */
    if (g_strcmp0(person->address[delivery->channel], delivery->address) != 0)
        return;
    tell_elsewhere(transaction, setup, person, delivery, answer, now);
    qbot_people_note_refusal(transaction, delivery->user, delivery->channel, answer, now);
}

void
qbot_dispatch_record(QbotTransaction *transaction, const QbotSetup *setup, const QbotDelivery *delivery,
                     const QbotOutcome *outcome, gint64 now)
{
    switch (outcome->result) {
    case QBOT_SEND_DELIVERED:
        qbot_outbox_mark_sent(transaction, delivery, outcome, now);
        break;
    case QBOT_SEND_REFUSED:
        record_refusal(transaction, setup, delivery, outcome->answer, now);
        break;
    case QBOT_SEND_BAD_MESSAGE:
        qbot_outbox_mark_failed(transaction, delivery, outcome->answer, now);
        break;
    default:
        /* One more, because now is rounded down. */
        qbot_outbox_put_back(transaction, delivery, outcome->answer,
                             now + qbot_retry_delay(delivery->tries, outcome) + 1, now);
    }
}
