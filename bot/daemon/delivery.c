#include "bot/daemon/delivery.h"

#include "bot/base/link.h"
#include "bot/config/site_address.h"
#include "bot/daemon/personalise.h"
#include "bot/daemon/throttle.h"
#include "bot/store/people.h"

static QbotOutcome
not_sent(QbotSendResult result, const char *why)
{
    return (QbotOutcome){.result = result, .answer = g_strdup(why)};
}

static json_t *
template_values(const QbotDelivery *delivery, const char *address)
{
    const QbotNotifier *notifier = qbot_notifier_find(delivery->channel, NULL);
    g_autofree char *shown = *address != '\0' ? notifier->show_address(address) : NULL;

    return json_pack("{ss? ss ss sb ss? ss}", "user", delivery->user, "channel", delivery->channel,
                     "channel_title", notifier->title, delivery->channel, TRUE, "address", shown, "kind",
                     qbot_letter_kind_name(delivery->kind));
}

/* Puts a note in front that says whom the message was for. The rest stays as its reader would have seen it.
 */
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

    QbotOutcome outcome = qbot_mail_notifier->send(sender, &envelope, message);
    g_autofree char *said = outcome.answer;

    outcome.answer = g_strconcat("trial, to staff instead: ", said, NULL);
    /* The mailbox is the staff's, so its refusal must not suspend the person's address. */
    if (outcome.result == QBOT_SEND_REFUSED)
        outcome.result = QBOT_SEND_OPERATOR;
    return outcome;
}

/* A spam filter's refusal often quotes the URLs of the message, and the answer is logged and shown to staff.
 */
static QbotOutcome
without_links(QbotOutcome outcome)
{
    g_autofree char *said = outcome.answer;

    outcome.answer = said != NULL ? qbot_link_redact(said) : NULL;
    return outcome;
}

QbotOutcome
qbot_delivery_send(QbotDaemon *daemon, const QbotSetup *setup, QbotSender *sender,
                   const QbotDelivery *delivery, gboolean *asked)
{
    g_autoptr(GError) error = NULL;
    /* A store that a later release has used may name a channel that this one lacks. */
    const QbotNotifier *notifier = qbot_notifier_find(delivery->channel, &error);
    g_autoptr(QbotMessage) message = notifier != NULL ? qbot_message_parse(delivery->body, &error) : NULL;

    *asked = FALSE;
    if (message == NULL)
        return not_sent(QBOT_SEND_BAD_MESSAGE, error->message);

    g_autofree char *address =
        *delivery->address != '\0'
            ? g_strdup(delivery->address)
            : notifier->default_address(setup->config, delivery->user, QBOT_ADDRESS_SECONDS, &error);

    /* A missing address fails only this message and suspends nothing, since it is staff who can supply one.
     */
    if (address == NULL)
        return not_sent(g_error_matches(error, QBOT_ERROR, QBOT_ERROR_NOT_FOUND) ? QBOT_SEND_BAD_MESSAGE
                                                                                 : QBOT_SEND_RETRY_ONE,
                        error->message);

    g_autofree char *leave_link = NULL;

    if (!qbot_personal_add(daemon, setup, delivery, address, message, &leave_link, &error))
        return not_sent(QBOT_SEND_RETRY_ONE, error->message);

    const QbotEnvelope envelope = {.address = address,
                                   .user = delivery->user,
                                   .kind = qbot_letter_kind_name(delivery->kind),
                                   .id = delivery->envelope_id,
                                   .created = delivery->date,
                                   .leave_link = leave_link,
                                   .thread = delivery->thread};

    *asked = TRUE;
    if (delivery->trial)
        return send_to_trial(setup, sender, delivery, envelope, message);
    if (delivery->kind == QBOT_LETTER_EDIT)
        return without_links(notifier->edit(sender, &envelope, message));
    return without_links(notifier->send(sender, &envelope, message));
}

QbotOutcome
qbot_delivery_send_now(QbotDaemon *daemon, const QbotSetup *setup, const QbotDelivery *delivery)
{
    const QbotNotifier *notifier =
        delivery->trial ? qbot_mail_notifier : qbot_notifier_find(delivery->channel, NULL);
    QbotSender *sender = notifier->open(setup->config, setup->templates);
    gboolean asked = FALSE;
    QbotOutcome outcome = qbot_delivery_send(daemon, setup, sender, delivery, &asked);

    notifier->close(sender);
    return outcome;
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
    g_autoptr(GArray) others = g_array_new(TRUE, TRUE, sizeof(QbotDestination));
    QbotLetter letter = {.kind = QBOT_LETTER_ACCOUNT,
                         .user = person->user,
                         .message = message,
                         .not_before = qbot_quiet_hours_end(&person->quiet_hours, person->zone, now)};

    qbot_section_add(section, QBOT_BLOCK_TEXT, text);
    qbot_section_add(section, QBOT_BLOCK_COMMANDS, command);
    for (const QbotDestination *to = person->destinations; to->channel != NULL; to++) {
        if (!g_str_equal(to->channel, delivery->channel))
            g_array_append_val(others, *to);
    }
    letter.to = &g_array_index(others, QbotDestination, 0);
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
    /* Only the person's present address is suspended. This delivery may have been a code for a new one, or
     * they may have changed it since. */
    if (g_strcmp0(qbot_person_address(person, delivery->channel), delivery->address) != 0)
        return;
    tell_elsewhere(transaction, setup, person, delivery, answer, now);
    qbot_people_note_refusal(transaction, delivery->user, delivery->channel, answer, now);
}

void
qbot_delivery_record(QbotTransaction *transaction, const QbotSetup *setup, const QbotDelivery *delivery,
                     const QbotOutcome *outcome, gint64 now)
{
    switch (outcome->result) {
    case QBOT_SEND_DELIVERED:
        qbot_outbox_mark_sent(transaction, delivery, outcome->answer, outcome->receipt, now);
        qbot_personal_note_sent(transaction, delivery);
        break;
    case QBOT_SEND_REFUSED:
        record_refusal(transaction, setup, delivery, outcome->answer, now);
        break;
    case QBOT_SEND_BAD_MESSAGE:
        qbot_outbox_mark_failed(transaction, delivery, outcome->answer, now);
        break;
    default:
        /* A second is added because now was rounded down. */
        qbot_outbox_put_back(transaction, delivery, outcome->answer,
                             now + qbot_retry_delay(delivery->tries, outcome) + 1, now);
    }
}
