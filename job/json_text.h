/* The text in JSON that is known to be valid. */
#pragma once

#include "base/buffer.h"

static inline const char *json_skip_blanks(const char *at)
{
    while (UNLIKELY((unsigned char)*at <= ' ') && (*at == ' ' || *at == '\t' || *at == '\r'))
        at++;
    return at;
}

/* Appends what a string stands for, given without its quotes. That is never longer. Half of a
 * surrogate pair becomes U+FFFD. */
void json_unescape(struct bytes inside, struct buffer *out);

/* Appends the dotted name of each value in an object, up to `limit` of them, each ending in NUL.
 * The object is padded. */
void json_list_names(const char *object, size_t limit, struct buffer *names);
