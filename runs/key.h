/* Keys of several columns, laid out so that byte order is the order column by column.
 *
 * A closed column has 00 as 01 01 and 01 as 01 02, and ends in 00. The last column of a key that
 * nothing follows stays open: its bytes as they are. */
#pragma once

#include "base/buffer.h"

/* `column` is padded. */
void key_append_closed(struct buffer *key, struct bytes column);

/* Inverts the bytes from `start` on, which reverses the order of the closed columns there. */
void key_reverse_from(struct buffer *key, size_t start);

/* Takes a closed column off the front of *key. The result lies in the key or in `scratch`. */
struct bytes key_take_closed(struct bytes *key, struct buffer *scratch);

/* The size of the first `columns` closed columns, with their endings. */
size_t key_closed_size(struct bytes key, size_t columns);
