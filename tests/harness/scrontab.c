/* `scrontab MINUTES` gives the caller a scrontab of one job, with this time limit, for 03:00 on 1 January.
 * Debian 12 does not package Slurm's own scrontab, so this makes the same request of slurmctld. */
#include <slurm/slurm.h>
#include <stdlib.h>
#include <unistd.h>

/* libslurm exports these, but no public header declares them. */
void *slurm_bit_alloc(int64_t size);
void slurm_bit_nset(void *bits, int64_t first, int64_t last);

typedef struct {
    uint32_t flags;
    void *minute, *hour, *day_of_month, *month, *day_of_week;
    const char *spec, *command;
    uint32_t first_line, last_line;
} Schedule;

enum {
    ANY_DAY_OF_WEEK = 1 << 5
};

static void *
bits(int64_t size, int64_t first, int64_t last)
{
    void *set = slurm_bit_alloc(size);

    slurm_bit_nset(set, first, last);
    return set;
}

int
main(int argc, char **argv)
{
    char *environment[] = {"A=1", NULL};
    job_desc_msg_t job;

    if (argc != 2)
        return 2;
    slurm_init(NULL);
    Schedule schedule = {ANY_DAY_OF_WEEK,
                         bits(61, 0, 0),
                         bits(25, 3, 3),
                         bits(32, 1, 1),
                         bits(13, 1, 1),
                         bits(8, 0, 6),
                         "0 3 1 1 *",
                         "true",
                         1,
                         1};

    slurm_init_job_desc_msg(&job);
    job.name = "nightly";
    job.script = "#!/bin/sh\ntrue\n";
    job.environment = environment;
    job.env_size = 1;
    job.work_dir = "/";
    job.user_id = getuid();
    job.group_id = getgid();
    job.time_limit = (uint32_t)strtoul(argv[1], NULL, 10);
    job.crontab_entry = &schedule;

    struct xlist *jobs = slurm_list_create(NULL);
    slurm_list_append(jobs, &job);
    const crontab_update_response_msg_t *reply =
        slurm_update_crontab(getuid(), getgid(), "0 3 1 1 * true\n", jobs);
    return reply == NULL || reply->return_code != 0;
}
