#include "runs/cursor.h"

static uint64_t run_bytes(const struct stored_run *run)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < run->count; i++)
        bytes += run->extents[i].size;
    return bytes;
}

size_t cursor_cost(const struct stored_run *run)
{
    /* The window holds the previous key as well as the current record. */
    size_t largest = run->count ? run->extents[run->count - 1].largest : 0;
    uint64_t bytes = run_bytes(run);
    return sizeof(struct cursor) + MIN(bytes, CURSOR_READ_BYTES + 2 * largest);
}

void cursor_init(struct cursor *cursor, const struct stored_run *run)
{
    *cursor = (struct cursor){.unread = *run, .unread_bytes = run_bytes(run)};
}

void cursor_finish(struct cursor *cursor)
{
    buffer_finish(&cursor->window);
}

bool cursor_decode(struct cursor *cursor)
{
    struct bytes window = buffer_bytes(&cursor->window), previous = cursor->previous;
    struct bytes rest = bytes_after(window, cursor->decoded);
    struct cursor_head *head = cursor->heads;
    cursor->missing = 1;
    for (; head < cursor->heads + CURSOR_HEADS && rest.size >= 2; head++) {
        struct unpacker from = {.rest = bytes_after(rest, 2)};
        uint64_t key_size = (uint8_t)rest.data[0], value_size = (uint8_t)rest.data[1];
        if (UNLIKELY((key_size | value_size) >= 0x80)) {
            from.rest = rest;
            key_size = unpack_number(&from);
            value_size = unpack_number(&from);
            if ((key_size | value_size) > INT32_MAX ||
                (from.failed && rest.size >= (size_t)2 * VARINT_BYTES_MAX))
                cursor->missing = SIZE_MAX;
            if (from.failed || cursor->missing == SIZE_MAX)
                break;
        }
        if (key_size + value_size > from.rest.size) {
            cursor->missing = key_size + value_size - from.rest.size;
            break;
        }

        struct bytes key = {from.rest.data, key_size};
        uint64_t code = LIKELY(previous.data)
                            ? code_after(key, shared_prefix(key.data, previous.data,
                                                            MIN(key.size, previous.size)))
                            : code_at(key, 0);
        *head = (struct cursor_head){code, key.data, (uint32_t)key_size, (uint32_t)value_size};
        previous = key;
        rest = bytes_after(from.rest, key_size + value_size);
    }
    cursor->previous = previous;
    cursor->decoded = window.size - rest.size;
    cursor->head = cursor->heads;
    cursor->heads_end = head;
    return head > cursor->heads;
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

/* Keeps the previous key and the undecoded rest, with room for `more` bytes after them. */
static void slide_window(struct cursor *cursor, size_t more)
{
    struct buffer *window = &cursor->window;
    size_t key_size = cursor->previous.size, rest = window->size - cursor->decoded;
    if (cursor->previous.data) {
        memmove(window->data, cursor->previous.data, key_size);
        memmove(window->data + key_size, window->data + cursor->decoded, rest);
    }
    window->size = key_size + rest;
    cursor->decoded = key_size;
    if (window->size + more > window->capacity) { /* exactly, as cursor_cost() promises */
        window->capacity = window->size + more;
        window->data = reallocate(window->data, window->capacity + PADDING_BYTES, 1);
    }
    if (cursor->previous.data)
        cursor->previous.data = window->data;
}

bool cursor_refill(struct cursor *cursor, struct error *error)
{
    while (!cursor_decode(cursor)) {
        if (cursor->unread_bytes == 0 && cursor->decoded == cursor->window.size) {
            cursor->heads[0] = (struct cursor_head){.code = CODE_END};
            cursor->heads_end = cursor->heads + 1;
            return true;
        }
        if (cursor->missing > cursor->unread_bytes)
            return error_set(error, "a stored run is damaged: it ends inside a record");
        size_t wanted = MIN(MAX(cursor->missing, CURSOR_READ_BYTES), cursor->unread_bytes);
        slide_window(cursor, wanted);
        if (!read_more(cursor, wanted, error))
            return false;
    }
    return true;
}
