#include <stdio.h>

#include "test/sim/sim.h"

static const char usage[] =
    "usage: sim FIRST LAST          run these seeds\n"
    "       sim SEED                tell the story of one\n"
    "       sim --catch FIRST LAST  succeed only if one of them finds a violation\n"
    "       sim --cost              time the scheduler with 10 to 1,000 mappers\n";

static int tell(uint64_t seed)
{
    struct plan plan = plan_from_seed(seed);
    plan.narrated = true;
    printf("%u mappers, %u reducers, %u more hosts, %u %s tasks, %u attempts, time-out %" PRId64
           " ms\n",
           plan.mappers, plan.reducers, plan.hosts, plan.tasks,
           plan.ordered ? "ordered" : "combined", plan.attempts, plan.timeout_ms);
    struct sim *sim = sim_create(&plan);
    const char *violation = job_judge(sim);
    printf("%s%s\n", buffer_text(&sim->story), violation ? violation : "all is well");
    int status = violation != NULL;
    sim_destroy(sim);
    return status;
}

/* Stops at the first violation. */
static bool explore(uint64_t first, uint64_t last)
{
    uint64_t faults = 0, errors = 0, restarts = 0, backups = 0;
    bool sound = true;
    for (uint64_t seed = first; sound && seed <= last; seed++) {
        struct plan plan = plan_from_seed(seed);
        struct sim *sim = sim_create(&plan);
        sound = !job_judge(sim);
        if (!sound)
            printf("seed %" PRIu64 ": %s\n", seed, sim->violation);
        faults += sim->faults;
        errors += scheduler_failure(sim->scheduler) != NULL;
        restarts += scheduler_generation(sim->scheduler) - 1;
        backups += sim->backups;
        sim_destroy(sim);
    }
    if (sound)
        printf("seeds %" PRIu64 " to %" PRIu64 ": %" PRIu64 " faults, %" PRIu64
               " new generations, %" PRIu64 " backups, %" PRIu64 " jobs ended in a due error\n",
               first, last, faults, restarts, backups, errors);
    return sound;
}

/* The mappers stay as busy whatever their number. Time in the simulated network is included. */
static bool print_cost(uint32_t mappers, bool ordered, bool trickling, bool spread)
{
    struct plan plan = {
        .mappers = spread ? 2 : mappers,
        .hosts = spread ? mappers / 2 - 1 : 0,
        .host_mappers = 2,
        .reducers = 4,
        .tasks = 100000,
        .attempts = 4,
        .timeout_ms = 10000,
        .task_ms = 45,
        .jitter_ms = 10,
        .input_batch = trickling ? mappers / 10 : 0,
        .input_interval_ms = 10,
        .ordered = ordered,
        .timed = true,
    };
    struct sim *sim = sim_create(&plan);
    while (sim_step(sim) && !sim->executions[ROLE_REDUCER][0])
        continue;
    printf("%10.2f", (double)sim->scheduler_ns / 1000 / plan.tasks);
    bool sound = !job_judge(sim);
    sim_destroy(sim);
    return sound;
}

static bool print_costs(void)
{
    bool sound = true;
    printf("microseconds of scheduling for each task, with 4 reducers\n"
           "   mappers  combined   ordered   trickle     hosts\n");
    for (uint32_t mappers = 10; mappers <= 1000; mappers *= 10) {
        printf("%10u", mappers);
        sound &= print_cost(mappers, false, false, false);
        sound &= print_cost(mappers, true, false, false);
        sound &= print_cost(mappers, false, true, false);
        sound &= print_cost(mappers, false, true, true);
        printf("\n");
    }
    return sound;
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--cost") == 0)
        return !print_costs();
    if (argc == 4 && strcmp(argv[1], "--catch") == 0)
        return explore(strtoull(argv[2], NULL, 10), strtoull(argv[3], NULL, 10));
    if (argc == 3 && *argv[1] != '-')
        return !explore(strtoull(argv[1], NULL, 10), strtoull(argv[2], NULL, 10));
    if (argc == 2 && *argv[1] != '-')
        return tell(strtoull(argv[1], NULL, 10));
    fputs(usage, stderr);
    return 2;
}
