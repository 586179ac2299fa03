/* Each number takes one 64-bit lane of a vector, eight characters at a time. Whatever is not a
 * plain short number is left to decimal_parse(). */
#include "job/decimal_column.h"

#if defined(__AVX512BW__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

typedef uint8_t u8s __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t u16s __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t u32s __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t u64s __attribute__((vector_size(VECTOR_BYTES)));

enum { LANES = VECTOR_BYTES / 8, UNPARSED = COLUMN_NOT_SHORT + DECIMAL_INVALID };

#define EACH_BYTE(byte) (0x0101010101010101 * (uint64_t)(byte))

/* Up to eight characters of each number. Flags are all ones or zero. */
struct stretch {
    u64s value, digits;
    u64s has_mark, places; /* the digits after it */
    u64s bad;
};

/* Keeps a constant from the compiler, which would turn one multiplication into five shifts and
 * additions. */
static inline uint16_t unforeseen(uint16_t constant)
{
    __asm__("" : "+r"(constant));
    return constant;
}

static inline bool any_lane(u64s lanes)
{
    uint64_t any = 0;
    for (size_t lane = 0; lane < LANES; lane++)
        any |= lanes[lane];
    return any;
}

static inline u64s choose(u64s flags, u64s if_set, u64s otherwise)
{
    return (if_set & flags) | (otherwise & ~flags);
}

static inline u64s sum_of_bytes(u64s bytes)
{
    bytes += bytes >> 32;
    bytes += bytes >> 16;
    return (bytes + (bytes >> 8)) & 0xff;
}

/* `text` has the first character in its top byte. `sizes` go from 0 to 8. */
static inline struct stretch read_stretch(u64s text, u64s sizes, char mark)
{
    u64s shift = (8 - sizes) * 4;
    u64s digits = (text ^ EACH_BYTE('0')) >> shift >> shift; /* zeroes now lead */

    u64s marks = (u64s)((u8s)digits == (uint8_t)(mark ^ '0'));
    u64s has_mark = (u64s)(marks != 0), after = (marks - 1) & ~marks;
    digits = choose(after, digits, digits >> 8);

    u16s twos = (u16s)digits - ((u16s)digits >> 8) * unforeseen(256 - 10);
    u32s fours = (u32s)twos - ((u32s)twos >> 16) * unforeseen(65536 - 100);
    return (struct stretch){
        .value = (u64s)((u32s)((u64s)fours >> 32) * unforeseen(10000)) + ((u64s)fours & 0xffffffff),
        .digits = sizes + has_mark,
        .has_mark = has_mark,
        .places = sum_of_bytes(after & has_mark & EACH_BYTE(1)),
        .bad = (u64s)((u64s)((u8s)digits > 9) != 0),
    };
}

static inline u64s at_most_eight(u64s sizes)
{
    return choose((u64s)(sizes > 8), (u64s){0} + 8, sizes);
}

static inline u64s load_lanes(const uint64_t *at)
{
    u64s lanes;
    memcpy(&lanes, at, sizeof lanes);
    return lanes;
}

static inline void append_stretch(struct stretch *number, struct stretch more)
{
    u32s scale = (u32s)((u64s){0} + 1);
    const uint32_t factors[] = {10, 100, 10000, 100000000};
    for (unsigned bit = 0; bit < COUNT_OF(factors); bit++)
        scale = (u32s)choose(-(more.digits >> bit & 1), (u64s)(scale * factors[bit]), (u64s)scale);
    number->value = number->value * (u64s)scale + more.value;
    number->digits += more.digits;
    number->places += more.places + (more.digits & number->has_mark);
    number->bad |= more.bad | (more.has_mark & number->has_mark);
    number->has_mark |= more.has_mark;
}

enum { WORDS_MAX = 3, DIGITS_MAX = 18 };

struct gathered {
    uint64_t sizes[BATCH_RECORDS];
    uint64_t words[WORDS_MAX][BATCH_RECORDS];
};

/* Returns whether it left any number unparsed. */
static inline __attribute__((always_inline)) bool parse_lanes(struct decimal_column *column,
                                                              const struct gathered *gathered,
                                                              size_t count, size_t words, char mark)
{
    u64s any_bad = {0}, in_any = {0}, in_all = ~in_any; /* the bits of the exponents */
    for (size_t row = 0; row < count; row += LANES) {
        u64s text = load_lanes(gathered->words[0] + row), left = load_lanes(gathered->sizes + row);
        u64s negative = (u64s)(text >> 56 == '-'), sizes = at_most_eight(left);
        struct stretch number =
            read_stretch(text ^ (negative & (uint64_t)('-' ^ '0') << 56), sizes, mark);
        left -= sizes;
        for (size_t word = 1; word < words; word++, left -= sizes) {
            sizes = at_most_eight(left);
            append_stretch(&number,
                           read_stretch(load_lanes(gathered->words[word] + row), sizes, mark));
        }
        u64s bad =
            number.bad | (u64s)(left != 0) | (u64s)(number.digits + negative - 1 >= DIGITS_MAX);
        u64s coefficients = (number.value ^ negative) - negative;
        u64s exponents = choose(bad, (u64s){0} + UNPARSED, -number.places);
        memcpy(column->coefficients + row, &coefficients, sizeof coefficients);
        memcpy(column->exponents + row, &exponents, sizeof exponents);
        any_bad |= bad;
        in_any |= exponents;
        in_all &= exponents;
    }
    column->aligned = !any_lane(any_bad | (in_any ^ in_all[0]) | (in_all ^ in_all[0]));
    return any_lane(any_bad);
}

static inline uint64_t word_of(struct bytes text, size_t word)
{
    const char *at = text.data + 8 * word;
    __asm__("" : "+r"(at)); /* gathering these in a vector is slower */
    return load_be64(at);
}

/* Returns how many words it gathered for each number. Spare lanes repeat the first number. */
static size_t gather(struct gathered *gathered, const struct bytes *texts, size_t count)
{
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row++)
        gathered->words[0][row] = word_of(texts[row], 0);
    size_t lengths = 0;
    for (size_t row = 0; row < count; row++) {
        gathered->sizes[row] = texts[row].size;
        lengths |= texts[row].size - (texts[row].size > 0);
    }
    size_t words = MIN(lengths / 8 + 1, WORDS_MAX);
    for (size_t word = 1; word < words; word++)
        for (size_t row = 0; row < count; row++)
            gathered->words[word][row] = word_of(texts[row], word);
    for (size_t row = count; row % LANES; row++) {
        gathered->sizes[row] = texts[0].size;
        for (size_t word = 0; word < words; word++)
            gathered->words[word][row] = word_of(texts[0], word);
    }
    return words;
}

static void parse_leftovers(struct decimal_column *column, size_t count, bool decimal_comma)
{
    uint16_t rows[BATCH_RECORDS];
    size_t left = 0;
    for (size_t row = 0; row < count; row++) {
        rows[left] = (uint16_t)row;
        left += column->exponents[row] == UNPARSED;
    }
    for (size_t at = 0; at < left; at++) {
        struct decimal number;
        enum decimal_kind kind = decimal_parse(column->texts[rows[at]], decimal_comma, &number);
        column->coefficients[rows[at]] = number.coefficient;
        column->exponents[rows[at]] =
            kind == DECIMAL_SHORT ? number.exponent : COLUMN_NOT_SHORT + (int32_t)kind;
        column->has_missing |= kind == DECIMAL_MISSING;
        column->has_invalid |= kind == DECIMAL_INVALID;
    }
}

static void parse(struct decimal_column *column, const struct bytes *texts, size_t count,
                  bool decimal_comma)
{
    column->texts = texts;
    column->has_missing = column->has_invalid = false;
    char mark = decimal_comma ? ',' : '.';
    struct gathered gathered;
    size_t words = gather(&gathered, texts, count);
    if (words == 1 ? parse_lanes(column, &gathered, count, 1, mark)
                   : parse_lanes(column, &gathered, count, words, mark))
        parse_leftovers(column, count, decimal_comma);
}

const struct column_parser VECTOR_NAME(column_parser) = {parse};
