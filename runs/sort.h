/* Sorts a table's records by key, keeping the order of equal ones. */
#pragma once

#include "runs/table.h"

/* A record's id in the low bits. While sorting, a code for some bytes of its key lies above. */
typedef uint64_t sort_item;

enum { SORT_BYTES_PER_RECORD = 2 * sizeof(sort_item) };

/* Items come as bare ids, ascending, and leave as bare ids. `spare` is as long as `items`. */
void sort_records(const struct table *table, sort_item *items, sort_item *spare, size_t count);
