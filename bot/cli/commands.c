#include "bot/cli/commands.h"

#include "bot/base/suggest.h"
#include "bot/base/text.h"
#include "bot/store/settings.h"
#include "notifiers/notifier.h"

/* fill_in() replaces the words in braces. */
static const QbotCommandInfo commands[] = {
    {"check", qbot_cli_check, FALSE, "Say whether a job would run, without submitting it",
     "It takes what sbatch takes. The exit status is 3 if sbatch would refuse the job\n"
     "or it would never start.\n"
     "\n"
     "Examples:\n"
     "  qbot check job.sh\n"
     "  qbot check -p gpu --time=2:00:00 job.sh input.dat\n"
     "  qbot check job.sh && sbatch job.sh\n"},
    {"why", qbot_cli_why, FALSE, "Explain why a job has not started, or how it ended, and what to do",
     "Examples:\n"
     "  qbot why                      all of my pending jobs\n"
     "  qbot why 4701                 one job\n"
     "  qbot why QOSMaxGRESPerUser    one of the reasons that squeue shows\n"},
    {"fix", qbot_cli_fix, FALSE, "Show the fixes for a job, and run the one that I choose",
     "Examples:\n"
     "  qbot fix 4701                   show the fixes, and ask\n"
     "  qbot fix 4701 --pick 1 --yes    run the first without asking\n"},
    {"watch", qbot_cli_watch, FALSE, "Tell me when a job of mine starts, and when it ends",
     "An array is one job, and its last message names the tasks that failed. To hear\n"
     "of every job that fails, run \"qbot set failures on\".\n"},
    {"unwatch", qbot_cli_unwatch, FALSE, "Stop watching a job", "\"qbot unwatch all\" ends every watch.\n"},
    {"subscribe", qbot_cli_subscribe, FALSE, "Tell me when a job of mine is stuck",
     "Messages can come by {channels}.\n\nExamples:\n{channel examples}"},
    {"confirm", qbot_cli_confirm, FALSE, "Confirm an address with the code that was sent to it", NULL},
    {"unsubscribe", qbot_cli_unsubscribe, FALSE, "Stop my messages, on one channel or on all",
     "What is still waiting to be sent is dropped. My settings are kept.\n"},
    {"set", qbot_cli_set, FALSE, "Choose when and how often I am told",
     "Settings:\n{settings}\n"
     "The value \"default\" hands a setting back to the site.\n"},
    {"mute", qbot_cli_mute, FALSE, "Say no more about a job, or about any job",
     "Examples:\n"
     "  qbot mute 4701           this job, with all of its array tasks\n"
     "  qbot mute 4701 --all     and my other jobs that have the same problem\n"
     "  qbot mute all --for 3d   every job, for three days\n"},
    {"unmute", qbot_cli_unmute, FALSE, "Undo a mute", "\"qbot unmute all\" undoes every mute.\n"},
    {"status", qbot_cli_status, FALSE, "Show my channels, my settings and my latest messages", NULL},
    {"revoke", qbot_cli_revoke, FALSE, "End the links to my web page",
     "Whoever has the link in one of your messages can see your jobs and change your\n"
     "settings. Use this if you have passed one on. \"qbot status\" prints a new link.\n"},
    {"test", qbot_cli_test, FALSE, "Send me a test message, and say what each service answered", NULL},
    {"run", qbot_cli_run, TRUE, "Run the daemon, in the foreground",
     "SIGHUP reloads the configuration and templates, and SIGTERM stops it. A dry run\n"
     "stores and sends nothing, so it is safe beside a running daemon.\n"},
    {"broadcast", qbot_cli_broadcast, TRUE, "Send an announcement to the cluster's users",
     "It works while Slurm is down, from the audience as last known.\n\n"
     "  qbot broadcast --subject Outage 'Storage is back by noon'\n"
     "  qbot broadcast --subject 'New GPUs' --to partition:gpu --at 09:00 - <news.txt\n"
     "  qbot broadcast --subject Reboot --to 'node:c[1-4]' --to user:ana 'At noon'\n"
     "  qbot broadcast list\n"
     "  qbot broadcast cancel 3\n"},
    {"pause", qbot_cli_pause, TRUE, "Hold back alerts during an incident",
     "Broadcasts, maintenance notices and digests still go. What clears meanwhile\n"
     "is never sent.\n"
     "\n"
     "Examples:\n"
     "  qbot pause --for 4h                    the whole cluster\n"
     "  qbot pause --partition gpu --for 2d    the jobs that wait in gpu\n"},
    {"resume", qbot_cli_resume, TRUE, "End a pause", "Without --partition, it ends every pause.\n"},
    {"report", qbot_cli_report, TRUE, "Show what is stuck across the cluster",
     "The tables count every pending job but those that wait as they asked to, and\n"
     "each task of an array. CPUS and GPUS are what those jobs ask for. To have the\n"
     "report mailed daily or weekly, set [report] to and schedule.\n"
     "\n"
     "With --since it looks back. TOLD counts the owners whom an alert reached, MENDED\n"
     "the jobs put right after that, and WITHIN is how soon half of those were.\n"},
    {"history", qbot_cli_history, TRUE, "Fill and score the history that forecasts are learnt from",
     "  qbot history import               the last 90 days, from slurmdbd\n"
     "  qbot history score --since 7d     how the forecasts have fared here\n"
     "  qbot history replay jobs.txt      what each job of an export would have been\n"
     "                                    told; anyone may, and it needs no daemon\n"
     "\n"
     "Make an export, which import also takes, with:\n"
     "  sacct -aXP -S now-90days \\\n"
     "    -o JobID,User,Partition,Eligible,Start,End,Timelimit,ReqCPUS,State\n"},
    {"doctor", qbot_cli_doctor, TRUE, "Check the configuration, Slurm, the store and each channel",
     "It sends nothing to anyone. Where the daemon is running, the daemon makes the\n"
     "checks, since what its user can see and read is what counts.\n"},
    {"outbox", qbot_cli_outbox, TRUE, "Show, retry or drop messages that wait or failed",
     "retry also ends the rest of a channel, and of an address that was refused. An\n"
     "alert is first checked against the queue, and dropped if it no longer holds.\n"},
    {"preview", qbot_cli_preview, TRUE, "Show a sample message, made with the site's templates",
     "CAUSE is a name from `qbot why --json`; an unknown one gets the list. `notice`\n"
     "shows a maintenance notice, `digest` a digest, `started` and `ended` the news\n"
     "of a watched job, and `cleared` what an alert is edited to. For other channels\n"
     "it prints the JSON that would be sent. Nothing is sent.\n\n"
     "  qbot preview partition-time-limit\n"
     "  qbot preview held-by-owner --html >mail.html\n"
     "  qbot preview notice --channel slack\n"},
};

const QbotCommandInfo *
qbot_commands_find(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(commands) + 1] = {NULL};

    for (gsize i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_ascii_strcasecmp(name, commands[i].name) == 0)
            return &commands[i];
        names[i] = commands[i].name;
    }

    g_autofree char *shown = qbot_text_line(name, 40);
    const char *meant = qbot_suggest(name, names);

    if (g_ascii_isdigit(name[0]))
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_USAGE,
                    "there is no command \"%s\". Did you mean \"qbot why %s\"?", shown, shown);
    else if (meant != NULL)
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_USAGE,
                    "there is no command \"%s\". Did you mean \"qbot %s\"?", shown, meant);
    else
        g_set_error(error, QBOT_ERROR, QBOT_ERROR_USAGE,
                    "there is no command \"%s\". \"qbot help\" lists them.", shown);
    return NULL;
}

/* The help on channels and settings comes from their own tables, so that a new one needs no change here. */
static void
fill_in(GString *text)
{
    g_autofree char *channels = qbot_notifiers_list("{title}");
    g_autoptr(GString) examples = g_string_new(NULL);
    g_autoptr(GString) settings = g_string_new(NULL);

    QBOT_EACH_NOTIFIER (notifier)
        g_string_append(examples, notifier->examples);
    for (const QbotSetting *setting = qbot_settings; setting->name != NULL; setting++) {
        g_autofree char *example = g_strjoin(" ", setting->name, setting->example, NULL);

        g_string_append_printf(settings, "  %-25s  %s\n", example, setting->help);
    }
    g_string_replace(text, "{channels}", channels, 0);
    g_string_replace(text, "{channel examples}", examples->str, 0);
    g_string_replace(text, "{settings}", settings->str, 0);
}

static void
append_summaries(GString *text, gboolean for_staff)
{
    for (gsize i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (commands[i].for_staff == for_staff)
            g_string_append_printf(text, "  %-13s%s\n", commands[i].name, commands[i].summary);
    }
}

void
qbot_commands_print_overview(FILE *stream)
{
    g_autoptr(GString) text =
        g_string_new("Usage: qbot [-c FILE] [-M CLUSTER] COMMAND\n\n"
                     "qbot tells you why a Slurm job is stuck, and gives you a command that fixes it.\n\n"
                     "For anyone:\n");

    append_summaries(text, FALSE);
    g_string_append(text, "\nFor staff:\n");
    append_summaries(text, TRUE);
    g_string_append(text, "\nOptions:\n"
                          "  -c, --config FILE   Read FILE, not $QBOT_CONF or " QBOT_CONFIG_DEFAULT_PATH "\n"
                          "  -M, --cluster NAME  Ask about that cluster, as Slurm's commands do\n"
                          "  -h, --help          Show this help; \"qbot help COMMAND\" tells more\n"
                          "  -V, --version       Show the version\n\n"
                          "New here? Try \"qbot why\", then \"qbot subscribe email\".\n");
    fill_in(text);
    fputs(text->str, stream);
}

static void
print_option(const GOptionEntry *option)
{
    g_autoptr(GString) name = g_string_new(NULL);
    g_autofree char *description = qbot_text_wrap(option->description ? option->description : "", 24, 80);

    if (option->short_name != 0)
        g_string_append_printf(name, "-%c, ", option->short_name);
    g_string_append_printf(name, "--%s", option->long_name);
    if (option->arg_description != NULL)
        g_string_append_printf(name, " %s", option->arg_description);
    printf("  %-20s  %s\n", name->str, g_strchug(description));
}

void
qbot_commands_print_help(const QbotCommandInfo *command, const char *usage, const GOptionEntry *options)
{
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_printf(text, "Usage: qbot %s%s%s\n\n%s.\n", command->name, *usage != '\0' ? " " : "", usage,
                    command->summary);
    if (command->details != NULL)
        g_string_append_printf(text, "\n%s", command->details);
    fill_in(text);
    printf("%s\nOptions:\n", text->str);
    for (; options != NULL && options->long_name != NULL; options++) {
        if (!(options->flags & G_OPTION_FLAG_HIDDEN))
            print_option(options);
    }
    if (command->run != qbot_cli_check)
        print_option(&(GOptionEntry){"config", 'c', .description = "Read this configuration file",
                                     .arg_description = "FILE"});
    print_option(&(GOptionEntry){"help", 'h', .description = "Show this help"});
}
