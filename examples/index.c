/* Lists the files that each word stands in: zmr run --job ./index.so books/ */
#include <stdlib.h>

#include "zmr.h"

static void map(struct zmr_task *task, struct zmr_bytes line)
{
    (void)line; /* zmr_next_word() walks it */
    struct zmr_bytes file = zmr_text(task->file);
    for (struct zmr_bytes word; zmr_next_word(task, &word);)
        zmr_emit(task, word, file);
}

/* Values come in input order, so the repeats of a file stand together. */
static void reduce(struct zmr_task *task, struct zmr_bytes word)
{
    char *last = NULL;
    size_t last_size = 0;
    zmr_write(task, word);
    for (struct zmr_bytes file; zmr_next_value(task, &file);) {
        if (last && file.size == last_size && memcmp(file.data, last, last_size) == 0)
            continue;
        zmr_write(task, zmr_text(last ? "," : "\t"));
        zmr_write(task, file);
        free(last);
        last = malloc(file.size);
        if (!last) {
            zmr_fail(task, "out of memory");
            return;
        }
        memcpy(last, file.data, last_size = file.size);
    }
    zmr_write(task, zmr_text("\n"));
    zmr_count(task, "index", "words", 1);
    free(last);
}

ZMR_JOB(.map = map, .reduce = reduce);
