#include "job/program/scanner.h"

#include "base/mask.h"

static uint64_t line_ends_at(struct bytes block, size_t at)
{
    return mask_equal(block.data + at, '\n') & mask_first(block.size - at);
}

static void take_lines(struct bytes *block, struct line_batch *batch)
{
    struct bytes text = *block;
    uint32_t *end = batch->ends;
    for (size_t at = 0; at < text.size && end < batch->ends + LINE_BATCH; at += CHUNK_BYTES)
        end = mask_positions(line_ends_at(text, at), (uint32_t)at, end, 4);

    size_t start = 0, count = (size_t)(end - batch->ends);
    for (size_t index = 0; index < count; index++) {
        batch->lines[index] = (struct bytes){text.data + start, batch->ends[index] - start};
        start = batch->ends[index] + 1;
    }
    batch->count = count;
    *block = bytes_after(text, start);
}

static size_t take_words(struct bytes *rest, uint32_t *edges)
{
    struct bytes text = *rest;
    uint32_t *end = edges;
    uint64_t in_word = 0;
    size_t at = 0;
    do {
        const char *chunk = text.data + at;
        uint64_t spaces = mask_equal(chunk, ' ') | mask_between(chunk, '\t', '\r');
        uint64_t letters = ~spaces & mask_first(text.size - at);
        end = mask_positions(letters ^ (letters << 1 | in_word), (uint32_t)at, end, 16);
        in_word = letters >> 63;
        at += CHUNK_BYTES;
    } while (at <= text.size && end + CHUNK_BYTES <= edges + WORD_EDGES_MAX);
    size_t count = (size_t)(end - edges) & ~(size_t)1;
    *rest = bytes_after(text, at > text.size ? text.size : edges[count - 1]);
    return count;
}

const struct scanner VECTOR_NAME(program_scanner) = {take_lines, take_words};
