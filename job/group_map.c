#include "base/hash.h"
#include "base/random.h"
#include "job/aggregates.h"
#include "job/decimal_order.h"
#include "job/group.h"
#include "job/keys.h"
#include "job/records.h"
#include "job/words.h"
#include "runs/key.h"

struct group_mapper {
    struct job_mapper base;
    const struct job_context *context;
    struct records *records;
    struct keys *keys;
    struct numbers numbers;
    struct aggregates aggregates;
    struct table table;

    struct cut_failure *failure; /* for the batch whose keys are coming */
    record_id found[BATCH_RECORDS];
    struct bytes good_keys[BATCH_RECORDS], tagged[BATCH_RECORDS];
    uint16_t good_rows[BATCH_RECORDS];
    struct buffer tagged_text, packed;
};

static size_t group_key_size(const struct group_mapper *mapper, struct bytes key)
{
    return key_closed_size(key, mapper->context->spec->key_columns);
}

static uint32_t partition_by_group(void *context, struct bytes key)
{
    const struct group_mapper *mapper = context;
    return hash_partition((struct bytes){key.data, group_key_size(mapper, key)},
                          mapper->context->partitions);
}

static bool write_records(void *context, struct record *const *records, size_t count,
                          struct error *error)
{
    struct group_mapper *mapper = context;
    struct buffer *packed = &mapper->packed;
    for (size_t at = 0; at < count; at++) {
        struct record *record = records[at];
        struct bytes key = record_key(record);
        packed->size = 0;
        if (!mapper->aggregates.series_count || key.data[group_key_size(mapper, key)] == STATE_TAG)
            aggregates_pack(&mapper->aggregates, record->value, packed);
        else if (record->value_size)
            pack_number(packed, *state_count(record->value, 0));
        if (!run_write(mapper->context->output, key, buffer_bytes(packed), error))
            return false;
    }
    return true;
}

static bool flush(struct job_mapper *base, struct error *error)
{
    struct group_mapper *mapper = (struct group_mapper *)base;
    struct drain drain = {
        .partitions = mapper->context->partitions,
        .context = mapper,
        .partition = mapper->aggregates.series_count ? partition_by_group : NULL,
        .write = write_records,
        .writer = mapper->context->output,
        .watch = mapper->context->watch,
    };
    bool ok = table_drain(&mapper->table, &drain, error);
    decimal_heap_clear(&mapper->aggregates.heap);
    return ok;
}

static bool flush_if_full(struct group_mapper *mapper, struct error *error)
{
    return !table_is_full(&mapper->table, mapper->aggregates.heap.bytes) ||
           flush(&mapper->base, error);
}

static bool add_to_states(struct group_mapper *mapper, const struct key_batch *keys,
                          struct error *error)
{
    table_find(&mapper->table, keys->keys, keys->count, mapper->aggregates.state_size,
               mapper->found);
    aggregates_add(&mapper->aggregates, &mapper->numbers, keys->rows, &mapper->table, mapper->found,
                   keys->count);
    return flush_if_full(mapper, error);
}

/* Fills `tagged` with the keys under a tag, and returns their count. A series' values follow the
 * tag, and rows that have no number for it give no key. */
static size_t tag_keys(struct group_mapper *mapper, const struct key_batch *keys, size_t tag,
                       const struct series *series)
{
    struct buffer *text = &mapper->tagged_text;
    size_t count = text->size = 0;
    for (size_t at = 0; at < keys->count; at++) {
        size_t row = keys->rows ? keys->rows[at] : at, start = text->size;
        buffer_append_padded(text, keys->keys[at]);
        buffer_append_byte(text, (char)tag);
        if (series && series->numeric) {
            struct decimal number = decimal_column_at(mapper->numbers.columns[series->field], row);
            if (!decimal_has_value(number.kind)) {
                text->size = start;
                continue;
            }
            decimal_order_append(text, &number, false);
        } else if (series) {
            buffer_append_padded(text, mapper->numbers.batch->columns[series->field][row]);
        }
        mapper->tagged[count++].size = text->size - start;
    }
    const char *next = text->data;
    for (size_t at = 0; at < count; next += mapper->tagged[at++].size)
        mapper->tagged[at].data = next;
    return count;
}

static bool add_to_series(struct group_mapper *mapper, const struct key_batch *keys,
                          struct error *error)
{
    /* Without a state, a group shows by its text values, of which even empty ones are kept. */
    if (mapper->aggregates.state_size) {
        size_t count = tag_keys(mapper, keys, STATE_TAG, NULL);
        if (!add_to_states(mapper, &(struct key_batch){count, mapper->tagged, keys->rows}, error))
            return false;
    }
    for (size_t index = 0; index < mapper->aggregates.series_count; index++) {
        const struct series *series = &mapper->aggregates.series[index];
        size_t count = tag_keys(mapper, keys, FIRST_SERIES_TAG + index, series);
        table_find(&mapper->table, mapper->tagged, count, series->numeric ? sizeof(uint64_t) : 0,
                   mapper->found);
        for (size_t at = 0; series->numeric && at < count; at++)
            ++*state_count(table_record(&mapper->table, mapper->found[at])->value, 0);
        if (!flush_if_full(mapper, error))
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
    return mapper->aggregates.series_count ? add_to_series(mapper, keys, error)
                                           : add_to_states(mapper, keys, error);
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
    *lines = VECTOR_PICK(word_scanner)->count_lines(block);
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
    table_finish(&mapper->table);
    buffer_finish(&mapper->tagged_text);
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
    table_init(&mapper->table, context->memory, random_id());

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
