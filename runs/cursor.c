#include "runs/cursor.h"

enum {
    READ_BYTES = 16 * 1024,
    RECORDS_BYTES = 8 * 1024,
    SHORT_RECORD_BYTES = 64, /* the window has as many spare bytes in front */
    HEADER_BYTES_MAX = 3 * VARINT_BYTES_MAX,
};

size_t cursor_cost(const struct stored_run *run)
{
    size_t largest = run->count ? run->extents[run->count - 1].largest : 0;
    uint64_t bytes = stored_run_bytes(run);
    return sizeof(struct cursor) + MIN(bytes, READ_BYTES + largest) + MAX(RECORDS_BYTES, largest);
}

void cursor_init(struct cursor *cursor, const struct stored_run *run)
{
    *cursor = (struct cursor){.unread = *run, .unread_bytes = stored_run_bytes(run)};
    cursor->decoded = cursor->window.size = SHORT_RECORD_BYTES;
}

void cursor_finish(struct cursor *cursor)
{
    buffer_finish(&cursor->window);
    buffer_finish(&cursor->records);
}

/* Exactly, as cursor_cost() promises. */
static void make_room(struct buffer *buffer, size_t capacity)
{
    if (capacity <= buffer->capacity)
        return;
    buffer->data = reallocate(buffer->data, capacity + PADDING_BYTES, 1);
    buffer->capacity = capacity;
}

struct stored_record {
    size_t shared, value_size;
    struct bytes body; /* the suffix and the value */
};

/* Returns how many more bytes it needs: 0 if it has taken a record, SIZE_MAX if none would do. */
static inline size_t take_record(struct bytes *rest, struct stored_record *record)
{
    const uint8_t *header = (const uint8_t *)rest->data;
    uint64_t shared = header[0], suffix_size = header[1], value_size = header[2];
    struct unpacker from = {.rest = *rest};
    if (LIKELY(rest->size >= 3 && (shared | suffix_size | value_size) < 0x80)) {
        from.rest = bytes_after(*rest, 3);
    } else {
        shared = unpack_number(&from);
        suffix_size = unpack_number(&from);
        value_size = unpack_number(&from);
        if (from.failed)
            return rest->size < HEADER_BYTES_MAX ? 1 : SIZE_MAX;
        if ((shared | suffix_size | value_size) > INT32_MAX)
            return SIZE_MAX;
    }
    size_t size = suffix_size + value_size;
    if (size > from.rest.size)
        return size - from.rest.size;
    *record = (struct stored_record){shared, value_size, {from.rest.data, size}};
    *rest = bytes_after(from.rest, size);
    return 0;
}

/* `previous` is at or after `target`, or else ends before it. */
static inline void expand(char *target, const char *previous, struct stored_record record)
{
    if (UNLIKELY(record.shared + record.body.size > SHORT_RECORD_BYTES)) {
        memmove(target, previous, record.shared);
        memcpy(target + record.shared, record.body.data, record.body.size);
        return;
    }
    /* Two copies that overlap would stall the next record, which reads what they wrote. */
    static const uint64_t ramp[16] = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX,
                                      UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    const char *is_shared = (const char *)ramp + SHORT_RECORD_BYTES - record.shared;
    stretch parts[SHORT_RECORD_BYTES / sizeof(stretch)];
    for (size_t i = 0, at = 0; i < COUNT_OF(parts); i++, at += sizeof(stretch)) {
        stretch mask = stretch_load(is_shared + at);
        parts[i] = (stretch_load(previous + at) & mask) |
                   (stretch_load(record.body.data - record.shared + at) & ~mask);
    }
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        memcpy(target + i * sizeof(stretch), &parts[i], sizeof(stretch));
}

/* Until the second loop, each head's code is how much its key shares. */
static void decode(struct cursor *cursor)
{
    struct bytes rest = bytes_after(buffer_bytes(&cursor->window), cursor->decoded);
    size_t start = cursor->previous_start, key_size = cursor->previous_size, used = 0;
    struct cursor_head *head = cursor->heads;
    for (; head < cursor->heads + CURSOR_HEADS; head++) {
        struct bytes after = rest;
        struct stored_record record = {0};
        size_t missing = take_record(&after, &record);
        if (UNLIKELY(missing > 0 || record.shared > key_size)) {
            cursor->missing = missing ? missing : SIZE_MAX;
            break;
        }
        size_t size = record.shared + record.body.size;
        if (UNLIKELY(used + size >= cursor->records.capacity)) {
            if (head > cursor->heads)
                break;
            make_room(&cursor->records, MAX(size + 1, RECORDS_BYTES));
        }
        char *records = cursor->records.data;
        expand(records + used, records + start, record);
        start = used;
        used += size;
        key_size = size - record.value_size;
        *head = (struct cursor_head){record.shared, records + start, (uint32_t)key_size,
                                     (uint32_t)record.value_size};
        rest = after;
    }
    cursor->previous_start = start;
    cursor->previous_size = key_size;
    cursor->decoded = cursor->window.size - rest.size;
    cursor->head = cursor->heads;
    cursor->heads_end = head;

    for (head = cursor->heads; head < cursor->heads_end; head++) {
        struct bytes key = {head->key, head->key_size};
        head->code = LIKELY(cursor->started) ? code_after(key, head->code) : code_at(key, 0);
        cursor->started = true;
    }
}

static bool read_more(struct cursor *cursor, size_t wanted, struct error *error)
{
    struct stored_run *unread = &cursor->unread;
    while (wanted > 0) {
        const struct extent *extent = unread->extents;
        size_t size = MIN(wanted, extent->size - cursor->unread_skip);
        if (!store_read(unread->store, extent->offset + cursor->unread_skip, size,
                        cursor->window.data + cursor->window.size, error))
            return false;
        cursor->window.size += size;
        cursor->unread_bytes -= size;
        cursor->unread_skip += size;
        wanted -= size;
        if (cursor->unread_skip == extent->size) {
            cursor->unread_skip = 0;
            unread->extents++;
            unread->count--;
        }
    }
    return true;
}

static bool slide_window(struct cursor *cursor, struct error *error)
{
    struct buffer *window = &cursor->window;
    size_t wanted = MIN(MAX(cursor->missing, READ_BYTES), cursor->unread_bytes);
    size_t kept = window->size - cursor->decoded;
    make_room(window, SHORT_RECORD_BYTES + kept + wanted);
    memmove(window->data + SHORT_RECORD_BYTES, window->data + cursor->decoded, kept);
    cursor->decoded = SHORT_RECORD_BYTES;
    window->size = SHORT_RECORD_BYTES + kept;
    return read_more(cursor, wanted, error);
}

bool cursor_refill(struct cursor *cursor, struct error *error)
{
    for (;;) {
        cursor->missing = 1;
        if (cursor->decoded < cursor->window.size) {
            decode(cursor);
            if (cursor->head < cursor->heads_end)
                return true;
        } else if (cursor->unread_bytes == 0) {
            cursor->heads[0] = (struct cursor_head){.code = CODE_END};
            cursor->head = cursor->heads;
            cursor->heads_end = cursor->heads + 1;
            return true;
        }
        if (cursor->missing > cursor->unread_bytes)
            return error_set(error, "a stored run is damaged");
        if (!slide_window(cursor, error))
            return false;
    }
}
