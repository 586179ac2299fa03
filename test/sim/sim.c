#include "test/sim/sim.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/clock.h"

enum { JOB_ID = 77, LATENCY_MS = 1, TURN_MS = 50, PATIENCE_MS = 3600 * 1000 };

void sim_tell(struct sim *sim, const char *format, ...)
{
    if (!sim->plan.narrated)
        return;
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    buffer_format(&sim->story, "%6" PRId64 " ms  %s\n", sim->now_ms, line);
}

void sim_violate(struct sim *sim, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!sim->violation && vasprintf(&sim->violation, format, arguments) < 0)
        abort();
    va_end(arguments);
}

static bool precedes(const struct event *a, const struct event *b)
{
    return a->time_ms != b->time_ms ? a->time_ms < b->time_ms : a->order < b->order;
}

void sim_post(struct sim *sim, int64_t delay_ms, struct event event)
{
    event.time_ms = sim->now_ms + delay_ms;
    event.order = sim->posted++;
    ARRAY_PUSH(sim->events, event);
    struct event *heap = sim->events.items;
    size_t at = sim->events.count - 1;
    for (; at > 0 && precedes(&event, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = event;
}

static struct event take_earliest(struct sim *sim)
{
    struct event *heap = sim->events.items;
    struct event first = heap[0], last = heap[--sim->events.count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < sim->events.count; at = child) {
        child += child + 1 < sim->events.count && precedes(&heap[child + 1], &heap[child]);
        if (precedes(&last, &heap[child]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return first;
}

void sim_release_held(struct process *process)
{
    ARRAY_EACH (event, process->held)
        sim_post(process->sim, 0, *event);
    process->held.count = 0;
}

static bool storm_strikes(struct sim *sim, uint32_t percent)
{
    return sim->now_ms < sim->storm.until_ms && sim_below(sim, 100) < percent;
}

void sim_send(struct process *from, struct process *to, enum event_kind kind, struct bytes frame)
{
    struct sim *sim = from->sim;
    bool cut = kind == EVENT_BULK ? (from->cut | to->cut) & CUT_BULK
                                  : (from->cut & CUT_OUT) || (to->cut & CUT_IN);
    if (kind == EVENT_BULK && sim->bulk_to_drop && --sim->bulk_to_drop == 0) {
        sim_tell(sim, "! a frame from p%u to p%u is lost", from->number, to->number);
        return;
    }
    if (cut || from->dead || to->dead || storm_strikes(sim, sim->storm.drop_percent))
        return;
    do {
        bool late = storm_strikes(sim, sim->storm.delay_percent);
        sim_post(sim, LATENCY_MS + (late ? sim_below(sim, sim->storm.delay_ms) : 0),
                 (struct event){
                     .kind = kind, .target = to, .frame = text_copy(frame), .size = frame.size});
    } while (storm_strikes(sim, sim->storm.repeat_percent));
}

static struct process *process_of(const struct sim *sim, uint32_t worker)
{
    return sim->processes.items[scheduler_address(sim->scheduler, worker, false).port];
}

static void send_to_worker(void *context, uint32_t worker, struct bytes frame)
{
    struct sim *sim = context;
    sim_send(sim->coordinator, process_of(sim, worker), EVENT_CONTROL, frame);
}

static void publish(void *context, struct bytes frame)
{
    struct sim *sim = context;
    for (size_t number = 1; number < sim->processes.count; number++)
        sim_send(sim->coordinator, sim->processes.items[number], EVENT_CONTROL, frame);
}

static void hang_up(void *context, uint32_t worker)
{
    (void)context, (void)worker;
}

static struct bytes pieces_of(void *context, uint32_t task)
{
    (void)context, (void)task;
    return bytes_of("pieces");
}

static void describe(void *context, uint32_t task, struct buffer *out)
{
    (void)context;
    buffer_format(out, "file-%u", task);
}

static void accept_result(void *context, uint32_t sender, uint32_t shipment)
{
    depot_commit(((struct sim *)context)->coordinator->depot, sender, shipment);
}

static void narrate(struct sim *sim, const struct trace_event *event)
{
    static const char *const verbs[] = {
        [TRACE_TASK_STARTED] = "starts",
        [TRACE_TASK_DONE] = "finishes",
        [TRACE_TASK_FAILED] = "gives up",
        [TRACE_TASK_DISCARDED] = "loses its work on",
    };
    struct bytes text = event->text.data ? event->text : bytes_of("");
    const char *role = role_name(event->role);
    if (event->kind < COUNT_OF(verbs) && verbs[event->kind])
        sim_tell(sim, "%s p%u %s task %" PRIu64 ", attempt %u%s%s%.*s", role,
                 process_of(sim, event->worker)->number, verbs[event->kind], event->task,
                 event->attempt + 1, event->backup ? ", one of two" : "",
                 event->kind == TRACE_TASK_FAILED ? ": " : "",
                 event->kind == TRACE_TASK_FAILED ? (int)text.size : 0, text.data);
    else if (event->kind == TRACE_WORKER_JOINED)
        sim_tell(sim, "%s p%u joins", role, process_of(sim, event->worker)->number);
    else if (event->kind == TRACE_WORKER_LOST)
        sim_tell(sim, "p%u is lost: %.*s", process_of(sim, event->worker)->number,
                 BYTES_ARGS(text));
    else if (event->kind == TRACE_COMMITTED)
        sim_tell(sim, "%s p%u commits", role, process_of(sim, event->worker)->number);
    else if (event->kind == TRACE_GENERATION)
        sim_tell(sim, "generation %u begins", scheduler_generation(sim->scheduler));
    else if (event->kind == TRACE_INPUT_ENDED)
        sim_tell(sim, "the input ends");
    else if (event->kind == TRACE_REDUCE_PHASE)
        sim_tell(sim, "the reduce phase begins");
    else if (event->kind == TRACE_WARNING)
        sim_tell(sim, "warning: %.*s", BYTES_ARGS(text));
}

static void observe(void *context, const struct trace_event *event)
{
    struct sim *sim = context;
    if (event->kind == TRACE_TICK || event->kind == TRACE_TASK_ADDED)
        return;
    if (sim->plan.narrated)
        narrate(sim, event);
    fault_consider(sim);

    /* Progress bars and timelines rely on each start having one end. */
    bool starts = event->kind == TRACE_TASK_STARTED;
    if (starts || event->kind == TRACE_TASK_DONE || event->kind == TRACE_TASK_FAILED) {
        struct process *process = process_of(sim, event->worker);
        if (process->in_task == starts && !scheduler_is_over(sim->scheduler))
            sim_violate(sim, "the starts and ends of p%u's tasks do not pair", process->number);
        process->in_task = starts;
        sim->backups += starts && event->backup;
    }
}

static void start_site(struct sim *sim, uint32_t site, uint32_t mappers, uint32_t reducers)
{
    for (uint32_t i = 0; i < mappers + reducers; i++)
        process_spawn(sim, (struct message){.seat = sim->processes.count,
                                            .role = i < mappers ? ROLE_MAPPER : ROLE_REDUCER,
                                            .site = site,
                                            .site_reducers = reducers});
}

struct sim *sim_create(const struct plan *plan)
{
    struct sim *sim = NEW(struct sim);
    sim->plan = *plan;
    sim->random = plan->seed;
    sim->now_ms = 1;
    sim->executions[ROLE_MAPPER] = allocate(plan->tasks, sizeof(uint32_t));
    sim->executions[ROLE_REDUCER] = allocate(
        plan->partitions + plan->reducers + plan->hosts + plan->faults + 1, sizeof(uint32_t));
    struct scheduler_rules rules = {
        .job = JOB_ID,
        .partitions = plan->partitions,
        .attempts = plan->attempts,
        .timeout_ms = plan->timeout_ms,
        .local_crew = true,
        .hosts = plan->hosts,
    };
    struct scheduler_world world = {
        .context = sim,
        .send = send_to_worker,
        .publish = publish,
        .hang_up = hang_up,
        .pieces = pieces_of,
        .describe = describe,
        .accept = accept_result,
        .observer = {observe, sim},
    };
    sim->scheduler = scheduler_create(&rules, &world);
    sim->coordinator = NEW(struct process);
    *sim->coordinator = (struct process){.sim = sim, .depot = depot_create(JOB_ID, SIZE_MAX, "")};
    ARRAY_PUSH(sim->processes, sim->coordinator);
    sim_post(sim, 0, (struct event){.kind = EVENT_TICK, .target = sim->coordinator});
    sim_post(sim, 0, (struct event){.kind = EVENT_INPUT, .target = sim->coordinator});
    start_site(sim, SITE_COORDINATOR, plan->mappers, plan->reducers);
    for (uint32_t host = 0; host < plan->hosts; host++)
        start_site(sim, SITE_FIRST_HOST + host, plan->host_mappers, plan->host_reducers);
    return sim;
}

void sim_destroy(struct sim *sim)
{
    ARRAY_EACH (event, sim->events)
        free(event->frame);
    ARRAY_EACH (process, sim->processes)
        process_free(*process);
    scheduler_destroy(sim->scheduler);
    free(sim->events.items);
    free(sim->processes.items);
    free(sim->executions[ROLE_MAPPER]);
    free(sim->executions[ROLE_REDUCER]);
    free(sim->violation);
    buffer_finish(&sim->frame);
    buffer_finish(&sim->story);
    free(sim);
}

static void add_input(struct sim *sim)
{
    const struct plan *plan = &sim->plan;
    uint32_t batch = plan->input_batch ? plan->input_batch : plan->tasks;
    for (; batch > 0 && sim->tasks_added < plan->tasks; batch--)
        scheduler_add_task(
            sim->scheduler,
            (struct task_plan){.site = job_site_of(sim, sim->tasks_added++), .bytes = MIB});
    if (batch > 0 || !plan->input_batch)
        scheduler_end_input(sim->scheduler);
    else
        sim_post(sim, plan->input_interval_ms,
                 (struct event){.kind = EVENT_INPUT, .target = sim->coordinator});
}

static void take_result(struct sim *sim, struct bytes frame)
{
    struct receipt receipt;
    struct error error;
    depot_advance(sim->coordinator->depot, scheduler_generation(sim->scheduler));
    enum arrival arrival = depot_take(sim->coordinator->depot, frame, &receipt, &error);
    scheduler_sink(sim->scheduler, arrival == ARRIVAL_RECEIPT ? &receipt : NULL);
}

static void coordinate(struct sim *sim, const struct event *event)
{
    struct bytes frame = {event->frame, event->size};
    scheduler_advance(sim->scheduler, process_now_ms(sim->coordinator));
    if (event->kind == EVENT_TICK) {
        sim_post(sim, TURN_MS, *event);
    } else if (event->kind == EVENT_INPUT) {
        add_input(sim);
    } else if (event->kind == EVENT_CONTROL) {
        scheduler_receive(sim->scheduler, frame, "");
    } else if (event->kind == EVENT_BULK) {
        take_result(sim, frame);
    } else if (sim->greeted_ms != sim->now_ms) {
        sim->greeted_ms = sim->now_ms;
        scheduler_greet(sim->scheduler);
    }
}

static int64_t clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

bool sim_step(struct sim *sim)
{
    if (scheduler_is_over(sim->scheduler) || sim->violation || sim->now_ms > PATIENCE_MS)
        return false;
    struct event event = take_earliest(sim);
    struct process *target = event.target;
    sim->now_ms = event.time_ms;
    if (event.kind >= EVENT_REPLACE) {
        fault_handle(sim, &event);
    } else if (target->frozen ||
               (event.kind == EVENT_BULK && target->number && !target->member.welcomed)) {
        ARRAY_PUSH(target->held, event);
        return true;
    } else if (target == sim->coordinator) {
        int64_t start_ns = sim->plan.timed ? clock_ns() : 0;
        coordinate(sim, &event);
        sim->scheduler_ns += sim->plan.timed ? clock_ns() - start_ns : 0;
    } else if (!target->dead) {
        process_handle(target, &event);
    }
    free(event.frame);
    return true;
}
