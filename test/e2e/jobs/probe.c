/* A job whose --arg chooses what it tries, or how it goes wrong. Lines are "KEY VALUE". */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "zmr.h"

static bool asked(const struct zmr_task *task, const char *what)
{
    for (size_t at = 0; at < task->arg_count; at++)
        if (strcmp(task->args[at], what) == 0)
            return true;
    return false;
}

/* Counts the calls of all processes in the folder $TICKETS, from 0. */
static unsigned take_ticket(const char *stage)
{
    char path[4096];
    unsigned ticket = 0;
    do
        snprintf(path, sizeof path, "%s/%s-%u", getenv("TICKETS"), stage, ticket);
    while (mkdir(path, 0700) != 0 && ++ticket < 10000);
    return ticket;
}

static void misbehave(struct zmr_task *task, const char *stage)
{
    if (!asked(task, stage))
        return;
    if (asked(task, "crash"))
        raise(SIGABRT);
    if (asked(task, "exit"))
        exit(0);
    if (asked(task, "fail"))
        zmr_fail(task, "bad luck in %s", stage);
    while (asked(task, "stall"))
        pause();
}

static void set_up(struct zmr_task *task)
{
    task->state = calloc(1, sizeof(int64_t));
    if (asked(task, "table")) {
        FILE *table = fopen("table.txt", "r");
        if (!table || fclose(table) != 0)
            zmr_fail(task, "no table");
    }
}

static void tear_down(struct zmr_task *task)
{
    int64_t calls = *(int64_t *)task->state;
    zmr_count(task, "probe", "calls", calls);
    for (; calls > 0 && asked(task, "farewell"); calls--)
        zmr_emit(task, zmr_text("zzz"), zmr_text("x"));
    free(task->state);
}

/* One in three stretches of calls crashes or stalls, after it has done some work. */
static void note_call(struct zmr_task *task, const char *stage)
{
    if (++*(int64_t *)task->state == 3 && asked(task, "flaky")) {
        unsigned ticket = take_ticket(stage);
        if (ticket % 6 == 0)
            raise(SIGKILL);
        if (ticket % 6 == 3)
            pause();
    }
    misbehave(task, stage);
}

static void map(struct zmr_task *task, struct zmr_bytes line)
{
    note_call(task, "map");
    if (asked(task, "chatter"))
        puts("chatter");
    const char *space = memchr(line.data, ' ', line.size);
    size_t key_size = space ? (size_t)(space - line.data) : line.size;
    zmr_emit(task, zmr_span(line.data, key_size),
             space ? zmr_span(space + 1, line.size - key_size - 1) : zmr_text(""));
}

/* Joins the values, so totals grow. */
__attribute__((unused)) static void combine(struct zmr_task *task, struct zmr_bytes key,
                                            struct zmr_total *total, struct zmr_bytes value)
{
    static char joined[1 << 20];
    (void)key;
    misbehave(task, "combine");
    if (asked(task, "emit"))
        zmr_emit(task, key, value);
    memcpy(joined, total->data, total->size);
    memcpy(joined + total->size, value.data, value.size);
    *total = (struct zmr_total){joined, total->size + value.size};
}

__attribute__((unused)) static uint32_t partition(struct zmr_task *task, struct zmr_bytes key)
{
    return asked(task, "astray") ? task->partitions : (uint8_t)key.data[0] % task->partitions;
}

__attribute__((unused)) static void reduce(struct zmr_task *task, struct zmr_bytes key)
{
    note_call(task, "reduce");
    zmr_status(task, "reducing");
    if (asked(task, "chatter"))
        puts("chatter");
    zmr_write(task, key);
    zmr_write(task, zmr_text("="));
    for (struct zmr_bytes value; zmr_next_value(task, &value);) {
        zmr_write(task, value);
        if (asked(task, "first"))
            break;
    }
    zmr_write(task, zmr_text("\n"));
}

#ifndef MORE
#define MORE .reduce = reduce
#endif

ZMR_JOB(.map = map, .set_up = set_up, .tear_down = tear_down, MORE);
