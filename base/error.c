#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/files.h"

bool error_raise(struct error *error, enum error_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
    error->kind = kind;
    return false;
}

bool error_prefix(struct error *error, const char *format, ...)
{
    struct error cause = *error, context;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context.text, sizeof context.text, format, arguments);
    va_end(arguments);
    return error_raise(error, cause.kind, "%s: %s", context.text, cause.text);
}

void notice(const char *format, ...)
{
    struct error message;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message.text, sizeof message.text, format, arguments);
    va_end(arguments);

    struct buffer line = {0};
    /* A progress bar may stand on the terminal's last line. */
    buffer_format(&line, "%szmr: ", isatty(STDERR_FILENO) ? "\r\033[K" : "");
    append_printable(&line, bytes_of(message.text), "\n\t");
    buffer_append_byte(&line, '\n');
    write_all(STDERR_FILENO, buffer_bytes(&line));
    buffer_finish(&line);
}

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
