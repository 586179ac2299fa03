#include "reducer/reducer.h"

static void store_arrivals(struct worker *worker, struct depot *depot)
{
    enum { FRAMES_BETWEEN_STEPS = 64 };
    struct bytes frame;
    for (int i = 0; i < FRAMES_BETWEEN_STEPS && socket_receive(worker->bulk, &frame); i++) {
        struct receipt receipt;
        struct error error;
        worker->watch.progress++;
        enum arrival arrival = depot_take(depot, frame, &receipt, &error);
        if (arrival == ARRIVAL_FAILED)
            worker_fail_job(worker, &error);
        if (arrival == ARRIVAL_RECEIPT)
            worker_send_receipt(worker, &receipt);
    }
}

static int64_t bytes_in(const struct stored_run *runs, size_t count)
{
    int64_t bytes = 0;
    for (size_t run = 0; run < count; run++)
        bytes += (int64_t)stored_run_bytes(&runs[run]);
    return bytes;
}

static void reduce(struct worker *worker, struct job_context *context, struct depot *depot,
                   const struct step *step)
{
    const struct job_kind *kind = job_kind_of(context->spec);
    struct counters map_totals = {0};
    counters_merge(&map_totals, step->order.body);
    context->partitions = job_partitions(context->spec, worker->reducer_count);
    context->task = step->order.task;
    context->attempt = step->order.attempt;
    context->map_totals = &map_totals;

    size_t count;
    const struct stored_run *runs = depot_runs(depot, (uint32_t)step->order.task, &count);
    counters_add(context->counters, ENGINE_GROUP, COUNTER_MERGED_BYTES, bytes_in(runs, count));
    struct error error;
    if (kind->reduce(context, runs, count, &error))
        worker_seal(worker);
    else
        worker_fail(worker, &error);
    context->map_totals = NULL;
    counters_finish(&map_totals);
}

void reducer_serve(struct worker *worker, struct job_context *context)
{
    /* Half keeps runs off the disk; half is for merging them. */
    context->memory /= 2;
    struct depot *depot = depot_create(worker->job, context->memory, worker->folder);
    for (;;) {
        struct step step;
        if (!worker_next(worker, &step, true)) {
            store_arrivals(worker, depot);
            continue;
        }
        depot_advance(depot, step.generation);
        if (step.kind == STEP_COMMITS)
            depot_commit_packed(depot, step.order.body);
        if (step.kind == STEP_TASK)
            reduce(worker, context, depot, &step);
        else
            worker_done(worker);
    }
}
