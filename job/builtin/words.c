#include "job/builtin/words.h"

#include "base/mask.h"

static size_t take(struct bytes *rest, struct bytes *restrict words, size_t room)
{
    struct bytes text = *rest;
    uint32_t edges[2 * BATCH_RECORDS + 2 * CHUNK_BYTES]; /* start, end, start, ... */
    uint32_t *end = edges;
    const uint32_t *enough = edges + 2 * (room - WORDS_ROOM_MIN) + 2;
    uint64_t in_word = 0;
    uint32_t at = 0;
    for (; at <= text.size && end < enough; at += CHUNK_BYTES) {
        const char *chunk = text.data + at;
        uint64_t space = mask_equal(chunk, ' ') | mask_between(chunk, '\t', '\r');
        uint64_t letters = ~space & mask_first(text.size - at);
        end = mask_positions(letters ^ (letters << 1 | in_word), at, end, 32);
        in_word = letters >> 63;
    }

    size_t count = (size_t)(end - edges) / 2;
    for (size_t i = 0; i < count; i++)
        words[i] = (struct bytes){text.data + edges[2 * i], edges[2 * i + 1] - edges[2 * i]};
    *rest = bytes_after(text, (end - edges) % 2 ? end[-1] : MIN(at, text.size));
    return count;
}

const struct word_scanner VECTOR_NAME(word_scanner) = {take};
