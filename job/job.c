#include "job/job.h"

const struct job_kind *job_kind_of(const struct job_spec *spec)
{
    static const struct job_kind *const kinds[] = {
        [JOB_GROUP] = &group_job,
        [JOB_SORT] = &sort_job,
        [JOB_RUN] = &run_job,
    };
    return kinds[spec->command];
}
