/* A reason's template is two paragraphs: what it means, then what to do. Most of Slurm's reasons are one kind
 * of limit on one resource, and those share a template for each kind. */
#include "bot/message/reasons.h"

#include <string.h>

/* Each has the template reasons/NAME. */
static const char *const PLAIN[] = {"AccountNotAllowed",
                                    "AccountingPolicy",
                                    "AssociationJobLimit",
                                    "AssociationResourceLimit",
                                    "AssociationTimeLimit",
                                    "BadConstraints",
                                    "BeginTime",
                                    "BlockFreeAction",
                                    "BlockMaxError",
                                    "BurstBufferOperation",
                                    "BurstBufferResources",
                                    "BurstBufferStageIn",
                                    "Cleaning",
                                    "Constraints",
                                    "DeadLine",
                                    "Dependency",
                                    "DependencyNeverSatisfied",
                                    "FedJobLock",
                                    "FrontEndDown",
                                    "InactiveLimit",
                                    "InvalidAccount",
                                    "InvalidQOS",
                                    "JobArrayTaskLimit",
                                    "JobHeldAdmin",
                                    "JobHeldUser",
                                    "JobHoldMaxRequeue",
                                    "JobLaunchFailure",
                                    "Licenses",
                                    "MaxMemPerLimit",
                                    "MaxPoweredUpNodes",
                                    "MpiPortsBusy",
                                    "NodeDown",
                                    "NonZeroExitCode",
                                    "None",
                                    "NvidiaImexChannels",
                                    "OutOfMemory",
                                    "PartitionConfig",
                                    "PartitionDown",
                                    "PartitionInactive",
                                    "PartitionNodeLimit",
                                    "PartitionTimeLimit",
                                    "PowerNotAvail",
                                    "PowerReserved",
                                    "Priority",
                                    "Prolog",
                                    "QOSJobLimit",
                                    "QOSNotAllowed",
                                    "QOSResourceLimit",
                                    "QOSTimeLimit",
                                    "QOSUsageThreshold",
                                    "RaisedSignal",
                                    "ReqNodeNotAvail",
                                    "Reservation",
                                    "ReservationDeleted",
                                    "ReservationInvalid",
                                    "Resources",
                                    "SchedDefer",
                                    "SystemFailure",
                                    "TimeLimit"};

/* Slurm sometimes shows one of these sentences in place of the reason, and the sentence is more exact. */
static const struct {
    const char *start;
    const char *reason;
    const char *template_suffix;
} SENTENCES[] = {
    {"ReqNodeNotAvail, Reserved for maintenance", "ReqNodeNotAvail", "-maintenance"},
    {"Nodes required for job are DOWN", "Resources", "-down-or-reserved"},
    {"Job's account not permitted", "AccountNotAllowed", ""},
    {"Job's QOS not permitted", "QOSNotAllowed", ""},
    {"job requeued in special exit state", "JobHeldUser", "-requeued"},
    {"launch failed requeued held", "JobHeldUser", "-launch-failed"},
    {"user env retrieval failed requeued held", "JobHeldUser", "-environment"},
    {"job requeued in held state", "JobHeldUser", "-requeued"},
};

static const struct {
    const char *name;
    gboolean uncounted; /* "less memory", but "fewer nodes" */
} RESOURCES[] = {
    {"cpu", FALSE},     {"mem", TRUE},    {"node", FALSE}, {"gres", FALSE},  {"license", FALSE},
    {"billing", FALSE}, {"energy", TRUE}, {"bb", TRUE},    {"other", FALSE},
};

typedef struct {
    const char *kind; /* the template, under reasons/limits/ */
    enum {
        ASSOCIATION,
        QOS
    } holder;
    const char *scope; /* whose use counts against it */
    const char *setting;
    /* Slurm's reason for each of RESOURCES, or "-" where it has none. A limit on jobs or time has just one.
     */
    const char *reasons;
} Limit;

static const Limit LIMITS[] = {
    {"at-once", ASSOCIATION, "group", "GrpTRES",
     "AssocGrpCpuLimit AssocGrpMemLimit AssocGrpNodeLimit AssocGrpGRES AssocGrpLicense AssocGrpBilling "
     "AssocGrpEnergy AssocGrpBB AssocGrpUnknown"},
    {"budget", ASSOCIATION, "group", "GrpTRESMins",
     "AssocGrpCPUMinutesLimit AssocGrpMemMinutes AssocGrpNodeMinutes AssocGrpGRESMinutes "
     "AssocGrpLicenseMinutes AssocGrpBillingMinutes AssocGrpEnergyMinutes AssocGrpBBMinutes "
     "AssocGrpUnknownMinutes"},
    {"minutes-per-job", ASSOCIATION, "job", "MaxTRESMinsPerJob",
     "AssocMaxCpuMinutesPerJobLimit AssocMaxMemMinutesPerJob AssocMaxNodeMinutesPerJob "
     "AssocMaxGRESMinutesPerJob AssocMaxLicenseMinutesPerJob AssocMaxBillingMinutesPerJob "
     "AssocMaxEnergyMinutesPerJob AssocMaxBBMinutesPerJob AssocMaxUnknownMinutesPerJob"},
    {"per-job", ASSOCIATION, "job", "MaxTRESPerJob",
     "AssocMaxCpuPerJobLimit AssocMaxMemPerJob AssocMaxNodePerJobLimit AssocMaxGRESPerJob "
     "AssocMaxLicensePerJob AssocMaxBillingPerJob AssocMaxEnergyPerJob AssocMaxBBPerJob "
     "AssocMaxUnknownPerJob"},
    {"per-node", ASSOCIATION, "job", "MaxTRESPerNode",
     "AssocMaxCpuPerNode AssocMaxMemPerNode - AssocMaxGRESPerNode - AssocMaxBillingPerNode "
     "AssocMaxEnergyPerNode AssocMaxBBPerNode AssocMaxUnknownPerNode"},
    {"run-minutes", ASSOCIATION, "group", "GrpTRESRunMins",
     "AssocGrpCPURunMinutesLimit AssocGrpMemRunMinutes AssocGrpNodeRunMinutes AssocGrpGRESRunMinutes "
     "AssocGrpLicenseRunMinutes AssocGrpBillingRunMinutes AssocGrpEnergyRunMinutes AssocGrpBBRunMinutes "
     "AssocGrpUnknownRunMinutes"},
    {"at-once", QOS, "account", "MaxTRESPerAccount",
     "MaxCpuPerAccount MaxMemoryPerAccount MaxNodePerAccount MaxGRESPerAccount MaxLicensePerAccount "
     "MaxBillingPerAccount MaxEnergyPerAccount MaxBBPerAccount MaxUnknownPerAccount"},
    {"at-once", QOS, "group", "GrpTRES",
     "QOSGrpCpuLimit QOSGrpMemLimit QOSGrpNodeLimit QOSGrpGRES QOSGrpLicense QOSGrpBilling QOSGrpEnergy "
     "QOSGrpBB QOSGrpUnknown"},
    {"at-once", QOS, "user", "MaxTRESPerUser",
     "QOSMaxCpuPerUserLimit QOSMaxMemoryPerUser QOSMaxNodePerUserLimit QOSMaxGRESPerUser "
     "QOSMaxLicensePerUser QOSMaxBillingPerUser QOSMaxEnergyPerUser QOSMaxBBPerUser QOSMaxUnknownPerUser"},
    {"budget", QOS, "group", "GrpTRESMins",
     "QOSGrpCPUMinutesLimit QOSGrpMemoryMinutes QOSGrpNodeMinutes QOSGrpGRESMinutes QOSGrpLicenseMinutes "
     "QOSGrpBillingMinutes QOSGrpEnergyMinutes QOSGrpBBMinutes QOSGrpUnknownMinutes"},
    {"minimum", QOS, "job", "MinTRESPerJob",
     "QOSMinCpuNotSatisfied QOSMinMemory QOSMinNode QOSMinGRES QOSMinLicense QOSMinBilling QOSMinEnergy "
     "QOSMinBB QOSMinUnknown"},
    {"minutes-per-job", QOS, "job", "MaxTRESMinsPerJob",
     "QOSMaxCpuMinutesPerJobLimit QOSMaxMemoryMinutesPerJob QOSMaxNodeMinutesPerJob "
     "QOSMaxGRESMinutesPerJob QOSMaxLicenseMinutesPerJob QOSMaxBillingMinutesPerJob "
     "QOSMaxEnergyMinutesPerJob - QOSMaxUnknownMinutesPerJob"},
    {"per-job", QOS, "job", "MaxTRESPerJob",
     "QOSMaxCpuPerJobLimit QOSMaxMemoryPerJob QOSMaxNodePerJobLimit QOSMaxGRESPerJob QOSMaxLicensePerJob "
     "QOSMaxBillingPerJob QOSMaxEnergyPerJob QOSMaxBBPerJob QOSMaxUnknownPerJob"},
    {"per-node", QOS, "job", "MaxTRESPerNode",
     "QOSMaxCpuPerNode QOSMaxMemoryPerNode - QOSMaxGRESPerNode - QOSMaxBillingPerNode "
     "QOSMaxEnergyPerNode QOSMaxBBPerNode QOSMaxUnknownPerNode"},
    {"run-minutes", QOS, "account", "MaxTRESRunMinsPerAccount",
     "MaxCpuRunMinsPerAccount MaxMemoryRunMinsPerAccount MaxNodeRunMinsPerAccount "
     "MaxGRESRunMinsPerAccount MaxLicenseRunMinsPerAccount MaxBillingRunMinsPerAccount "
     "MaxEnergyRunMinsPerAccount MaxBBRunMinsPerAccount MaxUnknownRunMinsPerAccount"},
    {"run-minutes", QOS, "group", "GrpTRESRunMins",
     "QOSGrpCPURunMinutesLimit QOSGrpMemoryRunMinutes QOSGrpNodeRunMinutes QOSGrpGRESRunMinutes "
     "QOSGrpLicenseRunMinutes QOSGrpBillingRunMinutes QOSGrpEnergyRunMinutes QOSGrpBBRunMinutes "
     "QOSGrpUnknownRunMinutes"},
    {"run-minutes", QOS, "user", "MaxTRESRunMinsPerUser",
     "MaxCpuRunMinsPerUser MaxMemoryRunMinsPerUser MaxNodeRunMinsPerUser MaxGRESRunMinsPerUser "
     "MaxLicenseRunMinsPerUser MaxBillingRunMinsPerUser MaxEnergyRunMinsPerUser MaxBBRunMinsPerUser "
     "MaxUnknownRunMinsPerUser"},
    {"jobs", ASSOCIATION, "group", "GrpJobs", "AssocGrpJobsLimit"},
    {"jobs", ASSOCIATION, "user", "MaxJobs", "AssocMaxJobsLimit"},
    {"submitted-jobs", ASSOCIATION, "group", "GrpSubmitJobs", "AssocGrpSubmitJobsLimit"},
    {"submitted-jobs", ASSOCIATION, "user", "MaxSubmitJobs", "AssocMaxSubmitJobLimit"},
    {"wall", ASSOCIATION, "job", "MaxWall", "AssocMaxWallDurationPerJobLimit"},
    {"wall-budget", ASSOCIATION, "group", "GrpWall", "AssocGrpWallLimit"},
    {"jobs", QOS, "account", "MaxJobsPerAccount", "MaxJobsPerAccount"},
    {"jobs", QOS, "group", "GrpJobs", "QOSGrpJobsLimit"},
    {"jobs", QOS, "user", "MaxJobsPerUser", "QOSMaxJobsPerUserLimit"},
    {"submitted-jobs", QOS, "account", "MaxSubmitJobsPerAccount", "MaxSubmitJobsPerAccount"},
    {"submitted-jobs", QOS, "group", "GrpSubmitJobs", "QOSGrpSubmitJobsLimit"},
    {"submitted-jobs", QOS, "user", "MaxSubmitJobsPerUser", "QOSMaxSubmitJobPerUserLimit"},
    {"wall", QOS, "job", "MaxWall", "QOSMaxWallDurationPerJobLimit"},
    {"wall-budget", QOS, "group", "GrpWall", "QOSGrpWallLimit"},
};

/* A template may break its lines anywhere, so they are joined here. */
static json_t *
paragraph(char *text)
{
    return json_string(text == NULL ? "" : g_strstrip(g_strdelimit(text, "\n", ' ')));
}

static json_t *
render(const QbotTemplates *templates, const char *name, json_t *values, const char *reason)
{
    json_object_set_new(values, "reason", json_string(reason));
    g_autofree char *text = qbot_templates_render(templates, name, values);
    g_auto(GStrv) parts = g_strsplit(text, "\n\n", 2);
    char *advice = parts[0] == NULL ? NULL : parts[1];

    return json_pack("{ss so so}", "reason", reason, "text", paragraph(parts[0]), "advice",
                     paragraph(advice));
}

static json_t *
explain_plain(const QbotTemplates *templates, const char *reason, const char *template_suffix)
{
    g_autofree char *name = g_strconcat("reasons/", reason, template_suffix, NULL);
    g_autoptr(json_t) values = json_object();

    return render(templates, name, values, reason);
}

/* Returns NULL unless the word is one of this limit's reasons. */
static json_t *
explain_limit(const QbotTemplates *templates, const Limit *limit, const char *word)
{
    g_auto(GStrv) reasons = g_strsplit(limit->reasons, " ", -1);

    for (gsize i = 0; i < G_N_ELEMENTS(RESOURCES) && reasons[i] != NULL; i++) {
        if (g_ascii_strcasecmp(reasons[i], word) != 0)
            continue;

        g_autofree char *name = g_strconcat("reasons/limits/", limit->kind, NULL);
        g_autoptr(json_t) values = json_pack("{ss sb sb}", "setting", limit->setting, "qos",
                                             limit->holder == QOS, limit->scope, TRUE);

        if (reasons[1] != NULL) {
            json_object_set_new(values, RESOURCES[i].name, json_true());
            json_object_set_new(values, "uncounted", json_boolean(RESOURCES[i].uncounted));
        }
        return render(templates, name, values, reasons[i]);
    }
    return NULL;
}

json_t *
qbot_reason_explain(const QbotTemplates *templates, const char *reason)
{
    /* squeue puts a reason in parentheses, and scontrol writes its spaces as underscores. */
    g_autofree char *text = g_strstrip(g_strdelimit(g_strdup(reason), "()_", ' '));

    for (gsize i = 0; i < G_N_ELEMENTS(SENTENCES); i++)
        if (g_ascii_strncasecmp(text, SENTENCES[i].start, strlen(SENTENCES[i].start)) == 0)
            return explain_plain(templates, SENTENCES[i].reason, SENTENCES[i].template_suffix);

    text[strcspn(text, ",:")] = '\0';
    if (!g_ascii_isalpha(*g_strchomp(text)))
        return NULL;

    for (gsize i = 0; i < G_N_ELEMENTS(PLAIN); i++)
        if (g_ascii_strcasecmp(text, PLAIN[i]) == 0)
            return explain_plain(templates, PLAIN[i], "");

    json_t *answer = NULL;
    for (gsize i = 0; i < G_N_ELEMENTS(LIMITS) && answer == NULL; i++)
        answer = explain_limit(templates, &LIMITS[i], text);
    return answer;
}

char *
qbot_reason_advice_within_why(const char *advice)
{
    g_autoptr(GRegex) sentence = g_regex_new("[^.]*`qbot\\s+why\\s+JOB`[^.]*\\.", 0, 0, NULL);

    return g_strstrip(g_regex_replace_literal(sentence, advice, -1, 0, "", 0, NULL));
}

static int
compare_names(const void *a, const void *b)
{
    return g_ascii_strcasecmp(*(const char *const *)a, *(const char *const *)b);
}

GStrv
qbot_reason_list(void)
{
    GPtrArray *list = g_ptr_array_new();

    for (gsize i = 0; i < G_N_ELEMENTS(PLAIN); i++)
        g_ptr_array_add(list, g_strdup(PLAIN[i]));
    for (gsize i = 0; i < G_N_ELEMENTS(LIMITS); i++) {
        g_auto(GStrv) reasons = g_strsplit(LIMITS[i].reasons, " ", -1);

        for (char **reason = reasons; *reason != NULL; reason++)
            if (!g_str_equal(*reason, "-"))
                g_ptr_array_add(list, g_strdup(*reason));
    }
    g_ptr_array_sort(list, compare_names);
    g_ptr_array_add(list, NULL);
    return (GStrv)g_ptr_array_free(list, FALSE);
}
