/* Gathers pieces into tasks, and decides how large those are. Sizes follow from the input alone,
 * never from the number of workers or from timing. */
#pragma once

#include "input/piece.h"
#include "input/planner.h"

#define SIZE_UNKNOWN UINT64_MAX

/* Set the first three; the rest starts as zeroes. */
struct tasks {
    const struct planner_settings *settings;
    planner_output *output;
    void *context;

    /* The task that is being filled. A weight is work, in bytes of plain text. */
    struct buffer packed;
    uint64_t bytes, weight, pieces;
    uint32_t program;

    uint64_t total_weight, total_pieces;
};

/* How many bytes the piece at `offset` of a file should have: all that are left, or more, if it is
 * to be the last. `size` is SIZE_UNKNOWN for a pipe. */
uint64_t tasks_piece_size(const struct tasks *tasks, uint64_t offset, uint64_t size);

/* A piece that was cut or is large becomes a task at once; a small file may wait for others. */
bool tasks_add(struct tasks *tasks, const struct piece *piece, struct error *error);
bool tasks_flush(struct tasks *tasks, struct error *error);
