/* What the parser has learnt about the lines so far, so that most lines need no parsing.
 *
 * A line is its leaves (job/json_parser.h) and the gaps between them:
 *
 *   {"id":17,"buyer":{"city":"Oslo"},"tags":[1,2]}
 *   ------  -----------------      ---------     --
 *
 * Another line with the same gaps, and a valid value in each leaf's place, is valid too and has its
 * fields in the same leaves. Shapes that start alike share their first steps, in a tree. */
#pragma once

#include "job/json_parser.h"

enum json_kind {
    JSON_STRING = 1,
    JSON_NUMBER = 2,
    JSON_WORD = 4,
    JSON_ARRAY = 8,
    JSON_OBJECT = 16
};

enum { JSON_GAP_WORDS = 3, JSON_FIELD_ABSENT = -1 };

/* A gap and the leaf after it; or the last gap, with the LF. */
struct json_step {
    struct buffer gap;
    uint64_t words[JSON_GAP_WORDS], masks[JSON_GAP_WORDS]; /* the gap's start */
    unsigned kinds;                                        /* of the leaves seen here */
    unsigned depth;
    bool wanted;            /* the leaf is a field in some shape */
    int16_t *leaf_of_field; /* set in a last step alone; JSON_FIELD_ABSENT where there is none */
    struct json_step *next, *alternative;
};

/* All zeroes is empty. */
struct json_shapes {
    struct json_step *first;
    ARRAY(struct json_step *) steps;
};

static inline enum json_kind json_kind_of(char first)
{
    if (first == '"')
        return JSON_STRING;
    if ((first | 0x20) == '{')
        return first == '{' ? JSON_OBJECT : JSON_ARRAY;
    return first <= '9' ? JSON_NUMBER : JSON_WORD;
}

/* Adds the shape of a line that was just parsed with its leaves noted, if there is room. */
void json_shapes_learn(struct json_shapes *shapes, struct bytes line,
                       const struct json_parse *parse, size_t field_count);
void json_shapes_finish(struct json_shapes *shapes);
