#include "base/text.h"

#include <stdio.h>

void append_printable(struct buffer *out, struct bytes text, const char *kept)
{
    for (size_t at = 0; at < text.size; at++) {
        uint8_t byte = (uint8_t)text.data[at];
        uint8_t next = at + 1 < text.size ? (uint8_t)text.data[at + 1] : 0;
        if (byte == 0xc2 && next >= 0x80 && next < 0xa0) { /* C1 controls, in UTF-8 */
            buffer_format(out, "\\x%02x\\x%02x", byte, next);
            at++;
        } else if ((byte < 0x20 || byte == 0x7f) && !(byte && strchr(kept, byte))) {
            buffer_format(out, "\\x%02x", byte);
        } else {
            buffer_append_byte(out, (char)byte);
        }
    }
}

struct excerpt excerpt_of(struct bytes value)
{
    size_t size = MIN(value.size, 80);
    while (size > 76 && size < value.size && (value.data[size] & 0xc0) == 0x80)
        size--;
    struct buffer shown = {0};
    append_printable(&shown, (struct bytes){value.data, size}, "");
    struct excerpt excerpt;
    snprintf(excerpt.text, sizeof excerpt.text, "%s%s", buffer_text(&shown),
             size < value.size ? "..." : "");
    buffer_finish(&shown);
    return excerpt;
}

void append_shell_word(struct buffer *out, struct bytes word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_";
    if (word.size > 0 && strspn(word.data, plain) >= word.size) {
        buffer_append(out, word);
        return;
    }
    buffer_append_byte(out, '\'');
    for (size_t at = 0; at < word.size; at++) {
        if (word.data[at] == '\'')
            buffer_format(out, "'\\'");
        buffer_append_byte(out, word.data[at]);
    }
    buffer_append_byte(out, '\'');
}
