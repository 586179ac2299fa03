#include "base/hash.h"
#include "base/random.h"
#include "input/line_endings.h"
#include "job/builtin/aggregates.h"
#include "job/builtin/group.h"
#include "job/builtin/keys.h"
#include "job/builtin/records.h"
#include "job/number/decimal_order.h"
#include "runs/key.h"

struct group_mapper {
    struct job_mapper base;
    const struct job_context *context;
    struct records *records;
    struct keys *keys;
    struct numbers numbers;
    struct aggregates aggregates;
    struct table states, values; /* the second holds the series */

    struct cut_failure *failure; /* for the batch whose keys are coming */
    record_id found[BATCH_RECORDS];
    struct bytes good_keys[BATCH_RECORDS], value_keys[BATCH_RECORDS];
    uint16_t good_rows[BATCH_RECORDS];
    struct buffer value_text, packed;
};

static void pack_state(struct group_mapper *mapper, struct record *record)
{
    aggregates_pack(&mapper->aggregates, record->value, &mapper->packed);
}

static void pack_value(struct group_mapper *mapper, struct record *record)
{
    if (record->value_size)
        pack_number(&mapper->packed, *state_count(record->value, 0));
}

/* Packs several values before it copies any, since reading what was just written byte by byte
 * stalls the processor. */
static inline bool write_packed(struct group_mapper *mapper, struct record *const *records,
                                size_t count, void (*pack)(struct group_mapper *, struct record *),
                                struct error *error)
{
    enum { AT_ONCE = 32 };
    for (size_t first = 0; first < count; first += AT_ONCE) {
        size_t size = MIN(count - first, AT_ONCE), starts[AT_ONCE + 1];
        buffer_reserve(&mapper->packed, 1);
        starts[0] = mapper->packed.size = 0;
        for (size_t at = 0; at < size; at++) {
            pack(mapper, records[first + at]);
            starts[at + 1] = mapper->packed.size;
        }
        for (size_t at = 0; at < size; at++) {
            struct bytes value = {mapper->packed.data + starts[at], starts[at + 1] - starts[at]};
            if (!run_write(mapper->context->output, record_key(records[first + at]), value, error))
                return false;
        }
    }
    return true;
}

static bool write_states(void *context, struct record *const *records, size_t count,
                         struct error *error)
{
    return write_packed(context, records, count, pack_state, error);
}

static bool write_values(void *context, struct record *const *records, size_t count,
                         struct error *error)
{
    return write_packed(context, records, count, pack_value, error);
}

static uint32_t partition_by_group(void *context, struct bytes key)
{
    const struct job_context *job = ((const struct group_mapper *)context)->context;
    key.size = key_closed_size(key, job->spec->key_columns);
    return hash_partition(key, job->partitions);
}

static bool drain_table(struct group_mapper *mapper, struct table *table, struct error *error)
{
    bool of_states = table == &mapper->states;
    struct drain drain = {
        .partitions = mapper->context->partitions,
        .context = mapper,
        .partition = of_states || mapper->context->partitions == 1 ? NULL : partition_by_group,
        .write = of_states ? write_states : write_values,
        .writer = mapper->context->output,
        .watch = mapper->context->watch,
    };
    bool ok = table_drain(table, &drain, error);
    if (of_states)
        decimal_heap_clear(&mapper->aggregates.heap);
    return ok;
}

static bool flush(struct job_mapper *base, struct error *error)
{
    struct group_mapper *mapper = (struct group_mapper *)base;
    return drain_table(mapper, &mapper->states, error) &&
           drain_table(mapper, &mapper->values, error);
}

static bool add_to_states(struct group_mapper *mapper, const struct key_batch *keys,
                          struct error *error)
{
    struct table *table = &mapper->states;
    table_find(table, keys->keys, keys->count, mapper->aggregates.state_size, mapper->found);
    aggregates_add(&mapper->aggregates, &mapper->numbers, keys->rows, table, mapper->found,
                   keys->count);
    return !table_is_full(table, mapper->aggregates.heap.bytes) ||
           drain_table(mapper, table, error);
}

/* Fills `value_keys` from the keys from *next on, and returns their count. A missing number gives
 * no key. It may stop early, since every word of a line can bring the same long value. */
static size_t join_values(struct group_mapper *mapper, const struct key_batch *keys, size_t index,
                          size_t *next)
{
    const struct series *series = &mapper->aggregates.series[index];
    struct buffer *text = &mapper->value_text;
    size_t count = text->size = 0, at = *next;
    for (; at < keys->count && text->size < MIB; at++) {
        size_t row = keys->rows ? keys->rows[at] : at, start = text->size;
        buffer_append_padded(text, keys->keys[at]);
        buffer_append_byte(text, (char)index);
        if (series->numeric) {
            struct decimal number = decimal_column_at(mapper->numbers.columns[series->field], row);
            if (!decimal_has_value(number.kind)) {
                text->size = start;
                continue;
            }
            decimal_order_append(text, &number, false);
        } else {
            buffer_append_padded(text, mapper->numbers.batch->columns[series->field][row]);
        }
        mapper->value_keys[count++].size = text->size - start;
    }
    *next = at;
    const char *key = text->data;
    for (at = 0; at < count; key += mapper->value_keys[at++].size)
        mapper->value_keys[at].data = key;
    return count;
}

static bool add_to_series(struct group_mapper *mapper, const struct key_batch *keys, size_t index,
                          struct error *error)
{
    struct table *table = &mapper->values;
    bool counted = mapper->aggregates.series[index].numeric;
    for (size_t next = 0; next < keys->count;) {
        size_t count = join_values(mapper, keys, index, &next);
        table_find(table, mapper->value_keys, count, counted ? sizeof(uint64_t) : 0, mapper->found);
        for (size_t at = 0; counted && at < count; at++)
            ++*state_count(table_record(table, mapper->found[at])->value, 0);
        if (table_is_full(table, 0) && !drain_table(mapper, table, error))
            return false;
    }
    return true;
}

/* Numbers are checked by key, so that a line where -e or -w finds none is never bad. */
static bool take_keys(void *context, const struct key_batch *keys, struct error *error)
{
    struct group_mapper *mapper = context;
    struct key_batch good = {0, mapper->good_keys, mapper->good_rows};
    if (UNLIKELY(mapper->numbers.any_bad)) {
        for (size_t at = 0; at < keys->count; at++) {
            uint16_t row = keys->rows ? keys->rows[at] : (uint16_t)at;
            bool usable;
            if (!numbers_check(&mapper->numbers, row, &usable, mapper->failure))
                return false;
            mapper->good_keys[good.count] = keys->keys[at];
            mapper->good_rows[good.count] = row;
            good.count += usable;
        }
        keys = &good;
    }
    /* Without a state, a group shows by its text values, of which even empty ones are kept. */
    bool by_values = mapper->aggregates.state_size == 0 && mapper->aggregates.series_count > 0;
    bool ok = by_values || add_to_states(mapper, keys, error);
    for (size_t index = 0; ok && index < mapper->aggregates.series_count; index++)
        ok = add_to_series(mapper, keys, index, error);
    return ok;
}

static bool take_batch(void *context, struct batch *batch, struct cut_failure *failure)
{
    struct group_mapper *mapper = context;
    mapper->failure = failure;
    numbers_parse(&mapper->numbers, batch);
    return keys_of_batch(mapper->keys, batch, failure);
}

static bool take_block(void *context, struct bytes block, size_t *lines,
                       struct cut_failure *failure)
{
    struct group_mapper *mapper = context;
    *lines = count_lines(block);
    return keys_of_block(mapper->keys, block, failure);
}

static bool map(struct job_mapper *base, struct reader *reader, struct error *error)
{
    return records_read(((struct group_mapper *)base)->records, reader, error);
}

static void destroy(struct job_mapper *base)
{
    struct group_mapper *mapper = (struct group_mapper *)base;
    records_destroy(mapper->records);
    keys_destroy(mapper->keys);
    numbers_finish(&mapper->numbers);
    aggregates_finish(&mapper->aggregates);
    table_finish(&mapper->states);
    table_finish(&mapper->values);
    buffer_finish(&mapper->value_text);
    buffer_finish(&mapper->packed);
    free(mapper);
}

struct job_mapper *group_create_mapper(const struct job_context *context, struct error *error)
{
    const struct job_spec *spec = context->spec;
    struct group_mapper *mapper = NEW(struct group_mapper);
    mapper->base = (struct job_mapper){map, flush, destroy, spec->program.maps.count > 0};
    mapper->context = context;
    numbers_init(&mapper->numbers, context);
    aggregates_init(&mapper->aggregates, spec);
    size_t values_memory = !mapper->aggregates.series_count ? 0
                           : mapper->aggregates.state_size  ? context->memory / 3 * 2
                                                            : context->memory;
    table_init(&mapper->states, context->memory - values_memory, random_id());
    table_init(&mapper->values, values_memory, random_id());

    struct keys_output keys = {mapper, take_keys,
                               .all_closed = mapper->aggregates.series_count > 0};
    struct records_output records = {mapper, take_batch,
                                     spec->words || spec->pattern ? take_block : NULL};
    mapper->keys = keys_create(spec, keys, error);
    mapper->records = mapper->keys ? records_create(context, records, error) : NULL;
    if (mapper->records)
        return &mapper->base;
    destroy(&mapper->base);
    return NULL;
}
