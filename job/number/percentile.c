#include "job/number/percentile.h"

void percentile_init(struct percentile *percentile, const char *percent)
{
    struct decimal number;
    decimal_parse(bytes_of(percent), false, &number);
    *percentile = (struct percentile){
        .share = (uint64_t)number.coefficient,
        .places = (unsigned)(2 - number.exponent),
    };
}

void percentile_begin(struct percentile *percentile, uint64_t count)
{
    uint64_t one = powers_of_ten[percentile->places];
    unsigned __int128 position = (unsigned __int128)percentile->share * (count - 1);
    uint64_t rank = (uint64_t)(position / one), beyond = (uint64_t)position - rank * one;
    percentile->ranks[0] = rank;
    percentile->weights[0] = one - beyond;
    percentile->ranks[1] = beyond ? rank + 1 : UINT64_MAX;
    percentile->weights[1] = beyond;
}

uint64_t percentile_next_rank(const struct percentile *percentile, uint64_t rank)
{
    for (size_t side = 0; side < 2; side++)
        if (percentile->ranks[side] >= rank)
            return percentile->ranks[side];
    return UINT64_MAX;
}

void percentile_take(struct percentile *percentile, const struct decimal *number, uint64_t begin,
                     uint64_t end, struct decimal_heap *heap)
{
    for (size_t side = 0; side < 2; side++)
        if (percentile->ranks[side] >= begin && percentile->ranks[side] < end)
            decimal_add_weighted(&percentile->result, number, percentile->weights[side],
                                 -(int32_t)percentile->places, heap);
}
