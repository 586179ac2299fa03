#include "unit.h"

#include <ctype.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "input/line_endings.h"
#include "job/program/bundle.h"
#include "job/program/bundle_layout.h"
#include "job/program/output_lines.h"
#include "job/program/scanner.h"

static void fill_randomly(struct buffer *text, uint64_t *seed, const char *alphabet)
{
    text->size = 0;
    uint64_t plain_share = random_below(seed, 100);
    for (size_t left = random_below(seed, 1500); left > 0; left--)
        buffer_append_byte(text, random_below(seed, 100) < plain_share
                                     ? 'x'
                                     : alphabet[random_below(seed, strlen(alphabet))]);
    memset(buffer_reserve(text, PADDING_BYTES), alphabet[*seed % 2], PADDING_BYTES);
}

static void check_words(const struct scanner *scanner, struct bytes text)
{
    const char *at = text.data, *end = text.data + text.size;
    for (struct bytes rest = text; rest.size > 0;) {
        uint32_t edges[WORD_EDGES_MAX];
        const char *base = rest.data;
        size_t count = scanner->take_words(&rest, edges);
        for (size_t edge = 0; edge < count; edge++) {
            while (at < end && (isspace((unsigned char)*at) != 0) == (edge % 2 == 0))
                at++;
            assert_ptr_equal(base + edges[edge], at);
        }
    }
    for (; at < end; at++)
        assert_true(isspace((unsigned char)*at));
}

static void check_lines(const struct scanner *scanner, struct bytes text)
{
    const char *at = text.data;
    size_t lines = 0;
    struct line_batch batch;
    for (struct bytes rest = text; rest.size > 0; lines += batch.count) {
        scanner->take_lines(&rest, &batch);
        for (size_t index = 0; index < batch.count; index++) {
            assert_ptr_equal(batch.lines[index].data, at);
            at = (const char *)rawmemchr(at, '\n') + 1;
            assert_ptr_equal(batch.lines[index].data + batch.lines[index].size + 1, at);
        }
    }
    assert_ptr_equal(at, text.data + text.size);
    assert_int_equal(count_lines(text), lines);
}

UNIT_TEST(every_scanner_finds_the_words_and_lines)
{
    struct buffer text = {0};
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        enum vector_level level = (enum vector_level)random_below(&seed, vector_level() + 1);
        const struct scanner *scanner = VECTOR_AT(program_scanner, level);
        fill_randomly(&text, &seed, "\n\xff \t\r\v\n\x0e");
        check_words(scanner, buffer_bytes(&text));
        buffer_append_byte(&text, '\n');
        check_lines(scanner, buffer_bytes(&text));
    }
    buffer_finish(&text);
}

static bool collect(void *all, struct bytes block, __attribute__((unused)) struct error *error)
{
    assert_int_equal(block.data[block.size - 1], '\n');
    buffer_append(all, block);
    return true;
}

UNIT_TEST(output_gives_the_same_lines_however_it_arrives)
{
    const char *written = "a\r\n\r\nb\rc\r\r\nd\r";
    const char *expected[] = {
        [LINES_LF] = "a\r\n\r\nb\rc\r\r\nd\r\n",
        [LINES_CRLF] = "a\n\nb\rc\r\nd\n",
        [LINES_CRLF_OR_CR] = "a\n\nb\nc\n\nd\n",
    };
    for (enum line_rule rule = LINES_LF; rule <= LINES_CRLF_OR_CR; rule++) {
        for (size_t step = 1; step <= strlen(written); step++) {
            struct buffer all = {0};
            struct output_lines lines = {.rule = rule, .take = collect, .context = &all};
            struct error error;
            for (const char *at = written; *at; at += strnlen(at, step)) {
                buffer_append(&lines.text, (struct bytes){at, strnlen(at, step)});
                assert_true(output_lines_deliver(&lines, false, &error));
            }
            assert_true(output_lines_deliver(&lines, true, &error));
            assert_string_equal(buffer_text(&all), expected[rule]);
            buffer_finish(&all);
            buffer_finish(&lines.text);
        }
    }
}

struct memory_source {
    struct source source;
    struct buffer contents;
};

static ssize_t read_memory(struct source *source, void *target, size_t size, uint64_t offset,
                           __attribute__((unused)) struct error *error)
{
    struct bytes rest =
        bytes_after(buffer_bytes(&((struct memory_source *)source)->contents), offset);
    memcpy(target, rest.data, MIN(size, rest.size));
    return (ssize_t)MIN(size, rest.size);
}

/* The entry has 4 bytes of data, whatever it claims. */
static bool extract_entry(const char *name, uint64_t mode, uint64_t claimed_size)
{
    struct error error;
    struct memory_source bundle = {.source.read_at = read_memory};
    struct bundle_header header = {htole64(mode), htole64(strlen(name)), htole64(claimed_size)};
    buffer_append(&bundle.contents, (struct bytes){(const char *)&header, sizeof header});
    buffer_format(&bundle.contents, "%sdata", name);

    char *outer = temp_folder_create("/tmp", &error), *inner = temp_folder_create(outer, &error);
    bool ok = bundle_extract(&bundle.source, inner, &error);
    remove_tree(inner);
    assert_int_equal(rmdir(outer), 0);
    free(inner);
    free(outer);
    buffer_finish(&bundle.contents);
    return ok;
}

UNIT_TEST(a_bundle_stays_inside_its_folder)
{
    assert_true(extract_entry("..name", S_IFREG | 0644, 4));
    assert_false(extract_entry("../name", S_IFREG | 0644, 4));
    assert_false(extract_entry("./../name", S_IFREG | 0644, 4));
    assert_false(extract_entry("/name", S_IFREG | 0644, 4));
    assert_false(extract_entry("", S_IFDIR | 0755, 0));
    assert_false(extract_entry("link", S_IFLNK | 0777, 4));
    assert_false(extract_entry("short", S_IFREG | 0644, UINT64_MAX));
    assert_false(extract_entry("long", S_IFREG | 0644, 3));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_scanner_finds_the_words_and_lines),
        cmocka_unit_test(output_gives_the_same_lines_however_it_arrives),
        cmocka_unit_test(a_bundle_stays_inside_its_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
