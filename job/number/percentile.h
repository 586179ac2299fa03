/* A percentile of numbers that stream by in order, interpolated exactly between the two that lie
 * around the rank (count - 1) * P / 100. */
#pragma once

#include "job/number/decimal_state.h"

struct percentile {
    uint64_t share; /* P / 100, times ten to the `places` */
    unsigned places;

    uint64_t ranks[2], weights[2]; /* weights are scaled as the share is */
    struct decimal_state result;
};

/* `percent` is as in struct aggregate_spec, and has at most 16 decimals. */
void percentile_init(struct percentile *percentile, const char *percent);

/* Starts on `count` numbers. */
void percentile_begin(struct percentile *percentile, uint64_t count);

/* The first rank from `rank` on whose number matters; UINT64_MAX if there is none. */
uint64_t percentile_next_rank(const struct percentile *percentile, uint64_t rank);

/* `number` has the ranks from `begin` up to `end`. */
void percentile_take(struct percentile *percentile, const struct decimal *number, uint64_t begin,
                     uint64_t end, struct decimal_heap *heap);
