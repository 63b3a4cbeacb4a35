/* The benchmark's helper.
 *   probe load                    load the queue once and do nothing with it: the floor for any watcher
 *   probe submit QUEUE FROM TO ID as root, submit jobs FROM to TO - 1 after job ID; print the last id
 *   probe change FIRST COUNT N    as root, give the Nth of each ten of these jobs another time limit
 *   probe measure COMMAND...      run the command; print its CPU seconds and peak kB
 * A child of Python would start with Python's peak memory as its own, hence the last. */
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)
#define JOB_ID(message) ((message).step_id.job_id)
#else
#define JOB_ID(message) ((message).job_id)
#endif

enum {
    FIRST_UID = 70000,
    USERS = 2000,
    CHAIN_DEPTH = 50000,
    TOO_LONG = 3 * 24 * 60
};

typedef struct {
    job_desc_msg_t job;
    char name[32], dependency[32], account[32];
} Request;

/* Each user has runs of ten jobs. One in twenty is too long, one in twenty held, one in five dependent. */
static bool
shape_varied(job_desc_msg_t *job, unsigned n)
{
    job->user_id = job->group_id = FIRST_UID + n / 10 % USERS;
    job->num_tasks = job->min_cpus = 1 + n % 13;
    job->time_limit = n % 20 == 0 ? TOO_LONG : 10 + n % 997;
    job->priority = n % 20 == 1 ? 0 : NO_VAL;
    return n % 10 >= 8;
}

/* Whether the job depends on the one before it. */
static bool
shape(Request *request, const char *queue, unsigned n)
{
    job_desc_msg_t *job = &request->job;
    bool depends = shape_varied(job, n);

    if (strcmp(queue, "chain") == 0 && n < CHAIN_DEPTH) { /* only its first job is too long */
        job->user_id = job->group_id = FIRST_UID;
        job->time_limit = n == 0 ? TOO_LONG : 10;
        job->priority = NO_VAL;
        return n > 0;
    }
    if (strcmp(queue, "different") == 0) {
        (void)snprintf(request->name, sizeof request->name, "run-%u", n);
        job->name = request->name;
        job->pn_min_memory = 100 + n % 59999;
        job->time_limit = 10 + n % 3001;
    } else if (strcmp(queue, "nodes") == 0) {
        static char *const FEATURES[] = {NULL, "kind0", "kind1|kind2", "kind3&ib", "ib"};

        job->partition = "wide";
        job->features = FEATURES[n / 3 % 5];
        job->min_nodes = 1 + n % 7;
        job->num_tasks = job->min_cpus = job->min_nodes * job->num_tasks;
    } else if (strcmp(queue, "associations") == 0) {
        (void)snprintf(request->account, sizeof request->account, "project%u",
                       n / 10 % USERS / 20 * 5 + n % 5);
        job->account = request->account;
    }
    return depends;
}

static int
submit(const char *queue, unsigned from, unsigned to, uint32_t previous)
{
    char *environment[] = {"A=1", NULL};

    for (unsigned n = from; n < to; n++) {
        Request request;
        submit_response_msg_t *reply = NULL;

        slurm_init_job_desc_msg(&request.job);
        request.job.name = "sweep";
        request.job.script = "#!/bin/sh\ntrue\n";
        request.job.environment = environment;
        request.job.env_size = 1;
        request.job.work_dir = "/";
        if (shape(&request, queue, n)) {
            (void)snprintf(request.dependency, sizeof request.dependency, "afterok:%u", previous);
            request.job.dependency = request.dependency;
        }
        if (slurm_submit_batch_job(&request.job, &reply) != 0) {
            slurm_perror("submit");
            return 1;
        }
        previous = JOB_ID(*reply);
        slurm_free_submit_response_response_msg(reply);
    }
    printf("%u\n", previous);
    return 0;
}

/* Some of the jobs become too long by this, and some cease to be. */
static int
change(unsigned first, unsigned count, unsigned offset)
{
    for (unsigned n = offset % 10; n < count; n += 10) {
        job_desc_msg_t job;

        slurm_init_job_desc_msg(&job);
        JOB_ID(job) = first + n;
        job.time_limit = n / 10 % 21 == 0 ? TOO_LONG + offset : 11 + (n + offset) % 991;
        if (slurm_update_job(&job) != 0) {
            slurm_perror("update");
            return 1;
        }
    }
    return 0;
}

static double
seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static int
measure(char **command)
{
    pid_t child = fork();
    struct rusage usage;
    int status = 0;

    if (child == 0) {
        execvp(command[0], command);
        _exit(127);
    }
    if (child < 0 || wait4(child, &status, 0, &usage) < 0)
        return 1;
    printf("%f %ld\n", seconds(usage.ru_utime) + seconds(usage.ru_stime), usage.ru_maxrss);
    return status != 0;
}

static unsigned
number(const char *text)
{
    return (unsigned)strtoul(text, NULL, 10);
}

int
main(int argc, char **argv)
{
    job_info_msg_t *jobs = NULL;

    if (argc > 2 && strcmp(argv[1], "measure") == 0)
        return measure(argv + 2);
    slurm_init(NULL);
    if (argc == 6 && strcmp(argv[1], "submit") == 0)
        return submit(argv[2], number(argv[3]), number(argv[4]), number(argv[5]));
    if (argc == 5 && strcmp(argv[1], "change") == 0)
        return change(number(argv[2]), number(argv[3]), number(argv[4]));
    if (argc == 2 && strcmp(argv[1], "load") == 0)
        return slurm_load_jobs(0, &jobs, SHOW_ALL) != 0;
    return 2;
}
