/* Turns a job's input arguments into tasks, on a thread of its own: walking overlaps mapping, and
 * a pipe may block for as long as it likes. */
#pragma once

#include "cli/options.h"
#include "coordinator/intake.h"

/* Fails for a path that is missing or unreadable. *bytes may be INPUT_SIZE_UNKNOWN. */
bool inputs_check(const struct job_options *options, uint64_t *bytes, struct error *error);

/* Plans every input in order. Fails if they yield no file at all. */
bool inputs_plan(const struct job_options *options, const char *folder, planner_output *output,
                 void *context, struct error *error);

struct feeder {
    const struct job_options *options;
    const char *folder;
    struct intake *intake;
    pthread_t thread;
};

/* The thread ends the intake, or fails it. It can be joined only once it has done so. */
bool feeder_start(struct feeder *feeder, struct error *error);
