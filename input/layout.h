/* Finds a file's layout from its top: by the same code whether the planner or a reader asks. */
#pragma once

#include "input/rules.h"
#include "input/window.h"

/* Takes a window at the start of the decoded bytes, and leaves it at the first record. If `header`
 * is not NULL, a CSV file's header row is appended to it. */
bool layout_find(struct window *window, const struct input_rules *rules, struct layout *layout,
                 struct buffer *header, struct error *error);
