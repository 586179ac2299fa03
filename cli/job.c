/* One job from start to end, in the process that coordinates it. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/files.h"
#include "cli/commands.h"
#include "cli/crew.h"
#include "cli/feeder.h"
#include "cli/monitor.h"
#include "cli/preview.h"
#include "cli/result.h"
#include "job/bundle.h"

struct job {
    const struct job_options *options;
    struct crew_plan local;
    char *folder;
    struct buffer bundle; /* a packed piece */
    struct output *output;
    struct monitor *monitor;
    struct intake *intake;
    struct coordinator *coordinator;
    struct crew *crew;
    struct feeder feeder;
    bool feeding;
};

static bool make_folder(struct job *job, struct error *error)
{
    job->folder = cleanup_temp_folder(temp_parent(&job->options->host), error);
    return job->folder != NULL;
}

static bool pack_bundle(struct job *job, struct error *error)
{
    char *path;
    if (!bundle_create(&job->options->spec, job->folder, &path, error))
        return false;
    struct stat status;
    bool ok = !path || stat(path, &status) == 0 || temp_error(error, job->folder);
    if (ok && path) {
        uint64_t size = (uint64_t)status.st_size;
        piece_pack(
            &(struct piece){.path = path, .name = "the job's files", .end = size, .size = size},
            &job->bundle);
    }
    free(path);
    return ok;
}

/* Whatever can be refused is, before any work starts. */
static bool prepare(struct job *job, struct error *error)
{
    const struct job_options *options = job->options;
    uint64_t input_bytes;
    if (!inputs_check(options, &input_bytes, error))
        return false;
    if (options->planning.cost == TASK_COST_PROGRAM || options->planning.split != SPLIT_ADAPTIVE)
        input_bytes = INPUT_SIZE_UNKNOWN; /* the size says little about the work */
    return crew_plan_size(&job->local, &options->host, input_bytes, 1, error) &&
           (job->output = output_create(&options->output, error)) &&
           (job->monitor = monitor_create(options, error)) && make_folder(job, error) &&
           pack_bundle(job, error);
}

static void fail_intake(void *intake, const struct error *failure)
{
    intake_fail(intake, failure);
}

/* Half of the coordinator's memory keeps results off the disk; half is for merging them. */
static size_t result_memory(const struct job *job)
{
    return working_memory(job->local.config.memory) / 2;
}

static bool start(struct job *job, struct error *error)
{
    const struct job_options *options = job->options;
    job->intake = intake_create(job->folder);
    struct coordinator_plan plan = {
        .spec = &options->spec,
        .folder = job->folder,
        .memory = result_memory(job),
        .intake = job->intake,
        .observer = monitor_observer(job->monitor),
        .bundle = buffer_bytes(&job->bundle),
        .attempts = options->attempts,
        .timeout_ms = options->worker_timeout_ms,
        .local_crew = true,
    };
    if (!(job->coordinator = coordinator_create(&plan, error)))
        return false;

    job->local.config.coordinator.port = coordinator_port(job->coordinator);
    snprintf(job->local.config.folder, sizeof job->local.config.folder, "%s", job->folder);
    job->local.timeout_ms = options->worker_timeout_ms;
    job->local.fail = fail_intake;
    job->local.context = job->intake;
    job->feeder = (struct feeder){.options = options, .folder = job->folder, .intake = job->intake};
    return (job->crew = crew_start(&job->local, error)) &&
           (job->feeding = feeder_start(&job->feeder, error));
}

static bool run(struct job *job, struct error *error)
{
    bool ok = coordinator_run(job->coordinator, error);
    crew_dismiss(job->crew);
    if (!ok)
        return false;
    pthread_join(job->feeder.thread, NULL);
    job->feeding = false;
    /* Now, while no worker is left to do it should this process be killed. */
    remove_tree(job->folder);

    const struct job_options *options = job->options;
    struct result_plan plan = {
        .spec = &options->spec,
        .coordinator = job->coordinator,
        .in_parts = options->output.folder,
        .memory = result_memory(job),
        .temp = temp_parent(&options->host),
    };
    return job_review(&options->spec, coordinator_totals(job->coordinator), error) &&
           (result_write(&plan, job->output, error) || error->kind == ERROR_CANCELLED);
}

static int conclude(struct job *job, const struct error *failure)
{
    struct counters none = {0};
    const struct counters *totals = job->coordinator ? coordinator_totals(job->coordinator) : &none;
    struct error error;
    bool reported = !job->monitor || monitor_conclude(job->monitor, totals, failure, &error);
    int status = reported ? EXIT_SUCCESS : exit_status_of(&error);
    return failure ? exit_status_of(failure) : status;
}

static void finish(struct job *job)
{
    coordinator_destroy(job->coordinator);
    crew_destroy(job->crew);
    if (job->intake)
        intake_destroy(job->intake);
    if (job->monitor)
        monitor_destroy(job->monitor);
    output_destroy(job->output);
    cleanup_now(job->folder);
    free(job->folder);
    buffer_finish(&job->bundle);
}

static int preview(struct job *job)
{
    struct error error;
    struct buffer text = {0};
    uint64_t input_bytes;
    bool ok = inputs_check(job->options, &input_bytes, &error) && make_folder(job, &error) &&
              preview_job(job->options, job->folder, &text, &error);
    int status = ok ? print_result(buffer_bytes(&text)) : exit_status_of(&error);
    buffer_finish(&text);
    return status;
}

int job_main(struct job_options *options)
{
    struct job job = {.options = options};
    struct error error;
    int status;
    if (options->preview)
        status = preview(&job);
    else
        status = conclude(&job, prepare(&job, &error) && start(&job, &error) && run(&job, &error)
                                    ? NULL
                                    : &error);
    if (job.feeding) { /* it may be stuck on a pipe, and uses much of what finish() would free */
        cleanup_run();
        _exit(status);
    }
    finish(&job);
    return status;
}
