/* Empties a table: by partition, then in key order. */
#include "base/hash.h"
#include "runs/sort.h"

enum { WRITE_BATCH = 64 };

static inline uint32_t partition_of(const struct drain *drain, struct bytes key)
{
    if (drain->partitions == 1)
        return 0;
    return drain->partition ? drain->partition(drain->context, key)
                            : hash_partition(key, drain->partitions);
}

/* Fills `items` partition after partition, and `ends` with where each one ends. */
static void list_by_partition(const struct table *table, const struct drain *drain,
                              sort_item *items, sort_item *spare, size_t *ends)
{
    size_t count = 0;
    for (size_t at = sizeof(struct record); at < table->arena_used;) {
        const struct record *record = table_record(table, (record_id)(at / 8));
        if (UNLIKELY(record->key_size == RECORD_MOVED)) {
            at += record->value_size;
            continue;
        }
        __builtin_prefetch((const char *)record + 1024);
        uint32_t partition = partition_of(drain, record_key(record));
        ends[partition]++;
        spare[count++] = (sort_item)partition << 32 | at / 8;
        at += record_bytes(record->key_size, record->value_size);
    }
    for (size_t partition = 0, start = 0; partition < drain->partitions; partition++) {
        size_t size = ends[partition];
        ends[partition] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++)
        items[ends[spare[i] >> 32]++] = (record_id)spare[i];
}

static bool copy_records(struct run_writer *writer, struct record *const *records, size_t count,
                         struct error *error)
{
    for (size_t i = 0; i < count; i++)
        if (!run_write(writer, record_key(records[i]), record_value(records[i]), error))
            return false;
    return true;
}

static bool write_records(const struct table *table, const struct drain *drain,
                          const sort_item *items, size_t count, struct error *error)
{
    for (size_t start = 0; start < count; start += WRITE_BATCH) {
        struct record *records[WRITE_BATCH];
        size_t size = MIN(count - start, WRITE_BATCH);
        for (size_t i = 0; i < size; i++) {
            records[i] = table_record(table, (record_id)items[start + i]);
            size_t ahead = MIN(start + i + WRITE_BATCH, count - 1);
            const char *later = (const char *)table_record(table, (record_id)items[ahead]);
            __builtin_prefetch(later);
            __builtin_prefetch(later + 56);
        }
        if (!watch_advance(drain->watch, error) ||
            !(drain->write ? drain->write(drain->context, records, size, error)
                           : copy_records(drain->writer, records, size, error)))
            return false;
    }
    return true;
}

bool table_drain(struct table *table, const struct drain *drain, struct error *error)
{
    if (table->records == 0)
        return true;
    /* What the budget counts as free must be so before the sort takes its share. */
    pages_finish(&table->index);
    pages_release_after(&table->arena, table->arena_used);

    struct pages order = {0};
    pages_reserve(&order, table->records * SORT_BYTES_PER_RECORD);
    sort_item *items = (sort_item *)order.data, *spare = items + table->records;
    size_t *ends = allocate(drain->partitions, sizeof *ends);
    list_by_partition(table, drain, items, spare, ends);

    bool ok = true;
    size_t start = 0;
    for (uint32_t partition = 0; ok && partition < drain->partitions; start = ends[partition++]) {
        size_t count = ends[partition] - start;
        if (count == 0)
            continue;
        sort_records(table, items + start, spare, count);
        if (drain->writer)
            run_begin(drain->writer, partition);
        ok = write_records(table, drain, items + start, count, error) &&
             (!drain->writer || run_end(drain->writer, error));
    }
    free(ends);
    pages_finish(&order);
    table_clear(table);
    return ok;
}
