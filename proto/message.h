/* The messages of docs/protocol.md. Each is one frame: a row of MessagePack integers and bins. */
#pragma once

#include "base/buffer.h"

enum { PROTOCOL_VERSION = 1 };

#define FRAME_BYTES_MAX (4 * MIB)
#define NO_TASK UINT32_MAX
#define NO_PEER UINT32_MAX

/* Worker numbers index arrays, so they are bounded. */
enum { WORKERS_MAX = 1 << 20 };

/* A peer that has not answered by now never will: a port is closed, or an address is wrong. */
enum { FIRST_CONTACT_MS = 5000 };

enum phase { PHASE_GATHER, PHASE_MAP, PHASE_REDUCE, PHASE_DONE };

enum message_type {
    /* Repeated, so one may be lost. */
    MESSAGE_SNAPSHOT,
    MESSAGE_HELLO,
    MESSAGE_BEAT,
    MESSAGE_DISMISS,

    /* Numbered in a channel, to a worker. */
    MESSAGE_WELCOME,
    MESSAGE_TASK,
    MESSAGE_SEAL,
    MESSAGE_REVOKE,
    MESSAGE_COMMITS,

    /* Numbered in a channel, to the coordinator. */
    MESSAGE_DONE,
    MESSAGE_SEALED,
    MESSAGE_FAILED,
    MESSAGE_REVOKED,
    MESSAGE_RECEIPT,

    /* Bulk, numbered within a shipment. */
    MESSAGE_RUN,
    MESSAGE_END,

    /* Between a worker and the courier. An answer has the number of its request. */
    MESSAGE_FETCH,
    MESSAGE_CHUNK, /* a body that is shorter than `size` is compressed with zstd */
    MESSAGE_UNREADABLE,

    MESSAGE_TYPES,
};

/* The layouts in message.c say which fields a type carries; the rest decode as zero. */
struct message {
    uint64_t type, job, generation;
    uint64_t worker; /* the sender, or the receiver if the coordinator sends */
    uint64_t sequence, acknowledged;

    uint64_t seat, incarnation, role, site, site_reducers, predecessor_status, cores, memory;
    uint64_t control_port, bulk_port, phase, frame_bytes, timeout_ms, progress;
    uint64_t task, attempt, shipment, peer, error_kind;
    uint64_t partition, run, largest, piece, offset, size;
    uint64_t alone;   /* TASK: seal the shipment after it */
    uint64_t remote;  /* TASK: the coordinator has its files, and this mapper does not */
    uint64_t running; /* REVOKE: even if the task has started */
    uint64_t whole;   /* RECEIPT: or else frames are missing */
    struct bytes host, address, bundle, body;
};

/* Replaces the contents of `frame`. */
void message_encode(const struct message *message, struct buffer *frame);

enum decoding { DECODED, DECODING_MALFORMED, DECODING_OTHER_VERSION };

/* The message's bytes point into the frame. */
enum decoding message_decode(struct bytes frame, struct message *message);

static inline bool message_is_in_channel(const struct message *message)
{
    return message->type >= MESSAGE_WELCOME && message->type <= MESSAGE_RECEIPT;
}

/* Where a state machine puts the frames that it sends. */
struct outlet {
    void (*send)(void *context, uint32_t worker, struct bytes frame);
    void *context;
};
