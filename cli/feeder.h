/* Turns a job's input arguments into tasks, on a thread of its own: walking overlaps mapping, and
 * a pipe may block for as long as it likes. */
#pragma once

#include "cli/launch/launch.h"

/* Fails for a path that is missing or unreadable. *bytes may be INPUT_SIZE_UNKNOWN. */
bool inputs_check(const struct job_options *options, uint64_t *bytes, struct error *error);

/* A planner that is set up for the job. It must not move. */
struct input_walk {
    struct planner_settings settings;
    struct planner *planner;
};

void input_walk_init(struct input_walk *walk, const struct job_options *options, const char *folder,
                     planner_output *output, void *context);
void input_walk_finish(struct input_walk *walk);

/* Plans every input in order. Fails if they yield no file at all. */
bool inputs_plan(const struct job_options *options, const char *folder, planner_output *output,
                 void *context, struct error *error);

struct feeder {
    const struct job_options *options;
    const char *folder;
    const struct sites *sites;
    struct launch *launch; /* if there are other hosts */
    struct intake *intake;
    pthread_t thread;
    uint32_t site; /* of the input that is being planned */
};

/* The thread ends the intake, or fails it. It can be joined only once it has done so. */
bool feeder_start(struct feeder *feeder, struct error *error);
