/* Each fault of docs/guarantees.md, told as a story. p0 is the coordinator, p1 and p2 are mappers,
 * p3 and p4 reducers; later processes take the next numbers. */
#include "test/sim/sim.h"
#include "test/unit/unit.h"

static struct plan usual(void)
{
    return (struct plan){.mappers = 2,
                         .reducers = 2,
                         .tasks = 8,
                         .attempts = 4,
                         .timeout_ms = 10000,
                         .task_ms = 300,
                         .narrated = true};
}

static struct sim *start(struct plan plan)
{
    return sim_create(&plan);
}

static struct process *process(const struct sim *sim, uint32_t number)
{
    return sim->processes.items[number];
}

/* Runs until the story, from where it was last read, says this. */
static void expect(struct sim *sim, const char *text)
{
    const char *found;
    while (!(found = strstr(buffer_text(&sim->story) + sim->story_read, text)) && sim_step(sim))
        continue;
    if (!found)
        fail_msg("no '%s' in:\n%s", text, buffer_text(&sim->story));
    sim->story_read = (size_t)(found - sim->story.data) + strlen(text);
}

static void expect_result(struct sim *sim, uint32_t generations)
{
    const char *violation = job_judge(sim);
    if (violation || scheduler_failure(sim->scheduler))
        fail_msg("%s%s", buffer_text(&sim->story), violation ? violation : "");
    assert_int_equal(scheduler_generation(sim->scheduler), generations);
}

static void expect_error(struct sim *sim, const char *text)
{
    while (sim_step(sim))
        continue;
    const struct error *failure = scheduler_failure(sim->scheduler);
    if (!failure || !strstr(failure->text, text))
        fail_msg("%s%s", buffer_text(&sim->story), failure ? failure->text : "no error");
}

static int destroy(void **state)
{
    sim_destroy(*state);
    return 0;
}

#define STORY(name) static void name(void **state)
#define TOLD(name) cmocka_unit_test_teardown(name, destroy)

STORY(failed_task_is_retried_alone)
{
    struct plan plan = usual();
    plan.flawed[ROLE_MAPPER] = (struct flawed_task){FLAW_FAILS, 2, 3};
    struct sim *sim = *state = start(plan);
    expect(sim, "gives up task 2, attempt 1: the command failed");
    expect(sim, "loses its work on task 0");
    expect(sim, "finishes task 2, attempt 4");
    expect_result(sim, 1);
    assert_int_equal(sim->executed, 8 + 3 + 1);
}

STORY(task_that_always_fails_ends_the_job)
{
    struct plan plan = usual();
    plan.flawed[ROLE_MAPPER] = (struct flawed_task){FLAW_FAILS, 2, FOREVER};
    struct sim *sim = *state = start(plan);
    expect_error(sim, "giving up after 4 attempts: the command failed");
    assert_int_equal(sim->executions[ROLE_MAPPER][2], 4);
}

STORY(bad_data_ends_the_job_at_once)
{
    struct plan plan = usual();
    plan.flawed[ROLE_MAPPER] = (struct flawed_task){FLAW_BAD_DATA, 2, FOREVER};
    struct sim *sim = *state = start(plan);
    expect_error(sim, "the data is bad");
    assert_int_equal(sim->executions[ROLE_MAPPER][2], 1);
}

STORY(killed_mapper_is_replaced_without_a_time_out)
{
    struct sim *sim = *state = start(usual());
    expect(sim, "mapper p1 starts task 2");
    fault_kill(process(sim, 1));
    expect(sim, "p1 is lost");
    expect(sim, "mapper p5 starts task");
    expect_result(sim, 1);
    assert_in_range(sim->now_ms, 0, 2500);
}

STORY(task_that_crashes_its_mappers_ends_the_job)
{
    struct plan plan = usual();
    plan.flawed[ROLE_MAPPER] = (struct flawed_task){FLAW_CRASHES, 5, FOREVER};
    struct sim *sim = *state = start(plan);
    expect_error(sim, "while mapping file-5");
    assert_int_equal(sim->executions[ROLE_MAPPER][5], 4);
}

STORY(frozen_mapper_returns_and_is_dismissed)
{
    struct plan plan = usual();
    plan.mappers = 1;
    struct sim *sim = *state = start(plan);
    expect(sim, "mapper p1 starts task 2");
    fault_freeze(process(sim, 1), 12000);
    expect(sim, "p1 is lost: the mapper on host fell silent");
    expect(sim, "p1 leaves: it is dismissed");
    expect(sim, "mapper p4 joins");
    expect_result(sim, 1);
}

STORY(hung_task_gets_a_backup)
{
    struct plan plan = usual();
    plan.flawed[ROLE_MAPPER] = (struct flawed_task){FLAW_HANGS, 4, 1};
    struct sim *sim = *state = start(plan);
    expect(sim, "starts task 4, attempt 2, one of two");
    expect_result(sim, 1);
    assert_in_range(sim->now_ms, 0, 5000);
}

STORY(slow_mapper_costs_little)
{
    static const int64_t task_times_ms[] = {30, 100, 250, 500, 1000, 2000};
    for (size_t i = 0; i < 2 * COUNT_OF(task_times_ms); i++) {
        struct plan plan = usual();
        plan.mappers = 4;
        plan.ordered = i % 2;
        plan.task_ms = task_times_ms[i / 2];
        plan.tasks = (uint32_t)(90000 / plan.task_ms); /* 30 s for the other three */
        if (*state)
            sim_destroy(*state);
        struct sim *sim = *state = start(plan);
        process(sim, 1)->slowness = 10;
        sim->faults++;
        expect_result(sim, 1);
        assert_in_range(sim->now_ms, 0, 33000);
    }
}

STORY(equally_slow_tasks_get_no_backups)
{
    struct plan plan = usual();
    plan.tasks = 5;
    plan.task_ms = 60000;
    plan.jitter_ms = 20000;
    struct sim *sim = *state = start(plan);
    expect_result(sim, 1);
    assert_int_equal(sim->executed, 5);
}

STORY(queued_task_is_taken_back)
{
    struct plan plan = usual();
    plan.tasks = 20;
    plan.task_ms = 10;
    struct sim *sim = *state = start(plan);
    expect(sim, "mapper p1 finishes task 0");
    process(sim, 1)->slowness = 50;
    expect(sim, "mapper p2 starts task 19");
    expect(sim, "mapper p2 starts task 3, attempt 1\n");
    expect_result(sim, 1);
    assert_int_equal(sim->executed, 20);
}

STORY(lost_reducer_starts_a_generation)
{
    struct sim *sim = *state = start(usual());
    expect(sim, "the reduce phase begins");
    fault_kill(process(sim, 4));
    expect(sim, "reducer p5 joins");
    expect(sim, "generation 2 begins");
    expect_result(sim, 2);
    assert_int_equal(sim->executed, 16);
}

STORY(reducer_that_has_delivered_is_not_missed)
{
    struct sim *sim = *state = start(usual());
    process(sim, 4)->slowness = 5;
    expect(sim, "reducer p3 commits");
    fault_kill(process(sim, 3));
    expect(sim, "p3 is lost");
    expect_result(sim, 1);
}

STORY(reducers_that_keep_dying_end_the_job)
{
    struct plan plan = usual();
    plan.flawed[ROLE_REDUCER] = (struct flawed_task){FLAW_CRASHES, 0, FOREVER};
    expect_error(*state = start(plan), "giving up, since mapping has started");
}

STORY(failed_reduce_needs_no_new_mapping)
{
    struct plan plan = usual();
    plan.flawed[ROLE_REDUCER] = (struct flawed_task){FLAW_FAILS, 1, 3};
    struct sim *sim = *state = start(plan);
    expect(sim, "reducer p4 finishes task 1, attempt 4");
    expect_result(sim, 1);
    assert_int_equal(sim->executed, 8);
}

/* The count shows the loss of a run's frame; only a deadline shows that of an end. */
STORY(any_lost_frame_is_made_good)
{
    for (uint32_t frame = 1; !*state || ((struct sim *)*state)->bulk_to_drop == 0; frame++) {
        if (*state)
            sim_destroy(*state);
        struct sim *sim = *state = start(usual());
        sim->bulk_to_drop = frame;
        sim->faults++;
        expect_result(sim, 1);
        if (sim->bulk_to_drop == 0)
            expect(sim, "loses its work");
    }
}

STORY(lost_host_fails_the_job_by_its_files)
{
    struct plan plan = usual();
    plan.hosts = plan.host_mappers = 1;
    struct sim *sim = *state = start(plan);
    expect(sim, "mapper p5 starts task 1");
    process(sim, 5)->abandoned = true;
    fault_kill(process(sim, 5));
    expect_error(sim, "the only host that has file-1");
    assert_in_range(sim->now_ms, 0, 45000);
}

STORY(host_whose_tasks_are_committed_is_not_missed)
{
    struct plan plan = usual();
    plan.hosts = plan.host_mappers = 1;
    plan.ordered = true;
    plan.tasks = 3;
    plan.flawed[ROLE_MAPPER] = (struct flawed_task){FLAW_FAILS, 0, 3};
    struct sim *sim = *state = start(plan);
    expect(sim, "mapper p5 commits");
    fault_lose_host(sim, SITE_FIRST_HOST);
    expect_result(sim, 1);
}

STORY(closed_port_is_reported_in_seconds)
{
    struct plan plan = usual();
    plan.mappers = 1;
    struct sim *sim = *state = start(plan);
    fault_cut(process(sim, 2), CUT_BULK, FOREVER);
    expect_error(sim, "cannot reach a peer");
}

STORY(outage_is_not_taken_for_a_closed_port)
{
    for (uint32_t seed = 0; seed < 8; seed++) {
        struct plan plan = usual();
        plan.seed = seed;
        plan.mappers = 1;
        plan.ordered = true;
        if (*state)
            sim_destroy(*state);
        struct sim *sim = *state = start(plan);
        expect(sim, "mapper p1 starts task 0");
        while (!process(sim, 1)->stepping || process(sim, 1)->step.kind != STEP_TASK)
            sim_step(sim);
        fault_cut(process(sim, 1), CUT_ALL, 7000);
        expect_result(sim, 1);
    }
}

STORY(suspended_coordinator_loses_nobody)
{
    struct plan plan = usual();
    plan.task_ms = 0;
    plan.partitions = 64;
    struct sim *sim = *state = start(plan);
    expect(sim, "reducer p4 finishes task 15");
    fault_freeze(sim->coordinator, 600000);
    expect_result(sim, 1);
    assert_null(strstr(buffer_text(&sim->story), "is lost"));
}

STORY(workers_leave_a_job_whose_coordinator_was_succeeded)
{
    struct sim *sim = *state = start(usual());
    expect(sim, "mapper p1 starts task 2");
    message_encode(&(struct message){MESSAGE_SNAPSHOT, .job = 1, .sequence = 1, .frame_bytes = 1},
                   &sim->frame);
    sim_send(sim->coordinator, process(sim, 1), EVENT_CONTROL, buffer_bytes(&sim->frame));
    expect(sim, "p1 leaves: the job is over");
}

STORY(late_mapper_gets_work)
{
    struct sim *sim = *state = start(usual());
    expect(sim, "starts task 2");
    fault_join(sim, ROLE_MAPPER);
    expect(sim, "mapper p5 commits");
    expect_result(sim, 1);
    assert_int_equal(sim->executed, 8);
}

int main(void)
{
    const struct CMUnitTest stories[] = {
        TOLD(failed_task_is_retried_alone),
        TOLD(task_that_always_fails_ends_the_job),
        TOLD(bad_data_ends_the_job_at_once),
        TOLD(killed_mapper_is_replaced_without_a_time_out),
        TOLD(task_that_crashes_its_mappers_ends_the_job),
        TOLD(frozen_mapper_returns_and_is_dismissed),
        TOLD(hung_task_gets_a_backup),
        TOLD(slow_mapper_costs_little),
        TOLD(equally_slow_tasks_get_no_backups),
        TOLD(queued_task_is_taken_back),
        TOLD(lost_reducer_starts_a_generation),
        TOLD(reducer_that_has_delivered_is_not_missed),
        TOLD(reducers_that_keep_dying_end_the_job),
        TOLD(failed_reduce_needs_no_new_mapping),
        TOLD(any_lost_frame_is_made_good),
        TOLD(lost_host_fails_the_job_by_its_files),
        TOLD(host_whose_tasks_are_committed_is_not_missed),
        TOLD(closed_port_is_reported_in_seconds),
        TOLD(outage_is_not_taken_for_a_closed_port),
        TOLD(suspended_coordinator_loses_nobody),
        TOLD(workers_leave_a_job_whose_coordinator_was_succeeded),
        TOLD(late_mapper_gets_work),
    };
    return cmocka_run_group_tests(stories, NULL, NULL);
}
