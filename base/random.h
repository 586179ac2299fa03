#pragma once

#include <stddef.h>
#include <stdint.h>

/* From the kernel; fit for keys. */
void random_fill(void *target, size_t size);
uint64_t random_id(void);

/* SplitMix64, for data that a seed must replay. */
static inline uint64_t random_next(uint64_t *state)
{
    uint64_t mixed = *state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
}

static inline uint64_t random_below(uint64_t *state, uint64_t bound)
{
    return random_next(state) % bound;
}
