#include "bot/daemon/personalise.h"

#include "bot/cluster/controller.h"
#include "bot/message/values.h"
#include "bot/store/introductions.h"
#include "bot/store/links.h"
#include "bot/store/people.h"

#include <string.h>

static gboolean
is_mail(const QbotDelivery *delivery)
{
    return g_str_equal(delivery->channel, qbot_mail_notifier->channel.name);
}

/* A code or a test explains itself, and the report is for staff. */
static gboolean
can_introduce(const QbotDelivery *delivery)
{
    return is_mail(delivery) && delivery->kind != QBOT_LETTER_ACCOUNT && *delivery->user != '\0';
}

/* A link acts as its person, so it goes only where they alone read. That rules out the trial's mailbox, the
 * report for staff, an address that has yet to be confirmed, and any channel that does not vouch for the
 * address. */
static gboolean
may_carry_links(QbotTransaction *transaction, const QbotSetup *setup, const QbotDelivery *delivery,
                const char *address)
{
    const QbotNotifier *notifier = qbot_notifier_find(delivery->channel, NULL);

    return !delivery->trial && *delivery->user != '\0' && notifier->is_private != NULL &&
           notifier->is_private(setup->config, address) &&
           qbot_people_uses_address(transaction, delivery->user, delivery->channel, delivery->address);
}

static void
add_support(const QbotSetup *setup, QbotMessage *message)
{
    g_autoptr(json_t) values = json_object();
    const char *support = setup->config->site.support;

    if (support == NULL || (message->footer != NULL && strstr(message->footer, support) != NULL))
        return;
    qbot_values_set_text(values, "support", support);

    g_autofree char *text = qbot_templates_render(setup->templates, "mail/support", values);

    qbot_message_add_to_footer(message, text);
}

static void
add_introduction(const QbotSetup *setup, QbotMessage *message)
{
    g_autoptr(json_t) values = json_object();

    qbot_values_set_text(values, "cluster", qbot_cluster_name());
    qbot_values_set_text(values, "support", setup->config->site.support);
    qbot_values_set_flag(values, "has_link", message->link != NULL);

    g_autofree char *text = qbot_templates_render(setup->templates, "mail/introduction", values);

    /* The footer stays even where a long mail is cut. */
    qbot_message_add_to_footer(message, text);
}

gboolean
qbot_personal_add(QbotDaemon *daemon, const QbotSetup *setup, const QbotDelivery *delivery,
                  const char *address, QbotMessage *message, char **leave_link, GError **error)
{
    const QbotConfig *config = setup->config;
    g_autoptr(QbotTransaction) transaction = qbot_store_begin(daemon->store);
    gboolean is_first = config->users.opt_out && can_introduce(delivery) &&
                        !qbot_introductions_has(transaction, delivery->user);
    g_autofree char *page_link = NULL;

    if (may_carry_links(transaction, setup, delivery, address)) {
        page_link = qbot_links_make(transaction, config, QBOT_LINK_PAGE, delivery->user, qbot_now());
        if (is_mail(delivery))
            *leave_link = qbot_links_make(transaction, config, QBOT_LINK_LEAVE, delivery->user, qbot_now());
    }
    if (!qbot_transaction_commit(transaction, error))
        return FALSE;
    if (page_link != NULL) {
        g_autofree char *label = qbot_templates_render(setup->templates, "link/label", NULL);

        qbot_message_set_link(message, label, page_link);
    }
    if (is_first)
        add_introduction(setup, message);
    if (is_mail(delivery) && *delivery->user != '\0')
        add_support(setup, message);
    return TRUE;
}

void
qbot_personal_note_sent(QbotTransaction *transaction, const QbotDelivery *delivery)
{
    if (can_introduce(delivery) && !delivery->trial)
        qbot_introductions_add(transaction, delivery->user);
}
