#include "runs/table.h"

#include "base/hash.h"
#include "base/random.h"
#include "runs/sort.h"

enum {
    SLOTS_MIN = 1 << 13,
    SPARSE_SLOTS_MAX = 1 << 17,   /* so small an index is kept nearly empty, and never collides */
    JUDGED_RECORDS_MIN = 1 << 17, /* fewer say too little about how often keys repeat */
    SAMPLE_ONE_IN = 1024,
};

/* A run of this size is looked up and sorted largely within the cache. */
#define FIRST_RUN_BYTES (20 * MIB)

/* Record ids and slot numbers have 32 bits. */
#define TABLE_MEMORY_MAX (8192 * MIB)

void table_init(struct table *table, size_t memory, uint64_t seed)
{
    *table = (struct table){.memory = MIN(memory, TABLE_MEMORY_MAX), .run_bytes = FIRST_RUN_BYTES};
    for (size_t i = 0; i < COUNT_OF(table->seeds); i++)
        table->seeds[i] = random_next(&seed);
    table->sample = NEW(struct table_sample);
    pages_reserve(&table->arena, 256 * KIB);
    /* Id 0, which empty slots hold, is a record that no key equals. */
    *table_record(table, 0) = (struct record){.key_size = RECORD_MOVED, .value_size = 8};
    table->arena_used = sizeof(struct record);
}

void table_finish(struct table *table)
{
    pages_finish(&table->arena);
    pages_finish(&table->scratch);
    free(table->sample);
    *table = (struct table){0};
}

/* Keys that come back after they have left call for the index, and then for a larger table. */
static void plan_next_run(struct table *table)
{
    struct table_sample *sample = table->sample;
    bool keys_return = sample->returns * 2 > sample->additions;
    bool full = table->arena_used >= table->run_bytes;
    if (keys_return && full && !table->bypassed)
        table->run_bytes *= 2;
    else if (full) /* runs also lengthen as they add up, to keep the merge narrow */
        table->run_bytes += FIRST_RUN_BYTES / 16;
    table->trusted = keys_return && (full || table->bypassed);
    table->bypassed &= !keys_return;
    sample->returns = sample->additions = 0;
}

void table_clear(struct table *table)
{
    plan_next_run(table);
    if (table->bypassed)
        table->slot_count = 0;
    if (table->slot_count > 0)
        memset(table->scratch.data, 0, (table->slot_count + 1) * sizeof(struct table_slot));
    table->arena_used = sizeof(struct record);
    table->records = table->lookups = 0;
}

static inline struct record *add_record(struct table *table, struct bytes key, size_t value_size,
                                        record_id *id)
{
    size_t start = table->arena_used;
    table->arena_used += record_bytes(key.size, value_size);
    if (UNLIKELY(table->arena_used > table->arena.size))
        pages_reserve(&table->arena, table->arena_used + MIN(table->arena_used * 7, table->memory));
    __builtin_prefetch(table->arena.data + start + 1024, 1);
    table->records++;
    *id = (record_id)(start / 8);
    struct record *record = table_record(table, *id);
    *record = (struct record){(uint32_t)key.size, (uint32_t)value_size};
    return record;
}

record_id table_append(struct table *table, struct bytes key, struct bytes value)
{
    record_id id;
    copy_padded(copy_padded(add_record(table, key, value.size, &id)->value, value), key);
    return id;
}

static inline record_id append_zeroed(struct table *table, struct bytes key, uint32_t value_size)
{
    record_id id;
    char *value = add_record(table, key, value_size, &id)->value;
    if (value_size <= 64)
        memset(value, 0, 64);
    else
        memset(value, 0, value_size);
    copy_padded(value + value_size, key);
    return id;
}

/* XXH3 branches on a key's length, which costs more than hashing does where lengths vary. So keys
 * of up to one stretch, and of up to four, each take a fixed path. */
enum { MEDIUM_STRETCHES = 4, MEDIUM_BYTES = MEDIUM_STRETCHES * sizeof(stretch) };

static inline bool is_long(struct bytes key)
{
    return key.size > sizeof(stretch);
}

/* Where a long key's stretches start. They overlap rather than pass its end. */
static inline size_t stretch_start(size_t index, size_t key_size)
{
    return index ? at_most(index * sizeof(stretch), key_size - sizeof(stretch)) : 0;
}

static inline uint64_t mix(uint64_t a, uint64_t b)
{
    return a * b ^ (uint64_t)((unsigned __int128)a * b >> 64);
}

static inline uint32_t finish_hash(uint64_t mixed)
{
    return (uint32_t)(mixed * 0x9e3779b97f4a7c15 >> 32);
}

static inline uint32_t hash_short(const struct table *table, struct bytes key)
{
    stretch head = stretch_load(key.data) & stretch_first(key.size);
    uint64_t halves[2];
    memcpy(halves, &head, sizeof halves);
    return finish_hash(mix(halves[0] ^ table->seeds[0], (halves[1] ^ table->seeds[1]) + key.size));
}

static inline uint32_t hash_long(const struct table *table, struct bytes key)
{
    if (key.size > MEDIUM_BYTES)
        return (uint32_t)hash_seeded(key, table->seeds[0]);
    uint64_t mixed = key.size;
    for (size_t i = 0; i < MEDIUM_STRETCHES; i++) {
        const char *at = key.data + stretch_start(i, key.size);
        mixed +=
            mix(load_le64(at) ^ table->seeds[2 * i], load_le64(at + 8) ^ table->seeds[2 * i + 1]);
    }
    return finish_hash(mixed);
}

static inline bool long_key_equals(struct bytes key, struct bytes held)
{
    if (key.size > MEDIUM_BYTES)
        return bytes_equal(key, held);
    stretch difference = {0};
    for (size_t i = 0; i < MEDIUM_STRETCHES; i++) {
        size_t start = stretch_start(i, key.size);
        difference |= stretch_load(key.data + start) ^ stretch_load(held.data + start);
    }
    return !stretch_any(difference) & (key.size == held.size);
}

/* The hash's top bits choose, so that growing the index reads and writes it in order. */
static inline size_t home_of(uint32_t hash, size_t slot_count)
{
    return (size_t)((uint64_t)hash * slot_count >> 32);
}

static inline struct table_slot *slots_of(const struct table *table)
{
    return (struct table_slot *)table->scratch.data;
}

static size_t slots_for(const struct table *table, size_t records)
{
    size_t count = MAX(table->slot_count, SLOTS_MIN);
    while (records > count / (count < SPARSE_SLOTS_MAX ? 16 : 2))
        count *= 2;
    return count;
}

static void resize_index(struct table *table, size_t slot_count)
{
    struct pages index = {0};
    pages_reserve(&index, slot_count * sizeof(struct table_slot));
    struct table_slot *slots = (struct table_slot *)index.data;
    for (size_t old = 0; old < table->slot_count; old++) {
        struct table_slot slot = slots_of(table)[old];
        if (!slot.record)
            continue;
        size_t at = home_of(slot.hash, slot_count);
        while (slots[at].record)
            at = (at + 1) & (slot_count - 1);
        slots[at] = slot;
    }
    pages_finish(&table->scratch);
    table->scratch = index;
    table->scratch_used = slot_count * sizeof(struct table_slot);
    table->slot_count = slot_count;
}

/* The key's slot, or the empty one where it belongs. */
static inline struct table_slot *probe(const struct table *table, struct bytes key, uint32_t hash)
{
    for (size_t at = home_of(hash, table->slot_count);; at = (at + 1) & (table->slot_count - 1)) {
        struct table_slot *slot = slots_of(table) + at;
        if (!slot->record ||
            (slot->hash == hash && bytes_equal(record_key(table_record(table, slot->record)), key)))
            return slot;
    }
}

/* A batch goes through one short loop for each step, so that its cache misses overlap. The rare
 * cases are put on lists without a branch, and seen to afterwards. */
struct lookup {
    const struct bytes *keys;
    size_t count, long_count, missed_count;
    uint32_t hashes[TABLE_BATCH_MAX];
    uint16_t longs[TABLE_BATCH_MAX], missed[TABLE_BATCH_MAX + 1];
};

static void hash_keys(const struct table *table, struct lookup *restrict lookup)
{
    /* Without an index, any address will do that needs no walk through the page tables. */
    const struct table_slot *slots = table->bypassed ? (const void *)table : slots_of(table);
    size_t slot_count = table->bypassed ? 0 : table->slot_count, long_count = 0;
    for (size_t i = 0; i < lookup->count; i++) {
        uint32_t hash = lookup->hashes[i] = hash_short(table, lookup->keys[i]);
        lookup->longs[long_count] = (uint16_t)i;
        long_count += is_long(lookup->keys[i]);
        __builtin_prefetch(slots + home_of(hash, slot_count));
    }
    for (size_t j = 0; j < long_count; j++) {
        size_t i = lookup->longs[j];
        uint32_t hash = lookup->hashes[i] = hash_long(table, lookup->keys[i]);
        __builtin_prefetch(slots + home_of(hash, slot_count));
    }
    lookup->long_count = long_count;
}

/* Most keys that are present stand in their home slot or the next. */
static void guess_records(const struct table *table, const struct lookup *lookup,
                          record_id *restrict found)
{
    for (size_t i = 0; i < lookup->count; i++) {
        uint32_t hash = lookup->hashes[i];
        const struct table_slot *slot = slots_of(table) + home_of(hash, table->slot_count);
        slot += slot->hash != hash;
        found[i] = slot->record & (0 - (uint32_t)(slot->hash == hash));
        __builtin_prefetch(table_record(table, found[i]));
        __builtin_prefetch((const char *)table_record(table, found[i]) + 31);
    }
}

static void check_guesses(const struct table *table, struct lookup *restrict lookup,
                          record_id *restrict found)
{
    for (size_t j = 0; j < lookup->long_count; j++) {
        size_t i = lookup->longs[j];
        bool equal = long_key_equals(lookup->keys[i], record_key(table_record(table, found[i])));
        found[i] &= 0 - (record_id)equal;
    }
    size_t missed_count = 0;
    for (size_t i = 0; i < lookup->count; i++) {
        struct bytes key = lookup->keys[i], held = record_key(table_record(table, found[i]));
        stretch difference = stretch_load(key.data) ^ stretch_load(held.data);
        lookup->missed[missed_count] = (uint16_t)i;
        missed_count += stretch_any(difference & stretch_first(key.size)) | (key.size != held.size);
    }
    lookup->missed_count = missed_count;
}

static inline record_id add_key(struct table *table, struct bytes key, uint32_t hash,
                                uint32_t value_size)
{
    if (UNLIKELY(hash % SAMPLE_ONE_IN == 0)) {
        struct table_sample *sample = table->sample;
        uint32_t *seen = &sample->hashes[hash / SAMPLE_ONE_IN % COUNT_OF(sample->hashes)];
        sample->additions++;
        sample->returns += *seen == hash;
        *seen = hash;
    }
    return append_zeroed(table, key, value_size);
}

static bool index_is_useless(const struct table *table)
{
    size_t repeats = table->lookups - table->records;
    return !table->trusted && table->records >= JUDGED_RECORDS_MIN && repeats < table->records / 8;
}

void table_find(struct table *table, const struct bytes *keys, size_t count, uint32_t value_size,
                record_id *found)
{
    table->bypassed = table->bypassed || index_is_useless(table);
    table->lookups += count;
    size_t slot_count = table->bypassed ? 0 : slots_for(table, table->records + count);
    if (slot_count > table->slot_count)
        resize_index(table, slot_count);

    struct lookup lookup;
    lookup.keys = keys;
    lookup.count = count;
    hash_keys(table, &lookup);
    if (table->bypassed) {
        for (size_t i = 0; i < count; i++)
            found[i] = add_key(table, keys[i], lookup.hashes[i], value_size);
        return;
    }

    guess_records(table, &lookup, found);
    check_guesses(table, &lookup, found);
    for (size_t j = 0; j < lookup.missed_count; j++) {
        size_t i = lookup.missed[j];
        uint32_t hash = lookup.hashes[i];
        struct table_slot *slot = probe(table, keys[i], hash);
        if (!slot->record)
            *slot = (struct table_slot){hash, add_key(table, keys[i], hash, value_size)};
        found[i] = slot->record;
    }
}

record_id table_replace(struct table *table, record_id id, struct bytes value)
{
    struct record *old = table_record(table, id);
    size_t old_bytes = record_bytes(old->key_size, old->value_size);
    if (record_bytes(old->key_size, value.size) == old_bytes) {
        memmove(old->value + value.size, record_key(old).data, old->key_size);
        memmove(old->value, value.data, value.size);
        old->value_size = (uint32_t)value.size;
        return id;
    }

    record_id moved;
    struct record *record = add_record(table, record_key(old), value.size, &moved);
    table->records--;
    old = table_record(table, id);
    struct bytes key = record_key(old);
    memcpy(record->value, value.data, value.size);
    memcpy(record->value + value.size, key.data, key.size);
    if (!table->bypassed && table->slot_count > 0)
        probe(table, key, is_long(key) ? hash_long(table, key) : hash_short(table, key))->record =
            moved;
    *old = (struct record){RECORD_MOVED, (uint32_t)old_bytes};
    memcpy(old->value, &moved, sizeof moved);
    return moved;
}

bool table_is_full(const struct table *table, size_t held_elsewhere)
{
    if (table->arena_used >= table->run_bytes)
        return true;
    /* The index makes way for the sort, but stands beside its successor while it grows. */
    bool indexed = table->lookups > 0 && !table->bypassed;
    size_t slots = indexed ? slots_for(table, table->records + TABLE_BATCH_MAX) : 0;
    size_t growth = slots > table->slot_count ? slots * sizeof(struct table_slot) : 0;
    size_t scratch = MAX(table->scratch_used + growth, table->records * SORT_BYTES_PER_RECORD);
    return table->records > 0 && table->arena_used + held_elsewhere + scratch >= table->memory;
}
