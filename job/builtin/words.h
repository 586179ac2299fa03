/* Runs of bytes other than ASCII white space. */
#pragma once

#include "job/format/format.h"

/* One chunk can hold this many words. */
enum { WORDS_ROOM_MIN = 33 };

struct word_scanner {
    /* Moves words from the front of the padded *text to `words`, which has room for WORDS_ROOM_MIN
     * to BATCH_RECORDS of them. Returns how many; call it until *text is empty. */
    size_t (*take)(struct bytes *text, struct bytes *words, size_t room);
};

VECTOR_DECLARE(struct word_scanner, word_scanner);
