/* Counts words: zmr run --job ./wordcount.so books/ */
#include <inttypes.h>

#include "zmr.h"

static void map(struct zmr_task *task, struct zmr_bytes line)
{
    (void)line; /* zmr_next_word() walks it */
    int64_t one = 1;
    for (struct zmr_bytes word; zmr_next_word(task, &word);)
        zmr_emit(task, word, zmr_span(&one, sizeof one));
}

static void combine(struct zmr_task *task, struct zmr_bytes word, struct zmr_total *total,
                    struct zmr_bytes count)
{
    (void)task, (void)word;
    *(int64_t *)total->data += zmr_int64(count);
}

static void reduce(struct zmr_task *task, struct zmr_bytes word)
{
    int64_t sum = 0;
    for (struct zmr_bytes count; zmr_next_value(task, &count);)
        sum += zmr_int64(count);
    zmr_write(task, word);
    zmr_printf(task, "\t%" PRId64 "\n", sum);
}

ZMR_JOB(.map = map, .reduce = reduce, .combine = combine);
