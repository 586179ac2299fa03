/* What the fuzzers of line formats share. */
#pragma once

#include "test/unit/cutting.h"

static inline struct buffer lines_from(const uint8_t *data, size_t size)
{
    struct buffer text = {0};
    buffer_append(&text, (struct bytes){(const char *)data, size});
    buffer_append_byte(&text, '\n');
    return text;
}

static inline void require_same(const struct format *format, const char *fields, struct bytes text,
                                const struct cutting *expected)
{
    struct cutting actual = cutting_run(format, fields, text, false);
    if (!bytes_equal(buffer_bytes(&actual.cells), buffer_bytes(&expected->cells)))
        abort();
    cutting_finish(&actual);
}
