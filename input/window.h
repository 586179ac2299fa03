/* A moving view of a source, in one buffer that is used again and again:
 *
 *   | headroom | bytes passed | bytes in view | room | padding |
 *                             ^ at, which stands for `offset` in the source
 */
#pragma once

#include "base/memory.h"
#include "base/watch.h"
#include "input/source.h"

/* Small enough to stay in a core's cache between the read and the scan. */
#define BLOCK_BYTES (256 * KIB)

#define NO_LIMIT UINT64_MAX

/* This many bytes before the view may be written to. */
enum { WINDOW_HEADROOM = 4096 };

/* All zeroes is closed. */
struct window {
    struct source *source;
    const char *name;
    uint64_t limit;      /* the source must reach this far, and is read no further; or NO_LIMIT */
    struct watch *watch; /* may be NULL */

    struct pages memory;
    size_t at, size;
    uint64_t offset;
    bool ended; /* nothing follows the view */
};

/* Consumes `source`, and closes the one before. */
void window_open(struct window *window, struct source *source, const char *name, uint64_t limit);
void window_close(struct window *window);
void window_finish(struct window *window);

/* Reads until `wanted` bytes are in view, or all that are left. May move the view. */
bool window_fill(struct window *window, size_t wanted, struct error *error);

void window_seek(struct window *window, uint64_t offset);

/* Padded. Valid once the window was filled. */
static inline struct bytes window_view(const struct window *window)
{
    return (struct bytes){window->memory.data + window->at, window->size};
}

static inline void window_skip(struct window *window, size_t size)
{
    window->at += size;
    window->size -= size;
    window->offset += size;
}
