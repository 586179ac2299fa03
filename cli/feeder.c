#include "cli/feeder.h"

#include "base/process.h"

bool inputs_check(const struct job_options *options, uint64_t *bytes, struct error *error)
{
    *bytes = 0;
    ARRAY_EACH (input, options->inputs)
        if (!planner_check_path(input->path, bytes, error))
            return false;
    return true;
}

static bool report_no_files(const struct job_options *options, struct error *error)
{
    const struct planner_settings *planning = &options->planning;
    return error_set(error, "no input files in %s%s%s", options->inputs.items[0].path,
                     options->inputs.count > 1 ? " or the other paths" : "",
                     planning->includes.count + planning->excludes.count > 0
                         ? "; check --include and --exclude, which match base names"
                     : planning->hidden ? ""
                                        : "; names that start with a dot need --hidden");
}

bool inputs_plan(const struct job_options *options, const char *folder, planner_output *output,
                 void *context, struct error *error)
{
    struct planner_settings settings = options->planning;
    settings.folder = folder;
    const char *own_paths[] = {folder, options->output.path, options->report};
    for (size_t i = 0; i < COUNT_OF(own_paths); i++)
        if (own_paths[i])
            ARRAY_PUSH(settings.own_paths, own_paths[i]);
    if (!options->output.path) /* it may be a file in a folder that is read */
        ARRAY_PUSH(settings.own_paths, "/dev/stdout");

    struct planner *planner = planner_create(&settings, &options->spec.input, output, context);
    bool ok = true;
    ARRAY_EACH (input, options->inputs)
        ok = ok && planner_add(planner, input->path, input->program, error);
    ok = ok && planner_flush(planner, error) &&
         (planner_file_count(planner) > 0 || report_no_files(options, error));
    planner_destroy(planner);
    free(settings.own_paths.items);
    return ok;
}

static bool add_task(void *context, struct bytes pieces, uint64_t input_bytes, struct error *error)
{
    struct feeder *feeder = context;
    struct task_plan plan = {.site = SITE_COORDINATOR, .bytes = input_bytes};
    return intake_add(feeder->intake, plan, pieces, error);
}

static void *feed(void *opaque)
{
    struct feeder *feeder = opaque;
    struct error error;
    if (inputs_plan(feeder->options, feeder->folder, add_task, feeder, &error))
        intake_end(feeder->intake);
    else
        intake_fail(feeder->intake, &error);
    return NULL;
}

bool feeder_start(struct feeder *feeder, struct error *error)
{
    return thread_start(&feeder->thread, feed, feeder, error);
}
