#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/memory.h"

void buffer_grow(struct buffer *buffer, size_t more)
{
    buffer->capacity = MAX(buffer->size + more + 1, buffer->capacity + buffer->capacity / 2 + 64);
    buffer->data = reallocate(buffer->data, buffer->capacity + PADDING_BYTES, 1);
}

void buffer_finish(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    va_list measured, written;
    va_start(measured, format);
    va_copy(written, measured);
    int size = vsnprintf(NULL, 0, format, measured);
    if (size > 0)
        buffer->size += (size_t)vsprintf(buffer_reserve(buffer, (size_t)size), format, written);
    va_end(written);
    va_end(measured);
}

void buffer_append_decimal(struct buffer *buffer, uint64_t number)
{
    char digits[64];
    char *end = digits + 32, *start = end;
    do {
        *--start = (char)('0' + number % 10);
        number /= 10;
    } while (number);
    buffer_append_padded(buffer, (struct bytes){start, (size_t)(end - start)});
}

const char *buffer_text(struct buffer *buffer)
{
    *buffer_reserve(buffer, 1) = '\0';
    return buffer->data;
}

void buffer_keep_last(struct buffer *buffer, size_t size)
{
    if (buffer->size > size) {
        memmove(buffer->data, buffer->data + buffer->size - size, size);
        buffer->size = size;
    }
}
