/* Whether [site] never_suggest names things that the cluster has. A slip there would rule nothing out. */
#include "bot/base/suggest.h"
#include "bot/doctor/checks.h"

static void
add_accounts(GHashTable *names, const QbotSnapshot *snapshot)
{
    g_autoptr(GList) users = g_hash_table_get_values(snapshot->users);

    for (const GList *user = users; user != NULL; user = user->next) {
        for (const QbotAssociation *own = ((const QbotUser *)user->data)->first_association; own != NULL;
             own = own->next_of_user)
            g_hash_table_add(names, (gpointer)own->account);
    }
}

/* Returns: (transfer container): every partition, QOS and account that a fix could name, and then NULL. */
static const char **
list_names(const QbotSnapshot *snapshot)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

    QBOT_EACH (const QbotPartition, partition, snapshot->partitions)
        g_hash_table_add(names, (gpointer)partition->name);
    QBOT_EACH (const QbotQos, qos, snapshot->qos)
        g_hash_table_add(names, (gpointer)qos->name);
    add_accounts(names, snapshot);
    return (const char **)g_hash_table_get_keys_as_array(names, NULL);
}

static gboolean
is_among(const char *name, const char *const *names)
{
    while (*names != NULL && g_ascii_strcasecmp(*names, name) != 0)
        names++;
    return *names != NULL;
}

void
qbot_doctor_check_site(QbotDoctor *doctor, const QbotSnapshot *snapshot)
{
    GStrv ruled_out = doctor->config->site.never_suggest;
    g_autofree const char **names = list_names(snapshot);
    gboolean all_known = TRUE;

    /* What PrivateData hides would seem to be missing, and that has been reported already. */
    if (*ruled_out == NULL || snapshot->hidden & (QBOT_HIDDEN_PARTITIONS | QBOT_HIDDEN_LIMITS))
        return;
    for (; *ruled_out != NULL; ruled_out++) {
        const char *meant = qbot_suggest(*ruled_out, names);

        if (is_among(*ruled_out, names))
            continue;
        all_known = FALSE;
        qbot_doctor_note(
            doctor, "site", QBOT_CHECK_FAILED,
            "[site] never_suggest names \"%s\", which is no partition, QOS or account that has users",
            *ruled_out);
        if (meant != NULL)
            qbot_doctor_advise(doctor, "Did you mean %s? Correct it in %s", meant,
                               qbot_doctor_config_file(doctor));
        else
            qbot_doctor_advise(doctor, "Correct it or take it out in %s", qbot_doctor_config_file(doctor));
    }
    if (all_known)
        qbot_doctor_note(doctor, "site", QBOT_CHECK_OK,
                         "the cluster has all that [site] never_suggest names");
}
