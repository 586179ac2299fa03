/* What the coordinator and the agent on a host say to each other, over the agent's stdin and
 * stdout. The agent says hello, is given its orders, and ends when its stdin does.
 *
 * It reports in lines of "zmr>", a letter and escaped bytes: srun passes on whole lines only, and
 * login scripts print lines of their own. */
#pragma once

#include "cli/options.h"

enum report_kind {
    REPORT_NONE,
    REPORT_SEND_PARCEL = 'S', /* from boot.sh */
    REPORT_HELLO = 'H',
    REPORT_PULSE = 'P',
    REPORT_TASK = 'T',      /* the bytes of its input, then its pieces */
    REPORT_INPUT_END = 'E', /* of one argument; how many files that had */
    REPORT_PREVIEW = 'V',   /* instead of all tasks and ends */
    REPORT_FAILURE = 'F',   /* the error's kind, then its text */
};

enum { PULSE_MS = 1000 };

void report_encode(enum report_kind kind, struct bytes body, struct buffer *line);

/* `line` is without its ending. Replaces the contents of `body`. */
enum report_kind report_decode(struct bytes line, struct buffer *body);

struct orders {
    uint32_t site;
    const char *host;
    uint8_t secret[SECRET_BYTES];
    uint32_t port;
    const char *addresses; /* the coordinator's, each followed by a space */
    uint64_t common_bytes; /* of the input that any host may map */

    /* Its settings, inputs, planning, host options, time-out and `preview`. */
    struct job_options job;
};

/* Appends their size, in 8 bytes, and then the orders. */
void orders_pack(const struct orders *orders, struct buffer *packed);

/* The orders point into `packed`, and must not move. */
bool orders_read(int fd, struct buffer *packed, struct orders *orders, struct error *error);
