#include "bot/alert/destinations.h"

#include "notifiers/notifier.h"

static gboolean
carries(const QbotNotifier *notifier, QbotLetterKind kind)
{
    if (kind == QBOT_LETTER_DIGEST)
        return notifier->takes_digests;
    return kind != QBOT_LETTER_EDIT || notifier->edit != NULL;
}

QbotDestination *
qbot_destinations_for(const QbotPerson *person, QbotLetterKind kind)
{
    GArray *list = g_array_new(TRUE, TRUE, sizeof(QbotDestination));

    QBOT_EACH_NOTIFIER (notifier) {
        QbotDestination to = {notifier->channel.name, qbot_person_address(person, notifier->channel.name)};

        if (to.address != NULL && carries(notifier, kind))
            g_array_append_val(list, to);
    }
    return (QbotDestination *)(gpointer)g_array_free(list, FALSE);
}

gboolean
qbot_person_can_get(const QbotPerson *person, QbotLetterKind kind)
{
    QBOT_EACH_NOTIFIER (notifier) {
        if (carries(notifier, kind) && qbot_person_address(person, notifier->channel.name) != NULL)
            return TRUE;
    }
    return FALSE;
}
