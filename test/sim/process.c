/* Stands for proto/{liaison,worker,shipper}.c and the loops of mapper/ and reducer/. A step does
 * all its work in the instant that it ends. */
#include <signal.h>
#include <sys/wait.h>

#include "test/sim/sim.h"

enum { FRAME_BYTES = 48, RETRY_SEND_MS = 100, REPLACE_MS = 20 };

static void send_to_coordinator(void *context, uint32_t worker, struct bytes frame)
{
    (void)worker;
    struct process *process = context;
    sim_send(process, process->sim->coordinator, EVENT_CONTROL, frame);
}

static void ship(struct process *process, struct route *route, struct message *message)
{
    struct sim *sim = process->sim;
    message->sequence = route->frames++;
    message_encode(message, &sim->frame);
    sim_send(process, route->peer, EVENT_BULK, buffer_bytes(&sim->frame));
    route->reached = true;
    if (process->frames_to_live && --process->frames_to_live == 0)
        fault_kill(process);
}

static bool ship_run(void *owner, const struct run_frame *frame, struct error *error)
{
    (void)error;
    struct process *process = owner;
    struct message message = process->label;
    message.type = MESSAGE_RUN;
    message.partition = frame->partition;
    message.run = frame->run;
    message.largest = frame->largest;
    message.body = frame->data;
    ship(process, &process->routes.items[frame->partition % process->routes.count], &message);
    return true;
}

struct process *process_spawn(struct sim *sim, struct message hello)
{
    struct process *process = NEW(struct process);
    process->sim = sim;
    process->number = (uint32_t)sim->processes.count;
    process->slowness = 1;
    process->writer = (struct run_writer){ship_run, process, .frame_bytes = FRAME_BYTES};
    hello.type = MESSAGE_HELLO;
    hello.control_port = hello.bulk_port = process->number;
    hello.host = bytes_of("host");
    process->member.hello = hello;
    process->member.channel.outlet = (struct outlet){send_to_coordinator, process};
    ARRAY_PUSH(sim->processes, process);
    sim_post(sim, 1, (struct event){.kind = EVENT_SUBSCRIBE, .target = sim->coordinator});
    sim_post(sim, 1, (struct event){.kind = EVENT_TICK, .target = process});
    return process;
}

void process_end(struct process *process, int status)
{
    if (process->dead)
        return;
    process->dead = true;
    sim_post(process->sim, REPLACE_MS,
             (struct event){.kind = EVENT_REPLACE, .target = process, .size = (size_t)status});
}

void process_free(struct process *process)
{
    ARRAY_EACH (event, process->held)
        free(event->frame);
    depot_destroy(process->depot);
    member_finish(&process->member);
    run_writer_finish(&process->writer);
    counters_finish(&process->counters);
    free(process->held.items);
    free(process->routes.items);
    free(process->table.items);
    free(process);
}

static enum role role_of(const struct process *process)
{
    return (enum role)process->member.hello.role;
}

static bool is_blocked(const struct process *process, const struct process *peer)
{
    return peer->dead || peer->frozen || ((peer->cut | process->cut) & CUT_BULK);
}

static void aim(struct process *process)
{
    struct sim *sim = process->sim;
    process->label.job = process->member.channel.job;
    process->label.worker = process->member.channel.worker;
    process->label.generation = process->step.generation;
    process->routes.count = 0;
    if (role_of(process) == ROLE_REDUCER)
        ARRAY_PUSH(process->routes, (struct route){.peer = sim->coordinator, .worker = NO_PEER});
    else
        ARRAY_EACH (reducer, process->member.reducers)
            ARRAY_PUSH(process->routes,
                       (struct route){.peer = sim->processes.items[reducer->address.port],
                                      .worker = reducer->worker});
    ARRAY_EACH (route, process->routes)
        route->blocked = is_blocked(process, route->peer);
}

static void end_step_in(struct process *process, int64_t delay_ms)
{
    sim_post(process->sim, delay_ms,
             (struct event){.kind = EVENT_STEP_END, .target = process, .size = ++process->steps});
}

static enum flaw flaw_of_step(const struct process *process)
{
    const struct sim *sim = process->sim;
    const struct flawed_task *flawed = &sim->plan.flawed[role_of(process)];
    return process->step.kind == STEP_TASK && process->step.order.task == flawed->task &&
                   sim->executions[role_of(process)][flawed->task] <= flawed->times
               ? flawed->flaw
               : FLAW_NONE;
}

static void begin_step(struct process *process)
{
    struct sim *sim = process->sim;
    const struct step *step = &process->step;
    if (step->phase != PHASE_GATHER && step->generation != process->label.generation)
        aim(process);
    if (process->label.shipment != step->shipment)
        ARRAY_EACH (route, process->routes)
            route->frames = 0;
    process->label.shipment = step->shipment;
    if (role_of(process) == ROLE_REDUCER && !process->depot)
        process->depot = depot_create(process->member.channel.job, SIZE_MAX, "");
    if (process->depot)
        depot_advance(process->depot, step->generation);
    if (step->kind == STEP_COMMITS)
        depot_commit_packed(process->depot, step->order.body);

    int64_t duration_ms = 0;
    if (step->kind == STEP_TASK) {
        process->label.task = step->order.task;
        sim->executions[role_of(process)][step->order.task]++;
        duration_ms = sim->plan.task_ms + sim_below(sim, sim->plan.jitter_ms + 1);
        duration_ms *= process->slowness;
    }
    process->stepping = true;
    process->cancelling = false;
    ARRAY_EACH (route, process->routes)
        route->waited_ms = 0;
    end_step_in(process, flaw_of_step(process) == FLAW_HANGS ? 60000 : duration_ms);
}

static void finish_step(struct process *process, const struct step_outcome *outcome)
{
    member_end_step(&process->member, outcome, process_now_ms(process));
    process->stepping = false;
    if (outcome->failure || outcome->sealed || process->step.kind == STEP_RESET) {
        process->table.count = 0;
        counters_finish(&process->counters);
    }
}

static void fail_step(struct process *process, enum error_kind kind, uint32_t peer,
                      const char *text)
{
    struct error error;
    error_raise(&error, kind, "%s", text);
    finish_step(process, &(struct step_outcome){.failure = &error, .peer = peer});
}

static void seal(struct process *process)
{
    struct message end = process->label;
    end.type = MESSAGE_END;
    ARRAY_EACH (route, process->routes)
        ship(process, route, &end);
    struct buffer packed = {0};
    counters_pack(&process->counters, &packed);
    finish_step(process, &(struct step_outcome){.sealed = true, .counters = buffer_bytes(&packed)});
    buffer_finish(&packed);
}

/* What is sent to a peer that takes nothing either vanishes in a queue, or has to wait. */
static bool waits_to_send(struct process *process)
{
    ARRAY_EACH (route, process->routes) {
        route->blocked &= is_blocked(process, route->peer);
        if (!is_blocked(process, route->peer))
            continue;
        if (!route->blocked && sim_below(process->sim, 2))
            return false;
        route->blocked = true;
        route->waited_ms += RETRY_SEND_MS;
        if (route->reached && route->waited_ms > process->sim->plan.timeout_ms)
            fail_step(process, ERROR_LINK, route->worker, "a peer has stopped taking data");
        else if (!route->reached && route->waited_ms > FIRST_CONTACT_MS)
            fail_step(process, ERROR_NO_ROUTE, route->worker, "cannot reach a peer");
        else
            end_step_in(process, RETRY_SEND_MS);
        return true;
    }
    return false;
}

static void perform(struct process *process)
{
    struct sim *sim = process->sim;
    const struct step *step = &process->step;
    bool task = step->kind == STEP_TASK, mapping = role_of(process) == ROLE_MAPPER;
    bool sealing = step->kind == STEP_SEAL || (task && (step->order.alone || sim->plan.ordered));
    bool sending = sealing || (task && sim_below(sim, 8) == 0); /* the table is full */
    if (sending && waits_to_send(process))
        return;
    if (task)
        (mapping ? job_map : job_reduce)(process);
    if (sending && mapping)
        job_flush(process);

    /* Flaws show last, so that the attempt may have sent something. */
    enum flaw flaw = flaw_of_step(process);
    if (flaw == FLAW_CRASHES)
        process_end(process, SIGSEGV);
    else if (flaw == FLAW_BAD_DATA)
        fail_step(process, ERROR_FATAL, NO_PEER, "the data is bad");
    else if (flaw != FLAW_NONE)
        fail_step(process, ERROR_RETRY, NO_PEER, "the command failed");
    else if (sealing)
        seal(process);
    else
        finish_step(process, &(struct step_outcome){0});
}

static void store(struct process *process, struct bytes frame)
{
    struct receipt receipt;
    struct error error;
    process->progress++;
    if (depot_take(process->depot, frame, &receipt, &error) == ARRIVAL_RECEIPT)
        member_send_receipt(&process->member, &receipt, process_now_ms(process));
}

void process_handle(struct process *process, const struct event *event)
{
    struct member *member = &process->member;
    struct bytes frame = {event->frame, event->size};
    int64_t now_ms = process_now_ms(process);
    bool welcomed = member->welcomed;
    if (event->kind == EVENT_CONTROL)
        member_receive(member, frame, now_ms);
    else if (event->kind == EVENT_BULK)
        store(process, frame);
    else if (event->kind == EVENT_STEP_END && event->size == process->steps && process->cancelling)
        fail_step(process, ERROR_CANCELLED, NO_PEER, "cancelled");
    else if (event->kind == EVENT_STEP_END && event->size == process->steps)
        perform(process);

    if (member->fate != MEMBER_ACTIVE) {
        sim_tell(process->sim, "p%u leaves: %s", process->number,
                 member->fate == MEMBER_DISMISSED ? "it is dismissed" : "the job is over");
        process_end(process, W_EXITCODE(WORKER_EXIT_DISMISSED, 0));
    }
    if (process->dead)
        return;
    member_tick(member, process->progress, bytes_of(""), now_ms);
    if (event->kind == EVENT_TICK)
        sim_post(process->sim, member->channel.job ? member->next_beat_ms - now_ms : 50, *event);
    if (member->welcomed && !welcomed)
        sim_release_held(process);

    /* A step may well end before it notices. */
    if (member->cancelled && !process->cancelling && sim_below(process->sim, 4)) {
        process->cancelling = true;
        end_step_in(process, sim_below(process->sim, 5));
    }
    if (!process->stepping && member_next(member, &process->step))
        begin_step(process);
}
