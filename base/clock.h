#pragma once

#include <stdint.h>
#include <time.h>

static inline int64_t clock_read_us(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static inline int64_t clock_us(void)
{
    return clock_read_us(CLOCK_MONOTONIC);
}

static inline int64_t clock_ms(void)
{
    return clock_us() / 1000;
}

/* Time as a loop that turns several times a second lives it: a long gap between two readings
 * was a pause of this process, which must not count as the silence of others. */
struct awake_clock {
    int64_t last_reading_ms, now_ms;
};

static inline int64_t awake_clock_ms(struct awake_clock *clock)
{
    enum { GAP_MAX_MS = 300 };
    int64_t reading_ms = clock_ms();
    int64_t gap_ms = clock->last_reading_ms ? reading_ms - clock->last_reading_ms : 0;
    clock->last_reading_ms = reading_ms;
    return clock->now_ms += gap_ms < GAP_MAX_MS ? gap_ms : GAP_MAX_MS;
}
