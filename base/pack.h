/* Varints and sized byte strings: the layout of bulk data inside messages and files. */
#pragma once

#include "base/buffer.h"

enum { VARINT_BYTES_MAX = 10 };

static inline size_t varint_size(uint64_t number)
{
    size_t size = 1;
    for (; number >= 0x80; number >>= 7)
        size++;
    return size;
}

static inline char *varint_write(char *at, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *at++ = (char)(number | 0x80);
    *at++ = (char)number;
    return at;
}

static inline void pack_number(struct buffer *buffer, uint64_t number)
{
    char *end = varint_write(buffer_reserve(buffer, VARINT_BYTES_MAX), number);
    buffer->size = (size_t)(end - buffer->data);
}

static inline void pack_signed(struct buffer *buffer, int64_t number)
{
    pack_number(buffer, ((uint64_t)number << 1) ^ (0 - (uint64_t)(number < 0)));
}

static inline void pack_bytes(struct buffer *buffer, struct bytes span)
{
    pack_number(buffer, span.size);
    buffer_append(buffer, span);
}

static inline void pack_text(struct buffer *buffer, const char *text)
{
    pack_bytes(buffer, (struct bytes){text, strlen(text) + 1});
}

/* Reads past the end, or of a wrong shape, give zeroes and set `failed`: check it once, last. */
struct unpacker {
    struct bytes rest;
    bool failed;
};

static inline bool unpack_more(const struct unpacker *from)
{
    return from->rest.size > 0 && !from->failed;
}

static inline uint64_t unpack_number(struct unpacker *from)
{
    uint64_t number = 0;
    for (size_t at = 0; at < from->rest.size && at < VARINT_BYTES_MAX; at++) {
        uint8_t byte = (uint8_t)from->rest.data[at];
        number |= (uint64_t)(byte & 0x7f) << (7 * at);
        if (byte < 0x80) {
            from->rest = bytes_after(from->rest, at + 1);
            return number;
        }
    }
    from->failed = true;
    return 0;
}

static inline int64_t unpack_signed(struct unpacker *from)
{
    uint64_t number = unpack_number(from);
    return (int64_t)((number >> 1) ^ (0 - (number & 1)));
}

static inline struct bytes unpack_bytes(struct unpacker *from)
{
    uint64_t size = unpack_number(from);
    if (from->failed || size > from->rest.size) {
        from->failed = true;
        return bytes_of("");
    }
    struct bytes span = {from->rest.data, size};
    from->rest = bytes_after(from->rest, size);
    return span;
}

static inline const char *unpack_text(struct unpacker *from)
{
    struct bytes span = unpack_bytes(from);
    if (span.size > 0 && span.data[span.size - 1] == '\0')
        return span.data;
    from->failed = true;
    return "";
}
