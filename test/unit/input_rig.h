/* A planner and a reader with nothing between them, in a folder of their own. */
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"
#include "input/planner.h"
#include "input/reader.h"
#include "test/unit/unit.h"

struct rig {
    char *folder;
    struct input_rules rules;
    struct planner_settings settings;
    struct buffer pieces;
    size_t tasks, largest_task;
    struct counters counters;
    struct watch watch;
    struct reader *reader;
    struct unpacker unread;
    struct piece piece;
    struct error error;
};

static struct rig rig;

static int rig_set_up(void **state)
{
    (void)state;
    rig = (struct rig){.rules = {.delimiter = DELIMITER_UNSET, .skip_lines = SKIP_LINES_UNSET}};
    rig.settings.folder = rig.folder = temp_folder_create(getenv("TMPDIR") ?: "/tmp", &rig.error);
    watch_init(&rig.watch);
    rig.reader = reader_create(&rig.rules, &rig.counters, &rig.watch);
    return rig.folder ? chdir(rig.folder) : -1;
}

static int rig_tear_down(void **state)
{
    (void)state;
    reader_destroy(rig.reader);
    watch_finish(&rig.watch);
    counters_finish(&rig.counters);
    buffer_finish(&rig.pieces);
    remove_tree(rig.folder);
    free(rig.folder);
    return chdir("/");
}

#define RIG_TEST(name) cmocka_unit_test_setup_teardown(name, rig_set_up, rig_tear_down)

/* `flags` is O_TRUNC or O_APPEND. */
static void rig_write(const char *path, int flags, struct bytes contents)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | (flags & O_APPEND), 0600);
    assert_true(fd >= 0 && write_all(fd, contents));
    if (flags & O_TRUNC) /* afterwards, since emptying a file makes ext4 flush it */
        assert_int_equal(ftruncate(fd, (off_t)contents.size), 0);
    close(fd);
}

static bool rig_take_task(void *context, struct bytes pieces, uint64_t bytes, struct error *error)
{
    (void)context, (void)bytes, (void)error;
    buffer_append(&rig.pieces, pieces);
    rig.tasks++;
    rig.largest_task = MAX(rig.largest_task, pieces.size);
    return true;
}

static bool rig_plan(const char *path, uint64_t split)
{
    rig.pieces.size = rig.tasks = 0;
    rig.settings.split = split;
    struct planner *planner = planner_create(&rig.settings, &rig.rules, rig_take_task, NULL);
    bool ok = planner_add(planner, path, 0, &rig.error) && planner_flush(planner, &rig.error);
    planner_destroy(planner);
    rig.unread = (struct unpacker){.rest = buffer_bytes(&rig.pieces)};
    return ok;
}

static bool rig_open_next(void)
{
    assert_true(piece_unpack(&rig.unread, &rig.piece));
    struct source *source = source_open_file(&rig.piece, &rig.error);
    return source && reader_open(rig.reader, &rig.piece, source, &rig.error);
}

static void rig_expect_error(bool ok, const char *text)
{
    if (ok || !strstr(rig.error.text, text))
        fail_msg("expected an error with '%s', got '%s'", text, ok ? "none" : rig.error.text);
}

static void append_random(struct buffer *out, uint64_t *seed, const char *alphabet, size_t count)
{
    for (size_t letters = strlen(alphabet); count > 0; count--)
        buffer_append_byte(out, alphabet[random_below(seed, letters)]);
}
