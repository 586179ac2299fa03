#include "runs/key.h"

enum { ESCAPE = 1 };

static bool needs_escapes(struct bytes column)
{
    stretch found = {0};
    size_t at = 0;
    do {
        found |=
            (stretch)(stretch_load(column.data + at) <= ESCAPE) & stretch_first(column.size - at);
        at += sizeof(stretch);
    } while (at < column.size);
    return stretch_any(found);
}

void key_append_closed(struct buffer *key, struct bytes column)
{
    char *end;
    if (LIKELY(!needs_escapes(column))) {
        end = copy_padded(buffer_reserve(key, column.size + 1), column);
    } else {
        end = buffer_reserve(key, 2 * column.size + 1);
        for (size_t at = 0; at < column.size; at++) {
            bool escaped = (uint8_t)column.data[at] <= ESCAPE;
            if (escaped)
                *end++ = ESCAPE;
            *end++ = (char)(column.data[at] + escaped);
        }
    }
    *end++ = '\0';
    key->size = (size_t)(end - key->data);
}

void key_reverse_from(struct buffer *key, size_t start)
{
    for (size_t at = start; at < key->size; at++)
        key->data[at] = (char)~key->data[at];
}

struct bytes key_take_closed(struct bytes *key, struct buffer *scratch)
{
    struct bytes column = {key->data, strnlen(key->data, key->size)};
    *key = bytes_after(*key, MIN(column.size + 1, key->size));
    if (LIKELY(!memchr(column.data, ESCAPE, column.size)))
        return column;

    scratch->size = 0;
    for (size_t at = 0; at < column.size; at++) {
        bool escaped = column.data[at] == ESCAPE && at + 1 < column.size;
        at += escaped;
        buffer_append_byte(scratch, (char)(column.data[at] - escaped));
    }
    return buffer_bytes(scratch);
}

size_t key_closed_size(struct bytes key, size_t columns)
{
    size_t size = 0;
    for (; columns > 0 && size < key.size; columns--)
        size += strnlen(key.data + size, key.size - size) + 1;
    return MIN(size, key.size);
}
