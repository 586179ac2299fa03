/* A run holds one partition's records in byte order of their keys. Each record leaves out all the
 * bytes at the start of its key that it shares with the key before:
 *
 *   | shared size | suffix size | value size | suffix | value | shared size | ...
 *
 * Sizes are varints. A run travels and is stored as frames, which may cut it anywhere. */
#pragma once

#include "base/pack.h"
#include "base/watch.h"

struct run_frame {
    uint64_t partition;
    uint64_t run;     /* the frames of a run share this number; later runs have higher ones */
    uint64_t largest; /* bytes in the run's largest record so far, for merges to plan by */
    struct bytes data;
};

struct run_writer {
    /* Set by the owner. */
    bool (*send)(void *owner, const struct run_frame *frame, struct error *error);
    void *owner;
    size_t frame_bytes;

    struct run_frame frame;
    struct buffer pending, previous_key;
    uint64_t records;
};

/* Between these two, keys must not descend. An empty run sends nothing. */
void run_begin(struct run_writer *writer, uint32_t partition);
bool run_end(struct run_writer *writer, struct error *error);

bool run_send_full_frames(struct run_writer *writer, struct error *error);
void run_writer_finish(struct run_writer *writer);

/* `key` and `value` are padded. */
static inline bool run_write(struct run_writer *writer, struct bytes key, struct bytes value,
                             struct error *error)
{
    struct buffer *previous = &writer->previous_key;
    size_t shared = shared_prefix(key.data, previous->data, MIN(key.size, previous->size));
    previous->size = 0;
    buffer_append_padded(previous, key);

    size_t size = key.size + value.size;
    struct bytes suffix = bytes_after(key, shared);
    char *at = buffer_reserve(&writer->pending, size + (size_t)3 * VARINT_BYTES_MAX);
    at = varint_write(varint_write(varint_write(at, shared), suffix.size), value.size);
    at = copy_padded(copy_padded(at, suffix), value);
    writer->pending.size = (size_t)(at - writer->pending.data);
    writer->frame.largest = MAX(writer->frame.largest, size);
    writer->records++;
    return LIKELY(writer->pending.size < writer->frame_bytes) ||
           run_send_full_frames(writer, error);
}
