/* A piece is a whole file, or the records that start in a range of its bytes. A task is a list of
 * packed pieces. */
#pragma once

#include "base/pack.h"

struct piece {
    const char *path; /* absolute: where the host that has the file opens it */
    const char *name; /* as the user knows it: for messages, @file and the choice of format */
    uint32_t program; /* which --map or --job reads it, from 0 */
    uint64_t begin, end;

    /* The file as the planner saw it. */
    uint64_t size;
};

void piece_pack(const struct piece *piece, struct buffer *packed);

/* The strings point into the packed bytes. False if those are malformed. */
bool piece_unpack(struct unpacker *from, struct piece *piece);

/* Appends the name, with the range of bytes unless the piece is the whole file. */
void piece_describe(const struct piece *piece, struct buffer *out);

/* The same for a task: its first piece, and how many follow. */
void pieces_describe(struct bytes packed, struct buffer *out);
