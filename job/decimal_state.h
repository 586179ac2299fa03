/* A running sum, minimum or maximum, exact and in 16 bytes:
 *
 *   | coefficient, 112 bits | tag, 16 bits |      the tag is the exponent plus STATE_TAG_BIAS
 *
 * All zeroes is "no value yet". A number that outgrows this moves to a heap. */
#pragma once

#include "base/pack.h"
#include "job/decimal_digits.h"

typedef __int128 decimal_state __attribute__((aligned(8), may_alias));

enum { STATE_TAG_BITS = 16, STATE_TAG_BIAS = 0x8000, STATE_SHIFT_MAX = 14 };

enum decimal_fold { FOLD_SUM, FOLD_MIN, FOLD_MAX };

/* Owns the large numbers of many states. All zeroes is empty. */
struct decimal_heap {
    struct large_number *newest;
    size_t bytes;
    struct buffer scratch[2];
};

/* The states that used the heap must not be read again. */
void decimal_heap_clear(struct decimal_heap *heap);
void decimal_heap_finish(struct decimal_heap *heap);

/* Leaves out a missing number. A state serves one kind of fold. */
void decimal_fold_any(decimal_state *state, enum decimal_fold fold, const struct decimal *number,
                      struct decimal_heap *heap);

/* The usual cases of that. False if it did nothing, as for any exponent past those of short
 * numbers. */
static inline bool decimal_fold_short(decimal_state *state, enum decimal_fold fold,
                                      int64_t coefficient, int64_t exponent)
{
    __int128 held = *state;
    uint16_t tag = (uint16_t)held;
    uint64_t shift = (uint64_t)(exponent + STATE_TAG_BIAS - tag);
    if (UNLIKELY(shift > STATE_SHIFT_MAX)) {
        if (tag != 0 || exponent > SHORT_EXPONENT_MAX)
            return false;
        *state = (__int128)coefficient * (1 << STATE_TAG_BITS) | (exponent + STATE_TAG_BIAS);
        return true;
    }
    __int128 scaled = (__int128)coefficient * (int64_t)(powers_of_ten[shift] << STATE_TAG_BITS);
    if (fold == FOLD_SUM) {
        if (UNLIKELY(__builtin_add_overflow(held, scaled, &held)))
            return false;
        *state = held;
    } else if (fold == FOLD_MIN ? scaled + UINT16_MAX < held : scaled > held) {
        *state = scaled | tag;
    }
    return true;
}

static inline void decimal_fold(decimal_state *state, enum decimal_fold fold,
                                const struct decimal *number, struct decimal_heap *heap)
{
    if (number->kind != DECIMAL_SHORT ||
        !decimal_fold_short(state, fold, number->coefficient, number->exponent))
        decimal_fold_any(state, fold, number, heap);
}

/* Adds `number` times `weight` times ten to the `exponent`, which is within -18 to 0. */
void decimal_add_weighted(decimal_state *sum, const struct decimal *number, uint64_t weight,
                          int32_t exponent, struct decimal_heap *heap);

/* These give a missing number for a state with no value. A long one's text lies in `text`. */
struct decimal decimal_state_any(decimal_state state, struct buffer *text);

/* Rounds to 15 significant digits, and a tie to even. */
struct decimal decimal_state_mean(decimal_state sum, uint64_t count, struct buffer *text);

static inline struct decimal decimal_state_value(decimal_state state, struct buffer *text)
{
    __int128 coefficient = state >> STATE_TAG_BITS;
    int32_t exponent = (uint16_t)state - STATE_TAG_BIAS;
    if (LIKELY(coefficient == (int64_t)coefficient && exponent >= -SHORT_EXPONENT_MAX))
        return decimal_short((int64_t)coefficient, exponent);
    return decimal_state_any(state, text);
}

/* In runs, a number is one of these or PACKED_SHORT plus its exponent in zigzag form. The text or
 * the coefficient follows. */
enum { PACKED_MISSING, PACKED_LONG, PACKED_SHORT };

static inline void decimal_pack(struct buffer *out, const struct decimal *number)
{
    if (LIKELY(number->kind == DECIMAL_SHORT)) {
        pack_number(out, PACKED_SHORT + 2 * absolute(number->exponent) - (number->exponent < 0));
        pack_signed(out, number->coefficient);
    } else if (number->kind == DECIMAL_LONG) {
        pack_number(out, PACKED_LONG);
        pack_bytes(out, number->text);
    } else {
        pack_number(out, PACKED_MISSING);
    }
}

static inline struct decimal decimal_unpack(struct unpacker *from)
{
    uint64_t form = unpack_number(from), zigzag = form - PACKED_SHORT;
    if (LIKELY(zigzag <= (uint64_t)2 * SHORT_EXPONENT_MAX))
        return decimal_short(unpack_signed(from), (int32_t)(zigzag >> 1) ^ -(int32_t)(zigzag & 1));
    struct decimal number = {.kind = DECIMAL_MISSING};
    if (form == PACKED_LONG)
        decimal_parse(unpack_bytes(from), false, &number);
    from->failed |= form != PACKED_MISSING && !decimal_has_value(number.kind);
    return number;
}
