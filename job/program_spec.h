/* The part of a job that is the user's own code: commands and shared objects. */
#pragma once

#include "base/error.h"
#include "base/memory.h"

struct map_program {
    char *command; /* --map; NULL for a shared object */
    char *object;  /* --job */
};

struct program_spec {
    ARRAY(struct map_program) maps; /* a piece's `program` indexes these; none is the identity */
    char *combine, *reduce;
    uint32_t partitions;
    int64_t task_timeout_ms;
};

enum setting_outcome { SETTING_TAKEN, SETTING_UNKNOWN, SETTING_INVALID };

/* These work as their namesakes in job/spec.h, which call them. */
void program_spec_init(struct program_spec *spec);
enum setting_outcome program_spec_set(struct program_spec *spec, const char *name,
                                      const char *value, struct error *error);
bool program_spec_complete(struct program_spec *spec, struct error *error);
void program_spec_finish(struct program_spec *spec);
