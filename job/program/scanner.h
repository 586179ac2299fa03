/* Finds lines and words in padded text. */
#pragma once

#include "base/bytes.h"
#include "base/vector.h"

enum { LINE_BATCH = 256 };

struct line_batch {
    size_t count;
    uint32_t ends[LINE_BATCH + 128];
    struct bytes lines[LINE_BATCH + 64]; /* without their LF */
};

struct scanner {

    /* Takes at least one line off the front of a block that is not empty, and ends in LF. */
    void (*take_lines)(struct bytes *block, struct line_batch *batch);

    /* Takes the first few words off `text`, and writes the offsets at which they start and end.
     * Returns how many offsets, up to WORD_EDGES_MAX: 0 only if there is no word. */
    size_t (*take_words)(struct bytes *text, uint32_t *edges);
};

enum { WORD_EDGES_MAX = 192 };

VECTOR_DECLARE(struct scanner, program_scanner);
