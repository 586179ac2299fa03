#include "input/line_endings.h"

#include "base/mask.h"

/* Copies are a whole chunk long, whatever the line: the shift keeps them off unread text. */
static char *copy_chunk(char *out, const char *from, size_t size)
{
    memcpy(out, from, CHUNK_BYTES);
    return out + size;
}

static struct bytes crlf_to_lf(char *text, size_t size)
{
    char *start = text - CRLF_SHIFT_BYTES, *out = start;
    for (size_t at = 0; at < size; at += CHUNK_BYTES) {
        const char *chunk = text + at;
        uint64_t dropped = mask_equal(chunk, '\r') & mask_equal(chunk + 1, '\n');
        size_t from = 0;
        for (dropped &= mask_first(size - at - 1); dropped; dropped &= dropped - 1) {
            out = copy_chunk(out, chunk + from, mask_lowest(dropped) - from);
            from = mask_lowest(dropped) + 1;
        }
        out = copy_chunk(out, chunk + from, MIN(size - at, CHUNK_BYTES) - from);
    }
    return (struct bytes){start, (size_t)(out - start)};
}

static void cr_to_lf(char *text, size_t size)
{
    for (size_t at = 0; at < size; at++)
        text[at] = (char)(text[at] == '\r' ? '\n' : text[at]);
}

static size_t count(struct bytes text, char ending)
{
    size_t found = 0, at = 0;
    for (; at + CHUNK_BYTES <= text.size; at += CHUNK_BYTES)
        found += mask_count(mask_equal(text.data + at, ending));
    return found + mask_count(mask_equal(text.data + at, ending) & mask_first(text.size - at));
}

const struct line_endings VECTOR_NAME(line_endings) = {crlf_to_lf, cr_to_lf, count};
