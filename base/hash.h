#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/bytes.h"

/* The same on every platform and in every release: partitions, and so results, depend on it. */
static inline uint64_t hash_bytes(struct bytes span)
{
    return XXH3_64bits(span.data, span.size);
}

static inline uint64_t hash_seeded(struct bytes span, uint64_t seed)
{
    return XXH3_64bits_withSeed(span.data, span.size, seed);
}

static inline uint32_t hash_partition(struct bytes key, uint32_t partitions)
{
    return (uint32_t)(((hash_bytes(key) >> 32) * partitions) >> 32);
}
