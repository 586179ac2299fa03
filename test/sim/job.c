/* A job whose map is not deterministic: each execution of a task writes its own number under keys
 * of its own. The result is right only if every reducer has the same one execution of each task. */
#include "test/sim/sim.h"

enum { KEYS = 6 };

#define COUNTER_MARKS "marks"

typedef ARRAY(struct record) record_list;

static bool has_key(struct record record, uint32_t key)
{
    uint64_t state = record.execution;
    return key == record.task % KEYS || (random_next(&state) >> key & 1);
}

uint32_t job_site_of(const struct sim *sim, uint32_t task)
{
    uint32_t place = task % (sim->plan.hosts + 1);
    return place == 0 ? SITE_COORDINATOR : SITE_FIRST_HOST + place - 1;
}

static void write_record(struct process *process, uint32_t key, struct record record)
{
    struct error error;
    char padded[1 + sizeof record + PADDING_BYTES] = {(char)key};
    memcpy(padded + 1, &record, sizeof record);
    run_write(&process->writer, (struct bytes){padded, 1},
              (struct bytes){padded + 1, sizeof record}, &error);
}

void job_map(struct process *mapper)
{
    struct sim *sim = mapper->sim;
    struct record record = {(uint32_t)mapper->step.order.task, ++sim->executed};
    uint32_t site = job_site_of(sim, record.task);
    if (site != SITE_COORDINATOR && site != mapper->member.hello.site)
        sim_violate(sim, "task %u ran on a host that lacks its file", record.task);
    ARRAY_PUSH(mapper->table, record);
    counters_add(&mapper->counters, ENGINE_GROUP, COUNTER_INPUT_RECORDS, 1);
    counters_add(&mapper->counters, "user", COUNTER_MARKS, record.execution);
}

void job_flush(struct process *mapper)
{
    struct error error;
    uint32_t partitions = mapper->sim->plan.partitions;
    partitions = partitions ? partitions : (uint32_t)mapper->routes.count;
    for (uint32_t partition = 0; partition < partitions; partition++) {
        run_begin(&mapper->writer, partition);
        for (uint32_t key = partition; key < KEYS; key += partitions)
            ARRAY_EACH (record, mapper->table)
                if (has_key(*record, key))
                    write_record(mapper, key, *record);
        run_end(&mapper->writer, &error);
    }
    mapper->table.count = 0;
}

/* Sorts the values of the committed runs under their keys, in the order of the merge. */
static void gather(struct sim *sim, struct depot *depot, uint32_t partition,
                   record_list values[KEYS])
{
    size_t count;
    const struct stored_run *runs = depot_runs(depot, partition, &count);
    struct error error;
    struct merge *merge = merge_create(runs, count, SIZE_MAX, "", &sim->watch, &error);
    struct merged_batch batch = {.count = 1};
    while (merge && merge_next(merge, &batch, &error) && batch.count > 0) {
        for (const struct merged_record *at = batch.records; at < batch.records + batch.count;
             at++) {
            struct record record;
            uint8_t key = (uint8_t)at->key.data[0];
            memcpy(&record, at->value.data, sizeof record);
            if (at->key.size == 1 && at->value.size == sizeof record && key < KEYS &&
                record.task < sim->plan.tasks)
                ARRAY_PUSH(values[key], record);
            else
                sim_violate(sim, "a record is garbled");
        }
    }
    if (batch.count > 0)
        sim_violate(sim, "%s", error.text);
    merge_destroy(merge);
}

static int compare_tasks(const void *a, const void *b)
{
    return (int)((const struct record *)a)->task - (int)((const struct record *)b)->task;
}

void job_reduce(struct process *reducer)
{
    struct sim *sim = reducer->sim;
    struct counters map_totals = {0};
    counters_merge(&map_totals, reducer->step.order.body);
    if (counters_get(&map_totals, ENGINE_GROUP, COUNTER_INPUT_RECORDS) != sim->plan.tasks)
        sim_violate(sim, "a reducer was told wrong totals");
    counters_finish(&map_totals);

    record_list values[KEYS] = {0};
    uint32_t partition = (uint32_t)reducer->step.order.task;
    gather(sim, reducer->depot, partition, values);
    run_begin(&reducer->writer, partition);
    for (uint32_t key = 0; key < KEYS; key++) {
        if (!sim->plan.ordered)
            ARRAY_SORT(values[key], compare_tasks);
        ARRAY_EACH (record, values[key])
            write_record(reducer, key, *record);
        free(values[key].items);
    }
    struct error error;
    run_end(&reducer->writer, &error);
    counters_add(&reducer->counters, "user", "partitions", 1);
}

static void check_result(struct sim *sim)
{
    uint32_t tasks = sim->plan.tasks;
    record_list values[KEYS] = {0}, expected = {0};
    gather(sim, sim->coordinator->depot, ALL_PARTITIONS, values);
    struct record *chosen = allocate(tasks, sizeof *chosen);
    for (uint32_t key = 0; key < KEYS; key++)
        ARRAY_EACH (record, values[key])
            chosen[record->task] = *record;
    int64_t marks = 0;
    for (uint32_t task = 0; task < tasks; task++) {
        marks += chosen[task].execution;
        if (!chosen[task].execution)
            sim_violate(sim, "task %u is missing from the result", task);
    }

    for (uint32_t key = 0; key < KEYS; key++) {
        expected.count = 0;
        for (uint32_t task = 0; task < tasks; task++)
            if (has_key(chosen[task], key))
                ARRAY_PUSH(expected, chosen[task]);
        if (!bytes_equal(
                (struct bytes){(char *)expected.items, expected.count * sizeof *chosen},
                (struct bytes){(char *)values[key].items, values[key].count * sizeof *chosen}))
            sim_violate(sim, "key %u does not hold one execution of each task, in order", key);
        free(values[key].items);
    }
    free(expected.items);
    free(chosen);

    const struct counters *totals = scheduler_totals(sim->scheduler);
    if (counters_get(totals, "user", COUNTER_MARKS) != marks ||
        counters_get(totals, "user", "partitions") != scheduler_partitions(sim->scheduler))
        sim_violate(sim, "the counters are not those of the result");
}

static bool is_doomed(const struct plan *plan)
{
    for (enum role role = 0; role < ROLES; role++)
        if (plan->flawed[role].flaw && plan->flawed[role].times == FOREVER)
            return true;
    return false;
}

/* Whether enough has gone wrong for the job to end in this error. */
static bool may_fail(const struct sim *sim, const struct error *failure)
{
    const struct plan *plan = &sim->plan;
    uint32_t mishaps = sim->faults;
    for (enum role role = 0; role < ROLES; role++)
        mishaps += plan->flawed[role].flaw ? MIN(plan->flawed[role].times, plan->attempts) : 0;
    if (strstr(failure->text, "cannot reach"))
        return sim->firewalled_ms > FIRST_CONTACT_MS / 2;
    if (strstr(failure->text, "the only host") || strstr(failure->text, "lost a host"))
        return sim->host_lost;
    if (strstr(failure->text, "the data is bad"))
        return true;
    bool out_of_attempts = strstr(failure->text, "giving up") || strstr(failure->text, "deliver");
    /* One fault may cost several attempts, as when a cut link takes one worker after another. */
    return out_of_attempts && (mishaps >= plan->attempts || (sim->faults && plan->attempts < 10));
}

const char *job_judge(struct sim *sim)
{
    while (sim_step(sim))
        continue;
    const struct error *failure = scheduler_failure(sim->scheduler);
    sim_tell(sim, "the job ends: %s", failure ? failure->text : "no error");
    if (!scheduler_is_over(sim->scheduler))
        sim_violate(sim, "the job never ends");
    else if (failure && !may_fail(sim, failure))
        sim_violate(sim, "the job fails without cause: %s", failure->text);
    else if (!failure && is_doomed(&sim->plan))
        sim_violate(sim, "the job succeeds, though one of its tasks never can");
    else if (!failure)
        check_result(sim);

    bool calm = !sim->faults && !sim->plan.flawed[0].flaw && !sim->plan.flawed[1].flaw;
    if (calm && sim->executed != sim->plan.tasks)
        sim_violate(sim, "a task ran twice without cause");
    return sim->violation;
}
