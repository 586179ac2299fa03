/* zmr.h: map and reduce in C or C++. A job is a shared object, and links against nothing:
 *
 *   cc -O2 -shared -fPIC job.c -o job.so && zmr run --job ./job.so input/
 *
 * Keys and values are any bytes, up to 64 MiB together. What a function is handed lasts until it
 * returns; what it hands over is copied. Only the thread that zmr called may call back. */
#ifndef ZMR_H
#define ZMR_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Changes with every change below that a compiled job would notice. zmr refuses any other. */
#define ZMR_INTERFACE_VERSION 1

/* Not ended by a NUL, and not aligned. */
struct zmr_bytes {
    const char *data;
    size_t size;
};

/* What a combine has gathered so far. `data` is aligned to 8 bytes. */
struct zmr_total {
    void *data;
    size_t size;
};

struct zmr_task {
    void *state;             /* yours; NULL before set_up */
    const char *file;        /* in map: the input file. NULL in a reducer. */
    const char *const *args; /* each --arg, then NULL */
    size_t arg_count;
    uint32_t partitions;
    struct zmr_engine *engine; /* for the functions below */
};

/* A job may leave out any of these, but needs a map for its input. */
struct zmr_job {
    /* Once for each line, which comes without its ending. */
    void (*map)(struct zmr_task *task, struct zmr_bytes line);

    /* Once for each key of a partition, in byte order. Without it, the job is map-only. */
    void (*reduce)(struct zmr_task *task, struct zmr_bytes key);

    /* Folds `value` into `total`, which is another value of the key or an earlier total. Change
     * the total in place, or point it at other bytes that outlast the call. It may run any number
     * of times, in any grouping and order. */
    void (*combine)(struct zmr_task *task, struct zmr_bytes key, struct zmr_total *total,
                    struct zmr_bytes value);

    /* Below task->partitions. The default is a hash of the key. */
    uint32_t (*partition)(struct zmr_task *task, struct zmr_bytes key);

    /* Around each stretch of map calls, and around each partition's reduce calls. Both may emit.
     * A stretch that fails gets no tear_down. */
    void (*set_up)(struct zmr_task *task);
    void (*tear_down)(struct zmr_task *task);
};

/* Defines the job, once: ZMR_JOB(.map = map, .reduce = reduce); */
#define ZMR_JOB(...)                                                                               \
    const int zmr_interface_version = ZMR_INTERFACE_VERSION;                                       \
    const struct zmr_job zmr_exported_job = {__VA_ARGS__}

__attribute__((visibility("default"))) extern const int zmr_interface_version;
__attribute__((visibility("default"))) extern const struct zmr_job zmr_exported_job;

/* Private: use the functions that follow. */
struct zmr_engine {
    void (*emit)(struct zmr_task *, struct zmr_bytes, struct zmr_bytes);
    void (*write)(struct zmr_task *, struct zmr_bytes);
    void (*print)(struct zmr_task *, const char *, va_list);
    bool (*next_value)(struct zmr_task *, struct zmr_bytes *);
    void (*count)(struct zmr_task *, const char *, const char *, int64_t);
    void (*status)(struct zmr_task *, const char *);
    void (*fail)(struct zmr_task *, const char *, va_list);
    bool (*find_words)(struct zmr_task *);
    struct zmr_bytes unsplit;
    const char *words;
    const uint32_t *edge, *last_edge;
};

static inline struct zmr_bytes zmr_span(const void *data, size_t size)
{
    struct zmr_bytes bytes = {(const char *)data, size};
    return bytes;
}

static inline struct zmr_bytes zmr_text(const char *text)
{
    return zmr_span(text, strlen(text));
}

/* The number that was emitted as zmr_span(&number, 8); 0 for a value of another size. */
static inline int64_t zmr_int64(struct zmr_bytes value)
{
    int64_t number = 0;
    if (value.size == sizeof number)
        memcpy(&number, value.data, sizeof number);
    return number;
}

/* From a map to a reduce function the pair goes as it is. Anywhere else it is the line
 * "key<TAB>value", or just the key if the value is empty. */
static inline void zmr_emit(struct zmr_task *task, struct zmr_bytes key, struct zmr_bytes value)
{
    task->engine->emit(task, key, value);
}

/* These write what a command would write to its stdout. */
static inline void zmr_write(struct zmr_task *task, struct zmr_bytes text)
{
    task->engine->write(task, text);
}

__attribute__((format(printf, 2, 3))) static inline void zmr_printf(struct zmr_task *task,
                                                                    const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    task->engine->print(task, format, arguments);
    va_end(arguments);
}

/* In map: the line's next run of bytes other than ASCII white space. */
static inline bool zmr_next_word(struct zmr_task *task, struct zmr_bytes *word)
{
    struct zmr_engine *engine = task->engine;
    if (engine->edge == engine->last_edge && !(engine->unsplit.size && engine->find_words(task)))
        return false;
    *word = zmr_span(engine->words + engine->edge[0], engine->edge[1] - engine->edge[0]);
    engine->edge += 2;
    return true;
}

/* In reduce: the key's next value, which lasts until the next call. Values come in input order
 * unless the job has a combine, and need not fit in memory. Those left unread are skipped. */
static inline bool zmr_next_value(struct zmr_task *task, struct zmr_bytes *value)
{
    return task->engine->next_value(task, value);
}

/* Adds to a counter. Attempts that fail count nothing. */
static inline void zmr_count(struct zmr_task *task, const char *group, const char *name,
                             int64_t amount)
{
    task->engine->count(task, group, name, amount);
}

/* Says what the job is doing, and starts --task-timeout anew. */
static inline void zmr_status(struct zmr_task *task, const char *status)
{
    task->engine->status(task, status);
}

/* Fails the attempt with this message. Return soon after. */
__attribute__((format(printf, 2, 3))) static inline void zmr_fail(struct zmr_task *task,
                                                                  const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    task->engine->fail(task, format, arguments);
    va_end(arguments);
}

#ifdef __cplusplus
}
#endif

#endif
