#pragma once

#include "job/job.h"
#include "proto/worker.h"

/* Runs map tasks until the process ends. */
_Noreturn void mapper_serve(struct worker *worker, struct job_context *context);
