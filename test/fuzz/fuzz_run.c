/* Merges the input as stored runs: first as it is, when damage must be an error and no crash; then
 * with the records that it holds sorted into sound runs, when the merge must equal qsort. */
#include "base/memory.h"
#include "runs/cursor.h"

enum { RUNS_MAX = 9 };

struct record {
    struct bytes key, value;
    size_t run, place;
};

typedef ARRAY(struct record) record_list;

struct shelf {
    struct store store;
    ARRAY(struct extent) extents[RUNS_MAX];
    size_t count, memory, frame_bytes;
};

static void require(bool condition)
{
    if (!condition)
        abort();
}

static bool keep_frame(void *owner, const struct run_frame *frame, struct error *error)
{
    struct shelf *shelf = owner;
    struct extent extent = {shelf->store.size, (uint32_t)frame->data.size,
                            (uint32_t)frame->largest};
    ARRAY_PUSH(shelf->extents[frame->partition], extent);
    return store_append(&shelf->store, frame->data, error);
}

/* Empties the shelf. True if the merge gave `count` records: those expected, if there are any. */
static bool merges_to(struct shelf *shelf, const struct record *expected, size_t count)
{
    struct stored_run runs[RUNS_MAX];
    for (size_t run = 0; run < shelf->count; run++)
        runs[run] = (struct stored_run){&shelf->store, shelf->extents[run].items,
                                        shelf->extents[run].count};
    struct watch watch = {0};
    struct error error;
    struct merge *merge = merge_create(runs, shelf->count, shelf->memory, "/tmp", &watch, &error);
    struct merged_batch batch = {.count = 1};
    size_t seen = 0;
    while (merge && merge_next(merge, &batch, &error) && batch.count > 0) {
        for (size_t i = 0; expected && i < batch.count; i++) {
            const struct record *record = &expected[seen + i];
            require(seen + i < count && bytes_equal(batch.records[i].key, record->key) &&
                    bytes_equal(batch.records[i].value, record->value) &&
                    batch.records[i].same_key ==
                        (record > expected && bytes_equal(record[-1].key, record->key)));
        }
        seen += batch.count;
    }
    require(batch.count > 0 || seen == count);
    merge_destroy(merge);
    store_finish(&shelf->store);
    for (size_t run = 0; run < RUNS_MAX; run++)
        shelf->extents[run].count = 0;
    return batch.count == 0;
}

/* False if the run is damaged. Each record owns its key. */
static bool parse_run(struct bytes bytes, size_t run, record_list *records)
{
    struct bytes key = bytes_of("");
    for (struct unpacker from = {.rest = bytes}; unpack_more(&from);) {
        uint64_t shared = unpack_number(&from), suffix_size = unpack_number(&from);
        uint64_t value_size = unpack_number(&from);
        if (from.failed || shared > key.size || suffix_size > from.rest.size ||
            value_size > from.rest.size - suffix_size)
            return false;
        char *whole = allocate(shared + suffix_size, 1);
        memcpy(whole, key.data, shared);
        memcpy(whole + shared, from.rest.data, suffix_size);
        key = (struct bytes){whole, shared + suffix_size};
        struct bytes value = {from.rest.data + suffix_size, value_size};
        ARRAY_PUSH(*records, (struct record){key, value, run, records->count});
        from.rest = bytes_after(from.rest, suffix_size + value_size);
    }
    return true;
}

static void merge_raw(struct shelf *shelf, struct unpacker from, record_list *records)
{
    bool sound = true;
    struct error error;
    for (; shelf->count < RUNS_MAX && unpack_more(&from); shelf->count++) {
        struct bytes run = unpack_bytes(&from);
        sound &= parse_run(run, shelf->count, records);
        for (size_t at = 0; at < run.size; at += shelf->frame_bytes) {
            struct bytes frame = {run.data + at, MIN(shelf->frame_bytes, run.size - at)};
            keep_frame(shelf, &(struct run_frame){.partition = shelf->count, .data = frame},
                       &error);
        }
    }
    require(merges_to(shelf, NULL, records->count) == sound);
}

static int compare_records(const void *left, const void *right)
{
    const struct record *a = left, *b = right;
    int order = bytes_compare(a->key, b->key);
    return order ? order : (a->place > b->place) - (a->place < b->place);
}

/* The prefix takes keys past the cursor's window, and past the reach of its codes. */
static void merge_sorted(struct shelf *shelf, record_list records, size_t prefix)
{
    ARRAY_EACH (record, records) {
        char *key = allocate(prefix + record->key.size + PADDING_BYTES, 1);
        memcpy(key + prefix, record->key.data, record->key.size);
        free((char *)record->key.data);
        record->key = (struct bytes){key, prefix + record->key.size};
    }
    ARRAY_SORT(records, compare_records);
    struct run_writer writer = {keep_frame, shelf, .frame_bytes = shelf->frame_bytes + prefix / 3};
    struct error error;
    for (uint32_t run = 0; run < shelf->count; run++) {
        run_begin(&writer, run);
        ARRAY_EACH (record, records)
            if (record->run == run)
                run_write(&writer, record->key, record->value, &error);
        run_end(&writer, &error);
    }
    run_writer_finish(&writer);
    require(merges_to(shelf, records.items, records.count));
    ARRAY_EACH (record, records)
        free((char *)record->key.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;
    struct buffer padded = {0};
    buffer_append(&padded, (struct bytes){(const char *)data + 2, size - 2});
    struct shelf shelf = {.frame_bytes = data[0] + 1, .memory = data[1] % 8 == 7 ? 0 : SIZE_MAX};
    store_init(&shelf.store, SIZE_MAX, "");
    record_list records = {0};
    merge_raw(&shelf, (struct unpacker){.rest = buffer_bytes(&padded)}, &records);

    static const size_t prefixes[8] = {3, 60, 700, CODE_WORDS_MAX * CODE_WORD_BYTES - 8};
    size_t prefix = prefixes[data[1] / 32];
    merge_sorted(&shelf, records, prefix * records.count < MIB ? prefix : 0);
    for (size_t run = 0; run < RUNS_MAX; run++)
        free(shelf.extents[run].items);
    free(records.items);
    buffer_finish(&padded);
    return 0;
}
