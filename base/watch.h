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

/* Progress alone, cheap enough for each record, since only the working thread writes it. False
 * where watch_advance() would fail. */
static inline bool watch_tick(struct watch *watch)
{
    uint_fast64_t progress = atomic_load_explicit(&watch->progress, memory_order_relaxed);
    atomic_store_explicit(&watch->progress, progress + 1, memory_order_relaxed);
    return !atomic_load_explicit(&watch->cancelled, memory_order_relaxed);
}

/* Starts the wait for progress anew. Returns the limit that held before. */
static inline int64_t watch_swap_stall_limit(struct watch *watch, int64_t limit_ms)
{
    watch_tick(watch);
    int64_t before_ms = atomic_load_explicit(&watch->stall_limit_ms, memory_order_relaxed);
    atomic_store_explicit(&watch->stall_limit_ms, limit_ms, memory_order_release);
    return before_ms;
}
