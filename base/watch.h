/* What a working thread shares with the thread that speaks for it. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/error.h"

struct watch {
    atomic_bool cancelled;
    int cancel_fd; /* readable while `cancelled`, for loops that wait in poll() */
    atomic_uint_fast64_t progress;

    /* Above zero while the thread runs a user's code, which cannot be interrupted: if `progress`
     * stands still for this long, the whole process ends and is replaced. */
    atomic_int_fast64_t stall_limit_ms;

    pthread_mutex_t status_lock;
    char status[256];
};

void watch_init(struct watch *watch);
void watch_finish(struct watch *watch);
void watch_set_cancelled(struct watch *watch, bool cancelled);

/* A line from the user's code about what it is doing. */
void watch_set_status(struct watch *watch, struct bytes status);
void watch_get_status(struct watch *watch, struct buffer *status);

/* Call once a block or so. Notes progress; false if the work is no longer wanted. */
bool watch_advance(struct watch *watch, struct error *error);
