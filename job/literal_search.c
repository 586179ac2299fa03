/* Tests three bytes of each literal at 64 places at once, and the rest only where those agree. */
#include "base/mask.h"
#include "job/literals.h"

#define SPECIALISED static inline __attribute__((always_inline))

static inline char capital_of(char byte)
{
    return byte >= 'a' && byte <= 'z' ? (char)(byte - 'a' + 'A') : byte;
}

SPECIALISED uint64_t probe(const struct literal *literal, size_t offset, const char *chunk,
                           bool caseless)
{
    uint64_t equal = mask_equal(chunk + offset, literal->text[offset]);
    return caseless ? equal | mask_equal(chunk + offset, capital_of(literal->text[offset])) : equal;
}

SPECIALISED bool stands_at(const struct literal *literal, const char *at, bool caseless)
{
    if (!caseless)
        return shared_prefix(literal->text, at, literal->size) == literal->size;
    for (size_t index = 0; index < literal->size; index++)
        if (capital_of(at[index]) != capital_of(literal->text[index]))
            return false;
    return true;
}

SPECIALISED const char *find_among(const struct literal *literals, size_t count, bool caseless,
                                   struct bytes text)
{
    const char *end = text.data + text.size;
    for (const char *chunk = text.data; chunk < end; chunk += CHUNK_BYTES) {
        uint64_t candidates = 0;
        for (const struct literal *literal = literals; literal < literals + count; literal++)
            candidates |= probe(literal, 0, chunk, caseless) &
                          probe(literal, literal->size / 2, chunk, caseless) &
                          probe(literal, literal->size - 1, chunk, caseless);
        for (; candidates; candidates &= candidates - 1) {
            const char *at = chunk + mask_lowest(candidates);
            for (const struct literal *literal = literals; literal < literals + count; literal++)
                if (at + literal->size <= end && stands_at(literal, at, caseless))
                    return at;
        }
    }
    return NULL;
}

static const char *find(const struct literals *literals, struct bytes text)
{
    if (literals->caseless)
        return find_among(literals->items, literals->count, true, text);
    if (literals->count == 1)
        return find_among(literals->items, 1, false, text);
    return find_among(literals->items, literals->count, false, text);
}

const struct literal_search VECTOR_NAME(literal_search) = {find};
