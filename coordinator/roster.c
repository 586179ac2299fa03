#include <stdio.h>
#include <sys/wait.h>

#include "base/process.h"
#include "coordinator/state.h"

enum {
    /* Workers that were waiting for the job all come within this time of each other. */
    JOINERS_SETTLE_MS = 300,
    REPLACEMENT_WAIT_MS = 1000,
    /* How many time-outs a job waits for workers that it cannot do without. */
    DESERTED_TIMEOUTS = 3,
    BREAK_MS = FIRST_CONTACT_MS / 4, /* a silence of more than two heartbeats */
};

void roster_clear_work(struct worker_record *worker)
{
    ARRAY_EACH (shipment, worker->shipments)
        shipment_finish(shipment);
    queue_clear(&worker->partitions);
    worker->assigned.count = worker->done.count = worker->shipments.count = 0;
    worker->unsealed = worker->runs_alone = worker->revoking = worker->backed_up = false;
    worker->waits_own = worker->waits_common = false;
    worker->undelivered = 0;
}

void roster_destroy(struct scheduler *scheduler)
{
    ARRAY_EACH (entry, scheduler->workers) {
        struct worker_record *worker = *entry;
        roster_clear_work(worker);
        channel_finish(&worker->channel);
        free(worker->assigned.items);
        free(worker->done.items);
        free(worker->shipments.items);
        free(worker->host);
        free(worker->status);
        free(worker);
    }
    free(scheduler->workers.items);
}

void roster_dismiss(struct scheduler *scheduler, struct worker_record *worker)
{
    scheduler_order(scheduler, worker,
                    (struct message){MESSAGE_DISMISS, .seat = worker->seat,
                                     .incarnation = worker->incarnation});
}

static bool owes_results(const struct scheduler *scheduler, const struct worker_record *reducer)
{
    return scheduler->phase == PHASE_MAP || queue_length(&reducer->partitions) > 0 ||
           reducer->assigned.count + reducer->done.count + reducer->shipments.count > 0;
}

/* `how` continues "the mapper on HOST". */
static void lose(struct scheduler *scheduler, struct worker_record *worker, const char *how)
{
    char *reason = text_format("the %s on %s %s", role_name(worker->role), worker->host, how);
    worker->lost = true;
    channel_finish(&worker->channel);
    scheduler->world.hang_up(scheduler->world.context, worker->number);
    struct site *site = &scheduler->sites.items[worker->site];
    if (--site->live[worker->role] == 0 && worker->role == ROLE_MAPPER)
        site->deserted_ms = scheduler->now_ms;
    if (--scheduler->live[worker->role] == 0)
        scheduler->deserted_ms[worker->role] = scheduler->now_ms;

    if (worker->role == ROLE_MAPPER && scheduler->phase == PHASE_MAP)
        commit_lost_mapper(scheduler, worker, reason);
    trace(scheduler, worker, (struct trace_event){TRACE_WORKER_LOST, .text = bytes_of(reason)});
    if (worker->serving && owes_results(scheduler, worker))
        scheduler_restart(scheduler, reason);
    free(reason);
}

static void bury(struct scheduler *scheduler, struct worker_record *worker, int status)
{
    struct buffer how = {0};
    if (WIFEXITED(status) && WEXITSTATUS(status) == WORKER_EXIT_STALLED) {
        buffer_format(&how, "made no progress within --task-timeout");
    } else {
        buffer_format(&how, "ended with ");
        process_describe_status(&how, status);
    }
    lose(scheduler, worker, buffer_text(&how));
    buffer_finish(&how);
}

static void admit(struct scheduler *scheduler, const struct message *hello, const char *sender)
{
    struct worker_record *worker = NEW(struct worker_record);
    *worker = (struct worker_record){
        .number = (uint32_t)scheduler->workers.count,
        .site = (uint32_t)hello->site,
        .seat = hello->seat,
        .incarnation = (uint32_t)hello->incarnation,
        .memory = hello->memory,
        .role = (enum role)hello->role,
        .host = text_copy(hello->host),
        .joined_ms = scheduler->now_ms,
        .heard_ms = scheduler->now_ms,
        .steady_ms = scheduler->now_ms,
        .last_task_ms = -1,
    };
    struct bytes host = hello->address.size ? hello->address : bytes_of(sender);
    snprintf(worker->control.host, sizeof worker->control.host, "%.*s", BYTES_ARGS(host));
    worker->bulk = worker->control;
    worker->control.port = (uint32_t)hello->control_port;
    worker->bulk.port = (uint32_t)hello->bulk_port;
    worker->channel = (struct channel){
        .outlet = {scheduler->world.send, scheduler->world.context},
        .job = scheduler->rules.job,
        .worker = worker->number,
    };
    ARRAY_PUSH(scheduler->workers, worker);

    struct site *site = &scheduler->sites.items[worker->site];
    site->heard = true;
    site->reducers_started = (uint32_t)hello->site_reducers;
    site->live[worker->role]++;
    scheduler->live[worker->role]++;
    if (worker->role == ROLE_REDUCER)
        scheduler->gathering_ms = scheduler->now_ms;
    trace(scheduler, worker,
          (struct trace_event){TRACE_WORKER_JOINED, .task = hello->cores, .text = hello->host});
    scheduler_order(scheduler, worker,
                    (struct message){
                        .type = MESSAGE_WELCOME,
                        .seat = worker->seat,
                        .incarnation = worker->incarnation,
                        .timeout_ms = (uint64_t)scheduler->rules.timeout_ms,
                        .bulk_port = scheduler->rules.courier_port,
                        .host = scheduler->rules.host,
                        .bundle = scheduler->rules.bundle,
                        .body = scheduler->rules.settings,
                    });
    dispatch_feed(scheduler, worker);
}

void roster_hear(const struct scheduler *scheduler, struct worker_record *worker)
{
    if (scheduler->now_ms - worker->heard_ms > BREAK_MS)
        worker->steady_ms = scheduler->now_ms;
    worker->heard_ms = scheduler->now_ms;
}

/* Whether the worker has been heard throughout the time that a first contact may take. If not,
 * what looks like a closed port may have been an outage. */
bool roster_is_steady(const struct scheduler *scheduler, const struct worker_record *worker)
{
    return scheduler->now_ms - worker->heard_ms <= BREAK_MS &&
           scheduler->now_ms - worker->steady_ms >= FIRST_CONTACT_MS - BREAK_MS;
}

void roster_hello(struct scheduler *scheduler, const struct message *hello, const char *sender)
{
    if (hello->site >= scheduler->sites.count || scheduler->workers.count >= WORKERS_MAX)
        return;
    struct worker_record *seated = NULL;
    ARRAY_EACH (worker, scheduler->workers)
        if ((*worker)->seat == hello->seat)
            seated = *worker;

    if (!seated || seated->incarnation < hello->incarnation) {
        if (seated && !seated->lost)
            bury(scheduler, seated, (int)hello->predecessor_status);
        admit(scheduler, hello, sender);
    } else if (seated->incarnation == hello->incarnation && seated->lost) {
        roster_dismiss(scheduler, seated);
    } else if (seated->incarnation == hello->incarnation) {
        roster_hear(scheduler, seated);
        channel_resend(&seated->channel, scheduler->now_ms);
    }
}

void roster_beat(struct scheduler *scheduler, struct worker_record *worker,
                 const struct message *beat)
{
    if (beat->progress > worker->progress && worker->serving && scheduler->phase == PHASE_MAP)
        scheduler->intake_ms = scheduler->now_ms;
    worker->progress = MAX(worker->progress, beat->progress);
    if (!bytes_equal(beat->body, bytes_of(worker->status ? worker->status : ""))) {
        free(worker->status);
        worker->status = text_copy(beat->body);
        trace(scheduler, worker, (struct trace_event){TRACE_WORKER_STATUS, .text = beat->body});
    }
    scheduler_order(scheduler, worker, (struct message){.type = MESSAGE_BEAT});
}

bool roster_is_ready(const struct scheduler *scheduler)
{
    if (scheduler->live[ROLE_REDUCER] == 0)
        return false;
    int64_t waited_ms = scheduler->now_ms - scheduler->gathering_ms;
    if (scheduler->sites.items[SITE_JOINED].live[ROLE_REDUCER] > 0 && waited_ms < JOINERS_SETTLE_MS)
        return false;
    for (size_t number = 0; number < scheduler->sites.count; number++) {
        const struct site *site = &scheduler->sites.items[number];
        if (number == SITE_JOINED || (number == SITE_COORDINATOR && !scheduler->rules.local_crew))
            continue;
        bool complete = site->heard && site->live[ROLE_REDUCER] >= site->reducers_started;
        if (!complete && (!site->heard || waited_ms < REPLACEMENT_WAIT_MS))
            return false;
    }
    return true;
}

static void warn(const struct scheduler *scheduler, const char *text)
{
    trace(scheduler, NULL, (struct trace_event){TRACE_WARNING, .text = bytes_of(text)});
}

void scheduler_lose_site(struct scheduler *scheduler, uint32_t number, const char *why)
{
    struct site *site = &scheduler->sites.items[number];
    site->gone = true;
    bool others = scheduler->rules.local_crew || scheduler->rules.open;
    for (size_t other = SITE_FIRST_HOST; other < scheduler->sites.count; other++)
        others |= !scheduler->sites.items[other].gone;
    if (!site->heard || !others)
        scheduler_give_up(scheduler, "%s", why);
    if (scheduler_is_over(scheduler))
        return;
    warn(scheduler, why);
    site->reducers_started = 0;
    site->deserted_ms = scheduler->now_ms;
    ARRAY_EACH (worker, scheduler->workers)
        if ((*worker)->site == number && !(*worker)->lost && !scheduler_is_over(scheduler))
            lose(scheduler, *worker, "was lost with its host");
    for (enum role role = 0; role < ROLES; role++)
        if (scheduler->live[role] == 0)
            scheduler->deserted_ms[role] = scheduler->now_ms;
}

/* It keeps saying hello, so it has never had our answer. */
static void report_unreachable(struct scheduler *scheduler, const struct worker_record *worker)
{
    char *text =
        text_format("cannot reach the %s on %s at %s; open that port (--ports fixes the "
                    "range), or give the worker another address with --advertise",
                    role_name(worker->role), worker->host, address_text(&worker->control).text);
    if (worker->site == SITE_JOINED || worker->incarnation > 0)
        warn(scheduler, text);
    else
        scheduler_give_up(scheduler, "%s", text);
    free(text);
}

static void check_worker(struct scheduler *scheduler, struct worker_record *worker)
{
    int64_t now_ms = scheduler->now_ms, timeout_ms = scheduler->rules.timeout_ms;
    if (now_ms - worker->heard_ms > timeout_ms) {
        lose(scheduler, worker, "fell silent for longer than --worker-timeout");
    } else if (!worker->answered && worker->heard_ms - worker->steady_ms > FIRST_CONTACT_MS) {
        report_unreachable(scheduler, worker);
        lose(scheduler, worker, "cannot be reached");
    } else if (worker->answered && channel_waited_ms(&worker->channel, now_ms) > 2 * timeout_ms) {
        lose(scheduler, worker, "has stopped taking orders");
    }
}

static void check_sites(struct scheduler *scheduler, int64_t limit_ms)
{
    for (size_t number = SITE_FIRST_HOST; number < scheduler->sites.count; number++) {
        struct site *site = &scheduler->sites.items[number];
        uint32_t first = dispatch_next_task(scheduler, &site->queue);
        if (site->live[ROLE_MAPPER] > 0 || !site->deserted_ms || first == NO_TASK ||
            (!site->gone && scheduler->now_ms - site->deserted_ms <= limit_ms))
            continue;
        const char *host = "";
        ARRAY_EACH (worker, scheduler->workers)
            host = (*worker)->site == number ? (*worker)->host : host;
        struct buffer input = {0};
        scheduler->world.describe(scheduler->world.context, first, &input);
        scheduler_give_up(scheduler, "lost %s, the only host that has %s (%zu unfinished tasks)",
                          host, buffer_text(&input), queue_length(&site->queue));
        buffer_finish(&input);
    }
}

void roster_tick(struct scheduler *scheduler)
{
    ARRAY_EACH (worker, scheduler->workers)
        if (!(*worker)->lost)
            check_worker(scheduler, *worker);

    int64_t limit_ms = MAX(DESERTED_TIMEOUTS * scheduler->rules.timeout_ms, 2 * FIRST_CONTACT_MS);
    if (scheduler->phase == PHASE_MAP)
        check_sites(scheduler, limit_ms);
    enum role needed = scheduler->phase == PHASE_GATHER ? ROLE_REDUCER : ROLE_MAPPER;
    if (scheduler->phase == PHASE_REDUCE || scheduler->live[needed] > 0) {
        scheduler->warned_of_wait = false;
        return;
    }
    int64_t waited_ms = scheduler->now_ms - scheduler->deserted_ms[needed];
    /* Other hosts may be slow to start, and whatever starts them reports their failures. */
    bool starting = !scheduler->deserted_ms[needed] && scheduler->rules.hosts > 0;
    if (!scheduler->rules.open && !starting && waited_ms > limit_ms)
        scheduler_give_up(scheduler, "no %s is left, and none has come to take over",
                          role_name(needed));
    if (scheduler->rules.open && !scheduler->warned_of_wait && waited_ms > FIRST_CONTACT_MS) {
        scheduler->warned_of_wait = true;
        char *text = text_format("waiting for a %s; start one with: zmr %s --join HOST:PORT",
                                 role_name(needed), role_name(needed));
        warn(scheduler, text);
        free(text);
    }
}
