/* Most significant bytes first. Each round takes a group of records that agree up to some depth,
 * packs the next bytes of each key into the item, and sorts the items as integers, so that keys
 * are seldom touched. Items that tie form the groups of later rounds. */
#include "runs/sort.h"

enum {
    COMPARED_GROUP_MAX = 6,   /* records; a group this small is sorted by comparing keys */
    LEARNED_GROUP_MIN = 1024, /* records; a smaller group does not repay learning its alphabet */
    LEARNED_BYTES_MAX = 16,
    INSERTED_ITEMS_MAX = 24,
    RADIX_BITS_MAX = 11,
    PREFETCH_AHEAD = 12,
};

struct group {
    sort_item *items;
    size_t count, depth;
};

struct sorter {
    const struct table *table;
    unsigned id_bits;
    sort_item id_mask;
    sort_item *spare;
    ARRAY(struct group) waiting;
};

static inline const struct record *record_of(const struct sorter *sorter, sort_item item)
{
    return table_record(sorter->table, (record_id)(item & sorter->id_mask));
}

static inline struct bytes key_from(const struct sorter *sorter, sort_item item, size_t depth)
{
    return bytes_after(record_key(record_of(sorter, item)), depth);
}

static inline void prefetch_key(const struct sorter *sorter, sort_item item, size_t depth)
{
    __builtin_prefetch(record_of(sorter, item));
    __builtin_prefetch(record_of(sorter, item)->value + depth + 24);
}

/* The key of item `i`, in a loop over the whole group. */
static inline struct bytes next_key(const struct sorter *sorter, const struct group *group,
                                    size_t i)
{
    prefetch_key(sorter, group->items[MIN(i + PREFETCH_AHEAD, group->count - 1)], group->depth);
    return key_from(sorter, group->items[i], group->depth);
}

static inline bool key_less(struct bytes a, struct bytes b)
{
    size_t limit = MIN(a.size, b.size), shared = shared_prefix(a.data, b.data, limit);
    return shared < limit ? (uint8_t)a.data[shared] < (uint8_t)b.data[shared] : a.size < b.size;
}

static void sort_by_comparing(const struct sorter *sorter, struct group group)
{
    for (size_t i = 1; i < group.count; i++) {
        sort_item item = group.items[i];
        struct bytes key = key_from(sorter, item, group.depth);
        size_t at = i;
        for (; at > 0 && key_less(key, key_from(sorter, group.items[at - 1], group.depth)); at--)
            group.items[at] = group.items[at - 1];
        group.items[at] = item;
    }
}

static void insert_items(sort_item *target, const sort_item *source, size_t count)
{
    sort_item largest = 0;
    for (size_t i = 0; i < count; i++) {
        /* One step of the insertion needs no branch, and is nearly always all that it takes. */
        sort_item item = source[i], lower = MIN(item, largest);
        target[i] = largest = MAX(item, largest);
        if (i == 0)
            continue;
        size_t at = i - 1;
        for (; at > 0 && target[at - 1] > lower; at--)
            target[at] = target[at - 1];
        target[at] = lower;
    }
}

/* Brings the items to within INSERTED_ITEMS_MAX of their places, in `spare`, and finishes the job
 * on the way back. Each level takes at least four bits of the code, which bounds the recursion. */
// NOLINTNEXTLINE(misc-no-recursion)
static void sort_items(sort_item *items, sort_item *spare, size_t count, unsigned id_bits)
{
    if (count <= INSERTED_ITEMS_MAX) {
        insert_items(items, items, count);
        return;
    }
    sort_item low = UINT64_MAX, high = 0;
    for (size_t i = 0; i < count; i++) {
        low = MIN(low, items[i]);
        high = MAX(high, items[i]);
    }
    low = low >> id_bits << id_bits;
    if ((high - low) >> id_bits == 0)
        return;

    unsigned range_bits = 64 - (unsigned)__builtin_clzll(high - low);
    unsigned radix_bits = MIN(64 - (unsigned)__builtin_clzll(count), RADIX_BITS_MAX);
    unsigned shift = MAX(range_bits - MIN(radix_bits, range_bits), id_bits);
    size_t buckets = (size_t)((high - low) >> shift) + 1;
    uint32_t ends[1 << RADIX_BITS_MAX], fullest = 0;
    memset(ends, 0, buckets * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[(items[i] - low) >> shift]++;
    for (uint32_t bucket = 0, start = 0; bucket < buckets; bucket++) {
        uint32_t size = ends[bucket];
        fullest = MAX(fullest, size);
        ends[bucket] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++)
        spare[ends[(items[i] - low) >> shift]++] = items[i];

    for (uint32_t bucket = 0, start = 0; fullest > INSERTED_ITEMS_MAX && bucket < buckets;
         start = ends[bucket++])
        if (ends[bucket] - start > INSERTED_ITEMS_MAX)
            sort_items(spare + start, items + start, ends[bucket] - start, id_bits);
    insert_items(items, spare, count);
}

static size_t common_prefix(const struct sorter *sorter, const struct group *group)
{
    struct bytes first = next_key(sorter, group, 0);
    size_t shared = first.size;
    for (size_t i = 1; i < group->count && shared > 0; i++) {
        struct bytes key = next_key(sorter, group, i);
        shared = shared_prefix(first.data, key.data, MIN(shared, key.size));
    }
    return shared;
}

/* The code is the bytes as they are, then how many of them the key has. Returns the width. */
static size_t code_plainly(const struct sorter *sorter, const struct group *group)
{
    size_t width = (64 - sorter->id_bits - 3) / 8;
    for (size_t i = 0; i < group->count; i++) {
        struct bytes key = next_key(sorter, group, i);
        size_t size = MIN(key.size, width);
        uint64_t head = load_be64(key.data) & ~(UINT64_MAX >> (8 * size));
        group->items[i] =
            head | (uint64_t)size << sorter->id_bits | (group->items[i] & sorter->id_mask);
    }
    return width;
}

/* A key's first bytes as symbols: 0 past its end, else the byte plus one. */
struct symbols {
    uint16_t at[LEARNED_BYTES_MAX];
};

static inline struct symbols symbols_of(struct bytes key)
{
    typedef uint16_t wide __attribute__((vector_size(sizeof(struct symbols))));
    stretch present = stretch_first(key.size);
    wide numbers = __builtin_convertvector(stretch_load(key.data) & present, wide) +
                   __builtin_convertvector(present & 1, wide);
    struct symbols symbols;
    memcpy(&symbols, &numbers, sizeof symbols);
    return symbols;
}

/* Keys use few byte values at each position: digits, say. Numbering only those that occur fits
 * more positions in the code, and spreads the items evenly over the buckets. */
static size_t code_by_alphabet(const struct sorter *sorter, const struct group *group)
{
    enum { SYMBOLS = 257 };
    uint8_t seen[LEARNED_BYTES_MAX][SYMBOLS] = {0};
    for (size_t i = 0; i < group->count; i++) {
        struct symbols symbols = symbols_of(next_key(sorter, group, i));
        for (size_t position = 0; position < LEARNED_BYTES_MAX; position++)
            seen[position][symbols.at[position]] = 1;
    }

    uint64_t worth[LEARNED_BYTES_MAX][SYMBOLS];
    uint64_t step = UINT64_MAX >> sorter->id_bits;
    size_t width = 0;
    for (; width < LEARNED_BYTES_MAX; width++) {
        uint64_t alphabet = 0, rank = 0;
        for (size_t symbol = 0; symbol < SYMBOLS; symbol++)
            alphabet += seen[width][symbol];
        if (alphabet > step)
            break;
        step /= MAX(alphabet, 1);
        for (size_t symbol = 0; symbol < SYMBOLS; rank += seen[width][symbol++])
            worth[width][symbol] = rank * step << sorter->id_bits;
    }

    for (size_t i = 0; i < group->count; i++) {
        struct symbols symbols = symbols_of(next_key(sorter, group, i));
        sort_item item = group->items[i] & sorter->id_mask;
        for (size_t position = 0; position < width; position++)
            item += worth[position][symbols.at[position]];
        group->items[i] = item;
    }
    return width;
}

static void sort_group(struct sorter *sorter, struct group group)
{
    group.depth += common_prefix(sorter, &group);
    size_t width = group.count < LEARNED_GROUP_MIN ? code_plainly(sorter, &group)
                                                   : code_by_alphabet(sorter, &group);
    sort_items(group.items, sorter->spare, group.count, sorter->id_bits);

    for (size_t start = 0, end; start < group.count; start = end) {
        for (end = start + 1; end < group.count; end++)
            if ((group.items[end] ^ group.items[start]) > sorter->id_mask)
                break;
        if (end - start > 1)
            ARRAY_PUSH(sorter->waiting,
                       (struct group){group.items + start, end - start, group.depth + width});
    }
}

void sort_records(const struct table *table, sort_item *items, sort_item *spare, size_t count)
{
    enum { GROUPS_AHEAD = 4 };
    /* No fewer than 8 bits, so that a plain code and its size fit above them. */
    unsigned id_bits = 64 - (unsigned)__builtin_clzll(table->arena_used / 8 | 0x80);
    struct sorter sorter = {table, id_bits, ((sort_item)1 << id_bits) - 1, spare, {0}};
    if (count > 1)
        ARRAY_PUSH(sorter.waiting, (struct group){items, count, 0});
    while (sorter.waiting.count > 0) {
        struct group group = sorter.waiting.items[--sorter.waiting.count];
        if (sorter.waiting.count >= GROUPS_AHEAD) {
            struct group later = sorter.waiting.items[sorter.waiting.count - GROUPS_AHEAD];
            for (size_t i = 0; i < MIN(later.count, PREFETCH_AHEAD); i++)
                prefetch_key(&sorter, later.items[i], later.depth);
        }
        if (record_of(&sorter, group.items[0])->key_size < group.depth)
            continue; /* the keys ended within the code that they share, so they are equal */
        if (group.count <= COMPARED_GROUP_MAX)
            sort_by_comparing(&sorter, group);
        else
            sort_group(&sorter, group);
    }
    free(sorter.waiting.items);
    for (size_t i = 0; i < count; i++)
        items[i] &= sorter.id_mask;
}
