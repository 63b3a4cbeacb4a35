/* Partitions, accounts, QOS and reservations. */
#include "bot/submit/names.h"

#include "bot/base/suggest.h"
#include "bot/diagnose/fix/context.h"
#include "bot/diagnose/rules/access.h"
#include "bot/submit/mistakes.h"
#include "bot/submit/pasted.h"

#include <string.h>

enum {
    MOST_LISTED = 12
};

void
qbot_add_name(GPtrArray *names, const char *name)
{
    if (name != NULL && *name != '\0' && !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        g_ptr_array_add(names, (gpointer)name);
}

/* The name without what a paste, a shell's variable or "-partition=gpu" has added to it. */
static char *
cleaned(const char *name)
{
    QbotPasted pasted = 0;
    g_autofree char *expanded = qbot_expand_variables(name);
    g_autofree char *plain = qbot_unpaste(expanded != NULL ? expanded : name, &pasted);
    const char *equals = strrchr(plain, '=');

    return g_strstrip(g_strdelimit(g_ascii_strdown(equals != NULL ? equals + 1 : plain, -1), "\",", ' '));
}

static const char *
name_meant(const char *name, const GPtrArray *known)
{
    g_autofree char *typed = cleaned(name);
    g_auto(GStrv) lower = g_new0(char *, known->len + 1);

    for (guint i = 0; i < known->len; i++) {
        lower[i] = g_ascii_strdown(known->pdata[i], -1);
        if (g_str_equal(lower[i], typed))
            return known->pdata[i];
    }

    const char *near = strlen(typed) > 2 ? qbot_suggest(typed, (const char *const *)lower) : NULL;

    for (guint i = 0; i < known->len; i++) {
        if (lower[i] == near)
            return known->pdata[i];
    }
    return NULL;
}

static const char *
listed(QbotArena *arena, const GPtrArray *names)
{
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < MIN(names->len, (guint)MOST_LISTED); i++)
        g_string_append_printf(text, "%s%s", i > 0 ? ", " : "", (const char *)names->pdata[i]);
    return qbot_arena_take(arena,
                           g_string_free(g_string_append(text, names->len > MOST_LISTED ? " …" : ""), FALSE));
}

QbotRemark *
qbot_report_name(const QbotNameCheck *check, const char *cause, const char *option, const char *name,
                 GPtrArray *known, const char **meant)
{
    const QbotSubmission *submission = check->plan->attempt->tested;
    QbotArena *arena = check->plan->arena;
    QbotRemark *remark = qbot_remark(arena, check->causes, cause,
                                     qbot_submission_line_of(submission, check->component, option));

    remark->fatal = TRUE;
    qbot_fact_text(remark, "name", qbot_arena_intern(arena, name));
    if (qbot_submission_on_command_line(submission, check->component, option).count == 0)
        qbot_fact_text(remark, "variable", qbot_submission_in_environment(submission, option));
    if (check->plan->options->len > 1)
        qbot_fact_count(remark, "part", check->component + 1);
    if (known != NULL) {
        qbot_fact_text(remark, "known", listed(arena, known));
        qbot_fact_flag(remark, "one_known", known->len == 1);
    }
    if (meant != NULL) {
        *meant = name != NULL && known != NULL ? name_meant(name, known) : NULL;
        qbot_fact_text(remark, "meant", *meant);
    }
    return remark;
}

QbotStep *
qbot_correct_option(const QbotNameCheck *check, const char *option, const char *value, const char *step)
{
    QbotPlan *plan = check->plan;
    QbotOptionChange *change =
        qbot_option_change(plan->arena, plan->corrections, check->component, option, value);

    if (change->value != NULL)
        g_hash_table_insert(check->options, (gpointer)option, (gpointer)change->value);
    else
        g_hash_table_remove(check->options, option);
    /* These leave the job without something that it asked for. */
    if (qbot_reason_in(step, "features,gpu-model,no-licence,array"))
        change->kept = QBOT_LEAST_KEPT_FOR_SOONER;
    return qbot_change_step(plan->arena, change, step);
}

void
qbot_respell_option(const QbotNameCheck *check, const char *option, const char *value)
{
    QbotStep *step = qbot_correct_option(check, option, value, "respell");

    qbot_fact_text(step, "option", option);
    qbot_fact_text(step, "value", qbot_option(check->options, option));
}

static void
check_reservation(const QbotNameCheck *check)
{
    const char *name = qbot_option(check->options, "reservation"), *meant = NULL;
    GPtrArray *known = qbot_arena_list(check->plan->arena);

    if (name == NULL || strchr(name, ',') != NULL ||
        qbot_snapshot_reservation(check->snapshot, name) != NULL ||
        (check->snapshot->hidden & QBOT_HIDDEN_RESERVATIONS && !g_str_equal(check->refusal, "reservation")))
        return;
    QBOT_EACH (const QbotReservation, reservation, check->snapshot->reservations) {
        if (!reservation->maintenance && !reservation->floating)
            qbot_add_name(known, reservation->name);
    }
    qbot_report_name(check, "unknown-reservation", "reservation", name, known, &meant);
    if (meant != NULL)
        qbot_respell_option(check, "reservation", meant);
    else
        qbot_correct_option(check, "reservation", NULL, "reservation");
}

static gboolean
is_plain(const QbotPartition *partition)
{
    return partition->accepts && partition->starts && !partition->hidden && !partition->preemptible &&
           !partition->root_only;
}

/* The search for fixes starts from here, and moves on if the job does not fit. */
static void
guess_partition(const QbotNameCheck *check)
{
    const QbotPartition *guess = qbot_default_partition(check->snapshot, check->options);

    QBOT_EACH (const QbotPartition, partition, check->snapshot->partitions) {
        if (is_plain(partition) &&
            (guess == NULL || (!guess->is_default && partition->largest_memory < guess->largest_memory)))
            guess = partition;
    }
    check->plan->guessed = TRUE;
    check->plan->hopeless |= guess == NULL;
    if (guess != NULL)
        qbot_fact_text(qbot_correct_option(check, "partition", guess->name, "use-partition"), "partition",
                       guess->name);
}

static void
check_partitions(const QbotNameCheck *check)
{
    const char *list = qbot_option(check->options, "partition");
    g_auto(GStrv) names = g_strsplit(list != NULL ? list : "", ",", -1);
    g_autoptr(GString) kept = g_string_new(NULL);
    GPtrArray *known = qbot_arena_list(check->plan->arena);
    gboolean wrong = list == NULL && qbot_default_partition(check->snapshot, check->options) == NULL;

    QBOT_EACH (const QbotPartition, partition, check->snapshot->partitions) {
        if (!partition->hidden && !partition->root_only)
            qbot_add_name(known, partition->name);
    }
    if (wrong)
        qbot_report_name(check, "no-default-partition", "partition", NULL, known, NULL);
    for (char **name = names; *name != NULL; name++) {
        const char *meant = *name;

        if (**name != '\0' && qbot_snapshot_partition(check->snapshot, *name) == NULL) {
            qbot_report_name(check, "unknown-partition", "partition", *name, known, &meant);
            wrong = TRUE;
        }
        if (meant != NULL && *meant != '\0' && !qbot_list_has(kept->str, meant))
            g_string_append_printf(kept, "%s%s", kept->len > 0 ? "," : "", meant);
    }
    if (wrong && kept->len > 0)
        qbot_respell_option(check, "partition", kept->str);
    else if (wrong)
        guess_partition(check);
}

static const QbotPartition *
first_partition(const QbotNameCheck *check)
{
    const char *list = qbot_option(check->options, "partition");
    g_autofree char *name = list != NULL ? g_strndup(list, strcspn(list, ",")) : NULL;

    return name != NULL ? qbot_snapshot_partition(check->snapshot, name)
                        : qbot_default_partition(check->snapshot, check->options);
}

static const QbotAssociation *
association_for(const QbotNameCheck *check, const char *account)
{
    return qbot_find_association(check->snapshot, check->plan->submitter->uid, account,
                                 first_partition(check));
}

/* An account that the user holds only in other partitions is for the rules, which can move the job. */
static void
check_account(const QbotNameCheck *check)
{
    const char *name = qbot_option(check->options, "account"), *meant = NULL;
    GPtrArray *known = qbot_arena_list(check->plan->arena);
    const QbotAssociation *fallback = association_for(check, NULL);

    if (!check->snapshot->settings.enforces_associations || association_for(check, name) != NULL)
        return;
    for (const QbotAssociation *own =
             qbot_snapshot_user(check->snapshot, check->plan->submitter->uid)->first_association;
         own != NULL; own = own->next_of_user) {
        if (name != NULL ? g_ascii_strcasecmp(own->account, name) == 0 : own->is_default) {
            g_hash_table_insert(check->options, "account", (gpointer)own->account);
            return;
        }
        qbot_add_name(known, own->account);
        fallback = fallback != NULL ? fallback : own;
    }
    qbot_report_name(check, "unknown-account", "account", name, known, &meant);
    if (meant != NULL)
        qbot_respell_option(check, "account", meant);
    else if (fallback != NULL)
        qbot_fact_text(qbot_correct_option(check, "account", fallback->account, "account"), "account",
                       fallback->account);
    check->plan->guessed |= meant == NULL;
    check->plan->hopeless |= fallback == NULL;
}

static void
check_qos(const QbotNameCheck *check)
{
    const char *name = qbot_option(check->options, "qos"), *meant = NULL;
    const QbotAssociation *association = association_for(check, qbot_option(check->options, "account"));
    const QbotQos *fallback = qbot_default_qos(check->snapshot, association);
    GPtrArray *known = qbot_arena_list(check->plan->arena);

    if (name == NULL || qbot_snapshot_qos(check->snapshot, name) != NULL ||
        (!g_str_equal(check->refusal, "qos") &&
         (!check->snapshot->settings.enforces_qos || strchr(name, ',') != NULL)))
        return;
    QBOT_EACH (const QbotQos, qos, check->snapshot->qos) {
        if (association == NULL || !check->snapshot->settings.enforces_qos ||
            qbot_association_has_qos(association, qos))
            qbot_add_name(known, qos->name);
    }
    qbot_report_name(check, "unknown-qos", "qos", name, known, &meant);
    if (meant != NULL)
        qbot_respell_option(check, "qos", meant);
    else if (fallback != NULL)
        qbot_fact_text(qbot_correct_option(check, "qos", fallback->name, "qos"), "qos", fallback->name);
    check->plan->guessed |= meant == NULL;
    check->plan->hopeless |= meant == NULL && fallback == NULL;
}

void
qbot_check_names(QbotPlan *plan, GPtrArray *causes)
{
    const char *error = plan->attempt->test->error;
    const char *refusal = error != NULL ? qbot_refusal_name(error) : NULL;

    for (guint i = 0; i < plan->options->len; i++) {
        const QbotNameCheck check = {.plan = plan,
                                     .snapshot = plan->snapshot,
                                     .component = i,
                                     .options = plan->options->pdata[i],
                                     .refusal = refusal != NULL ? refusal : "",
                                     .accepted = i == 0 && refusal != NULL &&
                                                 qbot_reason_in(refusal, "no-nodes,not-now"),
                                     .causes = causes};

        qbot_check_resource_names(&check);
        if (check.accepted)
            continue;
        check_reservation(&check);
        if (!(plan->snapshot->hidden & QBOT_HIDDEN_PARTITIONS)) {
            check_partitions(&check);
            check_account(&check);
        }
        check_qos(&check);
        qbot_check_array_and_dependency(&check);
    }
}
