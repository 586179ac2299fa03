/* Compression and text encodings, known by a file's first bytes. */
#pragma once

#include "input/window.h"

/* How many of those bytes it takes. */
enum { WRAPPER_HEAD_BYTES = 10 };

/* Whether a file that starts so needs decoding. `encoding` is --encoding, or NULL. */
bool wrapper_present(struct bytes head, const char *name, const char *encoding);

/* Turns a window at the start of a file into one on its decoded bytes, with the first `wanted` in
 * view. Seeking back then decodes again from the start. *damaged is set by any read that fails
 * for what the file holds, and must last as long as the window is open. */
bool wrapper_remove(struct window *window, const char *encoding, size_t wanted, bool *damaged,
                    struct error *error);
