#include "mapper/mapper.h"

struct mapper {
    struct worker *worker;
    struct job_context *context;
    struct reader *reader;
    struct job_mapper *job; /* holds the open shipment; made when first needed */
};

static void discard_shipment(struct mapper *mapper)
{
    if (mapper->job)
        mapper->job->destroy(mapper->job);
    mapper->job = NULL;
}

static bool map_task(struct mapper *mapper, const struct step *step, struct error *error)
{
    struct job_context *context = mapper->context;
    const struct job_kind *kind = job_kind_of(context->spec);
    context->partitions = job_partitions(context->spec, mapper->worker->reducer_count);
    context->input_host = worker_input_host(mapper->worker, step);
    context->task = step->order.task;
    context->attempt = step->order.attempt;
    if (!mapper->job && !(mapper->job = kind->create_mapper(context, error)))
        return false;

    struct unpacker pieces = {.rest = step->order.body};
    for (size_t index = 0; unpack_more(&pieces); index++) {
        struct piece piece;
        if (!piece_unpack(&pieces, &piece))
            return error_set(error, "a task is malformed");
        struct source *source = worker_open_piece(mapper->worker, step, index, &piece, error);
        if (!source || !reader_open(mapper->reader, &piece, source, error) ||
            !mapper->job->map(mapper->job, mapper->reader, error))
            return false;
    }
    return true;
}

static void perform(struct mapper *mapper, const struct step *step)
{
    struct error error;
    bool ok = step->kind != STEP_TASK || map_task(mapper, step, &error);
    bool sealing =
        ok && mapper->job &&
        (step->kind == STEP_SEAL ||
         (step->kind == STEP_TASK && (step->order.alone || mapper->job->ships_each_task)));
    ok = ok && (!sealing || mapper->job->flush(mapper->job, &error));
    if (!ok || step->kind == STEP_RESET)
        discard_shipment(mapper);

    if (!ok)
        worker_fail(mapper->worker, &error);
    else if (sealing)
        worker_seal(mapper->worker);
    else
        worker_done(mapper->worker);
}

void mapper_serve(struct worker *worker, struct job_context *context)
{
    struct mapper mapper = {
        .worker = worker,
        .context = context,
        .reader = reader_create(&context->spec->input, context->counters, context->watch),
    };
    for (;;) {
        struct step step;
        worker_next(worker, &step, false);
        perform(&mapper, &step);
    }
}
