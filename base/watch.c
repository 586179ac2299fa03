#include "base/watch.h"

#include <stdio.h>

#include "base/files.h"

void watch_init(struct watch *watch)
{
    *watch = (struct watch){.cancel_fd = wakeup_create(), .status_lock = PTHREAD_MUTEX_INITIALIZER};
}

void watch_finish(struct watch *watch)
{
    close_fd(&watch->cancel_fd);
}

void watch_set_cancelled(struct watch *watch, bool cancelled)
{
    if (atomic_exchange(&watch->cancelled, cancelled) != cancelled)
        (cancelled ? wakeup_raise : wakeup_clear)(watch->cancel_fd);
}

void watch_set_status(struct watch *watch, struct bytes status)
{
    pthread_mutex_lock(&watch->status_lock);
    snprintf(watch->status, sizeof watch->status, "%.*s", BYTES_ARGS(status));
    pthread_mutex_unlock(&watch->status_lock);
}

void watch_get_status(struct watch *watch, struct buffer *status)
{
    pthread_mutex_lock(&watch->status_lock);
    buffer_append(status, bytes_of(watch->status));
    pthread_mutex_unlock(&watch->status_lock);
}

bool watch_advance(struct watch *watch, struct error *error)
{
    atomic_fetch_add_explicit(&watch->progress, 1, memory_order_relaxed);
    return !watch->cancelled || error_raise(error, ERROR_CANCELLED, "cancelled");
}
