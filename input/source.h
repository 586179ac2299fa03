/* The raw bytes of a piece's file, wherever that file is. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "input/piece.h"

struct source {
    /* Short only at the end of the file as it is now, which may be past the piece's `size`: that
     * is how a reader learns that the file has grown. -1 on failure. */
    ssize_t (*read_at)(struct source *source, void *target, size_t size, uint64_t offset,
                       struct error *error);

    /* Fails, by name, if the file was truncated or rewritten since it was planned. */
    bool (*verify)(struct source *source, struct error *error);

    void (*close)(struct source *source);
};

/* Opens the file on this host, following it if log rotation renamed it, and makes sure that it is
 * the file that was planned. NULL on failure. */
struct source *source_open_file(const struct piece *piece, struct error *error);

/* The same for the planner, which has yet to look inside the file: sets the piece's fingerprint. */
struct source *source_open_to_plan(struct piece *piece, struct error *error);
