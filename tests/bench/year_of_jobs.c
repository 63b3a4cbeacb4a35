/* Prints an export of sacct for a made-up year of a large centre, to time `qbot history replay` on.
 * docs/measurements.md has the commands. Each partition serves its jobs in order, and is nearly full. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    JOBS = 5000000,
    USERS = 3000,
    PARTITIONS = 8,
    SLOTS = 200, /* how many jobs a partition runs at once */
    LONGEST_BURST = 10000,
    FIRST_SECOND = 1767225600,
    YEAR = 365 * 86400,
};

static void
print_time(double time)
{
    time_t whole = (time_t)time;
    struct tm clock;
    char text[32];

    strftime(text, sizeof text, "%FT%T|", gmtime_r(&whole, &clock));
    fputs(text, stdout);
}

static void
print_job(int id, int user, double eligible, double *free_at)
{
    double mean_run = 0.9 * PARTITIONS * SLOTS * YEAR / JOBS;
    double run = -log(1 - drand48()) * mean_run * (0.5 + (user / PARTITIONS % 3) * 0.5);
    int slot = 0;

    for (int i = 1; i < SLOTS; i++)
        slot = free_at[i] < free_at[slot] ? i : slot;

    double start = fmax(eligible, free_at[slot]);

    free_at[slot] = start + run;
    printf("%d|u%d|a%d|p%d|", id, user, user / 10, user % PARTITIONS);
    print_time(eligible);
    print_time(start);
    print_time(start + run);
    printf("%d-00:00:00|%d|COMPLETED\n", 1 + (int)(run / 86400) + user % 3, 1 << (user + id / 50000) % 9);
}

int
main(void)
{
    static double free_at[PARTITIONS][SLOTS];
    double now = FIRST_SECOND;
    const double mean_burst = 1 + log(LONGEST_BURST);

    puts("JobID|User|Account|Partition|Eligible|Start|End|Timelimit|ReqCPUS|State");
    for (int id = 1; id <= JOBS;) {
        int user = (int)(drand48() * USERS), burst = (int)fmin(1 / (1 - drand48()), LONGEST_BURST);

        now += -log(1 - drand48()) * (mean_burst - 0.42) * YEAR / JOBS;
        for (; burst > 0 && id <= JOBS; burst--)
            print_job(id++, user, now, free_at[user % PARTITIONS]);
    }
    return 0;
}
