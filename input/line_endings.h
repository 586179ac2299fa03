/* Line endings in bulk. All text is padded. */
#pragma once

#include "base/bytes.h"
#include "base/vector.h"

/* How far the next function moves text towards the front. */
enum { CRLF_SHIFT_BYTES = 64 };

struct line_endings {
    /* Drops each CR before an LF. The result starts CRLF_SHIFT_BYTES before `text`, and nothing
     * past the end of `text` is written. */
    struct bytes (*crlf_to_lf)(char *text, size_t size);

    void (*cr_to_lf)(char *text, size_t size);
    size_t (*count)(struct bytes text, char ending);
};

VECTOR_DECLARE(struct line_endings, line_endings);

static inline size_t count_lines(struct bytes block)
{
    return VECTOR_PICK(line_endings)->count(block, '\n');
}
