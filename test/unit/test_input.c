#include <stdio.h>
#include <sys/stat.h>

#include "base/process.h"
#include "input/boundary.h"
#include "input/file_set.h"
#include "input/line_endings.h"
#include "test/unit/input_rig.h"

/* Joins the blocks of all pieces that are left. */
static bool read_rest(struct buffer *text)
{
    while (unpack_more(&rig.unread)) {
        if (!rig_open_next())
            return false;
        for (struct bytes block = {"", 1}; block.size > 0; buffer_append(text, block)) {
            if (!reader_next(rig.reader, &block, &rig.error))
                return false;
            assert_true(block.size == 0 || block.data[block.size - 1] == '\n');
        }
    }
    return true;
}

static void expect_rest(struct bytes expected)
{
    struct buffer text = {0};
    if (!read_rest(&text))
        fail_msg("%s", rig.error.text);
    assert_bytes_equal(buffer_bytes(&text), expected);
    buffer_finish(&text);
}

static void expect_rest_to_fail(const char *message)
{
    struct buffer text = {0};
    bool ok = read_rest(&text);
    buffer_finish(&text);
    rig_expect_error(ok, message);
}

static void reference_lines(struct bytes file, int64_t skipped, struct buffer *lines)
{
    if (file.size >= 3 && memcmp(file.data, "\xef\xbb\xbf", 3) == 0)
        file = bytes_after(file, 3);
    char ending = memchr(file.data, '\n', file.size) ? '\n' : '\r';
    for (size_t begin = 0, end = 0; begin < file.size; begin = ++end) {
        while (end < file.size && file.data[end] != ending)
            end++;
        if (skipped-- > 0)
            continue;
        bool crlf = end > begin && file.data[end - 1] == '\r';
        buffer_append(lines, (struct bytes){file.data + begin, end - begin - crlf});
        buffer_append_byte(lines, '\n');
    }
}

UNIT_TEST(every_split_size_gives_the_same_lines)
{
    static const char *const alphabets[] = {"ab\n", "ab\r\n\r", "abc\r", "aaaaaaaaaaaaaaa\r\n"};
    for (uint64_t round = 0; round < 200; round++) {
        uint64_t seed = round;
        struct buffer file = {0}, lines = {0};
        buffer_append(&file, bytes_of(round % 5 ? "" : "\xef\xbb\xbf"));
        append_random(&file, &seed, alphabets[round % 4], random_below(&seed, 40));
        rig.rules.skip_lines = (int64_t)random_below(&seed, 4) - 1;
        rig_write("file", O_TRUNC, buffer_bytes(&file));
        reference_lines(buffer_bytes(&file), rig.rules.skip_lines, &lines);
        for (uint64_t split = 0; split <= file.size + 1; split++) {
            counters_finish(&rig.counters);
            assert_true(rig_plan("file", split));
            expect_rest(buffer_bytes(&lines));
            assert_int_equal(counters_get(&rig.counters, ENGINE_GROUP, COUNTER_INPUT_BYTES),
                             file.size);
        }
        buffer_finish(&file);
        buffer_finish(&lines);
    }
}

static void append_varied_lines(struct buffer *file, uint64_t seed, const char *ending, size_t size)
{
    while (file->size < size) {
        uint64_t longest = random_below(&seed, 3000) ? 90 : 3 * BLOCK_BYTES;
        append_random(file, &seed, "abc ", random_below(&seed, longest));
        buffer_append(file, bytes_of(ending));
    }
}

struct pipe_writer {
    int ends[2];
    struct bytes text;
    size_t step;
};

static void *write_in_steps(void *opaque)
{
    struct pipe_writer *writer = opaque;
    for (size_t at = 0; at < writer->text.size; at += writer->step) {
        size_t size = MIN(writer->step, writer->text.size - at);
        write_all(writer->ends[1], (struct bytes){writer->text.data + at, size});
    }
    close(writer->ends[1]);
    return NULL;
}

static void plan_pipe(struct bytes text, size_t step, uint64_t split)
{
    struct pipe_writer writer = {.text = text, .step = step};
    pthread_t thread;
    assert_true(pipe_create(writer.ends, &rig.error));
    assert_true(thread_start(&thread, write_in_steps, &writer, &rig.error));
    char *path = text_format("/dev/fd/%d", writer.ends[0]);
    assert_true(rig_plan(path, split));
    pthread_join(thread, NULL);
    close(writer.ends[0]);
    free(path);
}

UNIT_TEST(large_files_and_pipes_give_the_same_lines)
{
    static const char *const endings[] = {"\n", "\r\n", "\r"};
    static const uint64_t splits[] = {SPLIT_ADAPTIVE, SPLIT_WHOLE_FILES, 5000, BLOCK_BYTES};
    for (size_t round = 0; round < COUNT_OF(endings); round++) {
        struct buffer file = {0}, lines = {0};
        append_varied_lines(&file, round, endings[round], 3 * MIB);
        buffer_append(&file, bytes_of("no ending"));
        rig_write("file", O_TRUNC, buffer_bytes(&file));
        reference_lines(buffer_bytes(&file), 0, &lines);
        for (size_t index = 0; index < COUNT_OF(splits); index++) {
            assert_true(rig_plan("file", splits[index]));
            assert_true((rig.tasks == 1) == (splits[index] == SPLIT_WHOLE_FILES));
            expect_rest(buffer_bytes(&lines));
            plan_pipe(buffer_bytes(&file), MIB, splits[index]);
            expect_rest(buffer_bytes(&lines));
        }
        buffer_finish(&file);
        buffer_finish(&lines);
    }
}

UNIT_TEST(a_pipe_is_cut_alike_however_it_arrives)
{
    struct buffer file = {0}, cuts[2] = {0};
    append_varied_lines(&file, 7, "\n", 4 * MIB);
    for (size_t round = 0; round < 2; round++) {
        plan_pipe(buffer_bytes(&file), round ? 777 : MIB, SPLIT_ADAPTIVE);
        assert_true(rig.tasks > 1);
        while (unpack_more(&rig.unread) && piece_unpack(&rig.unread, &rig.piece))
            buffer_format(&cuts[round], "%zu ", (size_t)rig.piece.end);
    }
    assert_bytes_equal(buffer_bytes(&cuts[0]), buffer_bytes(&cuts[1]));
    buffer_finish(&file);
    buffer_finish(&cuts[0]);
    buffer_finish(&cuts[1]);
}

UNIT_TEST(line_numbers_count_from_the_top_of_the_file)
{
    struct buffer file = {0};
    for (int line = 1; line <= 100000; line++)
        buffer_format(&file, "%d\r\n", line);
    rig_write("file", O_TRUNC, buffer_bytes(&file));
    rig.rules.skip_lines = 3;
    assert_true(rig_plan("file", 400000));
    size_t blocks = 0;
    while (unpack_more(&rig.unread)) {
        assert_true(rig_open_next());
        for (struct bytes block; reader_next(rig.reader, &block, &rig.error) && block.size;) {
            const char *line = (const char *)memchr(block.data + block.size / 2, '\n', 9) + 1;
            uint64_t written = strtoull(line, NULL, 10);
            assert_int_equal(reader_line_number(rig.reader, line), written);
            blocks++;
        }
    }
    assert_int_equal(blocks, 4);
    buffer_finish(&file);
}

UNIT_TEST(a_record_may_fill_the_limit_but_not_pass_it)
{
    static const uint64_t splits[] = {1, SPLIT_ADAPTIVE, SPLIT_WHOLE_FILES};
    for (size_t over = 0; over < 2; over++) {
        rig_write("file", O_TRUNC, bytes_of("a\nb\n"));
        assert_int_equal(truncate("file", (off_t)(4 + RECORD_BYTES_MAX + over)), 0);
        rig_write("file", O_APPEND, bytes_of(over ? "\nc\n" : "\r\nc\n"));
        for (size_t index = 0; index < COUNT_OF(splits); index++) {
            struct buffer text = {0};
            bool ok = rig_plan("file", splits[index]) && read_rest(&text);
            if (over)
                rig_expect_error(ok, "file, line 3: the record is longer");
            else
                assert_int_equal(text.size, RECORD_BYTES_MAX + 7);
            buffer_finish(&text);
        }
    }
}

UNIT_TEST(a_growing_file_is_read_to_its_last_whole_line)
{
    static const struct {
        const char *before, *added, *read;
    } cases[] = {
        {"a\nb\n", "c\n", "a\nb\n"}, {"a\nhal", "f\nc\n", "a\n"},  {"a\nb", "\nc\n", "a\nb\n"},
        {"hal", "f\n", ""},          {"a\r\nb\r", "\n", "a\nb\n"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        for (uint64_t split = 0; split < 7; split++) {
            rig_write("log", O_TRUNC, bytes_of(cases[index].before));
            assert_true(rig_plan("log", split));
            rig_write("log", O_APPEND, bytes_of(cases[index].added));
            expect_rest(bytes_of(cases[index].read));
        }
    }
}

static void plan_old_log(void)
{
    rig_write("log", O_TRUNC, bytes_of("a\nb\n"));
    assert_int_equal(utimensat(AT_FDCWD, "log", (struct timespec[]){{1000, 0}, {1000, 0}}, 0), 0);
    assert_true(rig_plan("log", 2));
}

UNIT_TEST(a_rotated_file_is_followed)
{
    plan_old_log();
    assert_int_equal(rename("log", "log.1"), 0);
    rig_write("log.1", O_APPEND, bytes_of("late\n"));
    rig_write("log", O_TRUNC, bytes_of("x\ny\n"));
    expect_rest(bytes_of("a\nb\n"));
}

UNIT_TEST(a_changed_file_fails_by_name)
{
    static const char *const changes[][2] = {
        {"a\n", "log was truncated"},
        {"x\ny\n", "log was rewritten"},
        {"x\ny\nz\n", "log was rewritten"},
    };
    for (size_t index = 0; index < COUNT_OF(changes); index++) {
        plan_old_log();
        rig_write("log", O_TRUNC, bytes_of(changes[index][0]));
        expect_rest_to_fail(changes[index][1]);

        plan_old_log();
        assert_true(rig_open_next());
        rig_write("log", O_TRUNC, bytes_of(changes[index][0]));
        struct bytes block;
        rig_expect_error(reader_next(rig.reader, &block, &rig.error), changes[index][1]);
    }

    plan_old_log();
    rig_write("other", O_TRUNC, bytes_of("a\nb\n"));
    assert_int_equal(rename("other", "log"), 0);
    expect_rest_to_fail("log is not the same file");

    plan_old_log();
    assert_int_equal(unlink("log"), 0);
    expect_rest_to_fail("log is gone");
}

UNIT_TEST(small_files_share_tasks_unless_code_may_be_slow)
{
    assert_int_equal(mkdir("many", 0700), 0);
    struct buffer all = {0};
    for (int index = 0; index < 2000; index++) {
        char *path = text_format("many/%04d-%0200d", index, 0), *line = text_format("%d\n", index);
        rig_write(path, O_TRUNC, bytes_of(line));
        buffer_append(&all, bytes_of(line));
        free(path);
        free(line);
        if (index == 7) {
            rig.settings.cost = TASK_COST_PROGRAM;
            assert_true(rig_plan("many", SPLIT_ADAPTIVE));
            assert_int_equal(rig.tasks, 8);
        }
    }
    assert_true(rig_plan("many", SPLIT_ADAPTIVE));
    assert_in_range(rig.tasks, 64, 500);
    rig.settings.cost = TASK_COST_LOW;
    assert_true(rig_plan("many", SPLIT_ADAPTIVE));
    assert_in_range(rig.tasks, 2, 30);
    expect_rest(buffer_bytes(&all));
    assert_true(rig_plan("many", MIB));
    assert_in_range(rig.largest_task, TASK_PACKED_MAX / 2, TASK_PACKED_MAX);
    buffer_finish(&all);
}

UNIT_TEST(a_cancelled_reader_stops)
{
    rig_write("file", O_TRUNC, bytes_of("a\n"));
    assert_true(rig_plan("file", SPLIT_ADAPTIVE));
    watch_set_cancelled(&rig.watch, true);
    expect_rest_to_fail("cancelled");
    assert_int_equal(rig.error.kind, ERROR_CANCELLED);
}

UNIT_TEST(a_piece_that_is_cut_short_is_refused)
{
    rig_write("file", O_TRUNC, bytes_of("a\nb\n"));
    assert_true(rig_plan("file", 2));
    assert_true(piece_unpack(&rig.unread, &rig.piece));
    assert_string_equal(rig.piece.name, "file");
    for (size_t size = 0; size < rig.pieces.size - rig.unread.rest.size; size++)
        assert_false(piece_unpack(&(struct unpacker){.rest = {rig.pieces.data, size}}, &rig.piece));
}

UNIT_TEST(all_vector_levels_drop_the_same_crs)
{
    for (uint64_t round = 0; round < 3000; round++) {
        uint64_t seed = round;
        struct buffer room = {0}, expected = {0};
        append_random(&room, &seed, round % 2 ? "a\r\n" : "aaaaaaaaaaa\r\n\r", 400);
        char *text = room.data + CRLF_SHIFT_BYTES, after[CRLF_SHIFT_BYTES];
        size_t size = random_below(&seed, 260), lines = 0;
        for (size_t at = 0; at < size; at++) {
            if (text[at] != '\r' || at + 1 == size || text[at + 1] != '\n')
                buffer_append_byte(&expected, text[at]);
            lines += text[at] == '\n';
        }
        memcpy(after, text + size, sizeof after);
        const struct line_endings *endings = VECTOR_AT(line_endings, round % (vector_level() + 1));
        assert_int_equal(endings->count((struct bytes){text, size}, '\n'), lines);
        assert_bytes_equal(endings->crlf_to_lf(text, size), buffer_bytes(&expected));
        assert_memory_equal(after, text + size, sizeof after);
        buffer_finish(&room);
        buffer_finish(&expected);
    }
}

UNIT_TEST(a_file_set_holds_what_was_added)
{
    static bool added[2][2][40000];
    struct file_set set = {0};
    uint64_t seed = 1;
    for (int round = 0; round < 100000; round++) {
        struct file_key key = {random_below(&seed, 2), random_below(&seed, 40000),
                               (uint32_t)random_below(&seed, 2)};
        bool *known = &added[key.device][key.program][key.inode];
        assert_int_equal(file_set_has(&set, key), *known);
        assert_int_equal(file_set_add(&set, key), !*known);
        *known = true;
    }
    file_set_finish(&set);
}

UNIT_TEST(extensions_show_through_wrappers)
{
    assert_true(name_has_extension("a.CSV", ".csv"));
    assert_true(name_has_extension("a.csv.GZ", ".csv"));
    assert_false(name_has_extension("a.csv.txt", ".csv"));
    assert_false(name_has_extension("csv", ".csv"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(every_split_size_gives_the_same_lines),
        RIG_TEST(large_files_and_pipes_give_the_same_lines),
        RIG_TEST(a_pipe_is_cut_alike_however_it_arrives),
        RIG_TEST(line_numbers_count_from_the_top_of_the_file),
        RIG_TEST(a_record_may_fill_the_limit_but_not_pass_it),
        RIG_TEST(a_growing_file_is_read_to_its_last_whole_line),
        RIG_TEST(a_rotated_file_is_followed),
        RIG_TEST(a_changed_file_fails_by_name),
        RIG_TEST(small_files_share_tasks_unless_code_may_be_slow),
        RIG_TEST(a_cancelled_reader_stops),
        RIG_TEST(a_piece_that_is_cut_short_is_refused),
        cmocka_unit_test(all_vector_levels_drop_the_same_crs),
        cmocka_unit_test(a_file_set_holds_what_was_added),
        cmocka_unit_test(extensions_show_through_wrappers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
