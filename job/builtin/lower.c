#include "job/builtin/lower.h"

#include <utf8proc.h>

/* Returns how many bytes it took. */
static size_t append_lower_character(struct buffer *out, struct bytes text)
{
    utf8proc_int32_t code;
    utf8proc_ssize_t size =
        utf8proc_iterate((const utf8proc_uint8_t *)text.data, (utf8proc_ssize_t)text.size, &code);
    if (size <= 0) {
        buffer_append_byte(out, text.data[0]);
        return 1;
    }
    utf8proc_uint8_t *end = (utf8proc_uint8_t *)buffer_reserve(out, 4);
    out->size += (size_t)utf8proc_encode_char(utf8proc_tolower(code), end);
    return (size_t)size;
}

void append_lower(struct buffer *out, struct bytes text)
{
    while (text.size > 0) {
        size_t size = MIN(text.size, sizeof(stretch));
        stretch letters = stretch_load(text.data);
        if (LIKELY(!stretch_any(letters & 0x80 & stretch_first(size)))) {
            letters |= (stretch)(letters - 'A' < 26) & 0x20;
            memcpy(buffer_reserve(out, size), &letters, sizeof letters);
            out->size += size;
            text = bytes_after(text, size);
            continue;
        }
        for (const char *end = text.data + size; text.data < end;)
            text = bytes_after(text, append_lower_character(out, text));
    }
}
