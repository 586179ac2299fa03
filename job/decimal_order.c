#include "job/decimal_order.h"

#include "job/decimal_digits.h"

/* First bytes, for numbers from zero up. The usual magnitudes lie between TINY and HUGE. */
enum { ORDER_ZERO = 0x80, ORDER_TINY = 0x81, ORDER_UNIT = 0xc0, ORDER_HUGE = 0xfe };
enum { ORDER_MISSING = 0xff };

/* Beyond any number that fits in a record. */
enum { MAGNITUDE_MAX = 1 << 28 };

static inline char *write_start(char *at, int64_t magnitude, uint64_t leading, uint64_t flip)
{
    int64_t first = CLAMP(ORDER_UNIT + magnitude, ORDER_TINY, ORDER_HUGE);
    *at++ = (char)((uint64_t)first ^ flip);
    if (UNLIKELY(first == ORDER_TINY || first == ORDER_HUGE)) {
        uint32_t biased = htobe32((uint32_t)((uint64_t)(magnitude + MAGNITUDE_MAX) ^ flip));
        at = mempcpy(at, &biased, sizeof biased);
    }
    leading = htobe64(leading ^ flip);
    return mempcpy(at, &leading, sizeof leading);
}

static inline uint64_t flip_for(bool negative, bool descending)
{
    return 0 - (uint64_t)(negative != descending);
}

static __attribute__((noinline)) void append_any(struct buffer *key, const struct decimal *number,
                                                 bool descending)
{
    if (!decimal_has_value(number->kind)) {
        buffer_append_byte(key, (char)ORDER_MISSING);
        return;
    }
    struct digits digits;
    digits_of(number, &digits);
    size_t count = digits_count(&digits);
    if (count == 0) {
        buffer_append_byte(key, (char)ORDER_ZERO);
        return;
    }
    uint64_t leading = 0, flip = flip_for(digits.negative, descending);
    for (size_t index = 0; index < SHORT_DIGITS_MAX; index++)
        leading = leading * 10 + digits_at(&digits, index);
    char *at =
        write_start(buffer_reserve(key, count + 16), digits_magnitude(&digits), leading, flip);
    for (size_t index = SHORT_DIGITS_MAX; index < count; index++)
        *at++ = (char)(('0' + digits_at(&digits, index)) ^ flip);
    *at++ = (char)flip;
    key->size = (size_t)(at - key->data);
}

void decimal_order_append(struct buffer *key, const struct decimal *number, bool descending)
{
    if (UNLIKELY(number->kind != DECIMAL_SHORT || number->coefficient == 0)) {
        append_any(key, number, descending);
        return;
    }
    uint64_t size = absolute(number->coefficient);
    uint64_t flip = flip_for(number->coefficient < 0, descending);
    unsigned count = count_digits(size);
    char *at = write_start(buffer_reserve(key, 16), (int64_t)count + number->exponent,
                           size * powers_of_ten[SHORT_DIGITS_MAX - count], flip);
    *at++ = (char)flip;
    key->size = (size_t)(at - key->data);
}

static bool read_long(uint64_t leading, struct bytes further, int64_t magnitude, uint8_t flip,
                      struct decimal *number, struct buffer *scratch)
{
    struct buffer digits = {0};
    buffer_append_decimal(&digits, leading);
    for (size_t at = 0; at < further.size; at++)
        buffer_append_byte(&digits, (char)(further.data[at] ^ flip));
    scratch->size = 0;
    digits_print(scratch, flip, buffer_bytes(&digits), magnitude - (int64_t)digits.size);
    buffer_finish(&digits);
    return decimal_has_value(decimal_parse(buffer_bytes(scratch), false, number));
}

bool decimal_order_read(struct bytes key, struct decimal *number, struct buffer *scratch)
{
    *number = decimal_short(0, 0);
    if (key.size <= 1)
        return key.size == 1 && (uint8_t)key.data[0] == ORDER_ZERO;
    uint64_t flip = flip_for((uint8_t)key.data[0] < ORDER_ZERO, false);
    uint8_t first = (uint8_t)((uint8_t)key.data[0] ^ flip);
    size_t start = first == ORDER_TINY || first == ORDER_HUGE ? 5 : 1;
    if (key.size < start + 9)
        return false;
    int64_t magnitude = start == 1
                            ? first - ORDER_UNIT
                            : (int64_t)((load_be64(key.data + 1) ^ flip) >> 32) - MAGNITUDE_MAX;
    if (magnitude > MAGNITUDE_MAX)
        return false;
    uint64_t leading = load_be64(key.data + start) ^ flip;
    struct bytes further = {key.data + start + 8, key.size - start - 9};
    if (start > 1 || further.size || leading % 10)
        return read_long(leading, further, magnitude, (uint8_t)flip, number, scratch);

    int32_t exponent = (int32_t)magnitude - SHORT_DIGITS_MAX + 1;
    leading /= 10;
    for (; leading && leading % 10000 == 0; leading /= 10000)
        exponent += 4;
    for (; leading && leading % 10 == 0; leading /= 10)
        exponent++;
    *number = decimal_short(flip ? -(int64_t)leading : (int64_t)leading, exponent);
    return true;
}
