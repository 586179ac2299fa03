#include "input/layout.h"

#include <strings.h>

#include "input/boundary.h"
#include "input/csv.h"
#include "input/csv_shape.h"

#define HEAD_BYTES (64 * KIB)

/* A file is read by CR if it has one, and no LF as far as a first line could reach. */
static bool find_ending(struct window *window, char *ending, struct error *error)
{
    uint64_t start = window->offset;
    bool has_cr = false, has_lf = false;
    for (;;) {
        if (!window_fill(window, HEAD_BYTES, error))
            return false;
        struct bytes text = window_view(window);
        has_lf = memchr(text.data, '\n', text.size);
        has_cr = has_cr || (!has_lf && memchr(text.data, '\r', text.size));
        if (has_lf || window->ended || window->offset + text.size - start > RECORD_BYTES_MAX + 1)
            break;
        window_skip(window, text.size);
    }
    *ending = has_cr && !has_lf ? '\r' : '\n';
    window_seek(window, start);
    return true;
}

static bool skip_lines(struct window *window, char ending, int64_t count, struct error *error)
{
    const struct layout lines = {.ending = ending};
    for (size_t size = 1; count > 0 && size > 0; count--) {
        if (!boundary_measure(window, &lines, 0, &size, error))
            return false;
        window_skip(window, size ?: window->size);
    }
    return true;
}

/* The top of the window in whole lines. It must not depend on how much more is in view. */
static bool take_sample(struct window *window, char ending, struct bytes *sample,
                        struct error *error)
{
    enum { LINES_WANTED = 8 };
    for (size_t wanted = HEAD_BYTES;; wanted *= 4) {
        if (!window_fill(window, wanted, error))
            return false;
        *sample = window_view(window);
        sample->size = MIN(sample->size, wanted);
        struct bytes rest = *sample;
        size_t lines = 0;
        for (const char *end;
             lines < CSV_SAMPLE_LINES && (end = memchr(rest.data, ending, rest.size)); lines++)
            rest = bytes_after(rest, (size_t)(end + 1 - rest.data));
        if (lines < CSV_SAMPLE_LINES && sample->size < wanted)
            return true;
        if (lines >= LINES_WANTED || wanted >= (lines ? MIB : RECORD_BYTES_MAX)) {
            sample->size -= lines ? rest.size : 0;
            return true;
        }
    }
}

/* Excel takes the separator from a first line such as "sep=;". */
static void take_separator_line(struct window *window, char ending, int *delimiter)
{
    struct bytes view = window_view(window);
    const char *end = memchr(view.data, ending, MIN(view.size, KIB));
    if (!end)
        return;
    struct bytes line = {view.data, (size_t)(end - view.data)};
    line.size -= line.size > 0 && line.data[line.size - 1] == '\r';
    if (line.size > 2 && line.data[0] == '"' && line.data[line.size - 1] == '"')
        line = (struct bytes){line.data + 1, line.size - 2};
    if (line.size != 5 || strncasecmp(line.data, "sep=", 4) != 0 || line.data[4] == '"')
        return;
    if (*delimiter == DELIMITER_UNSET)
        *delimiter = (uint8_t)line.data[4];
    window_skip(window, (size_t)(end + 1 - view.data));
}

static bool take_header(struct window *window, struct layout *layout, struct buffer *header,
                        struct error *error)
{
    size_t size;
    if (!boundary_measure(window, layout, 0, &size, error) ||
        (size == 0 && !boundary_check_quotes(window, layout, error)))
        return false;
    struct bytes row = {window_view(window).data, size ?: window->size};
    struct bytes names = csv_without_ending(layout, row);
    layout->header_begin = window->offset;
    layout->header_end = window->offset + names.size;
    if (header)
        buffer_append(header, names);
    window_skip(window, row.size);
    return true;
}

/* Names would still match, since they ignore control characters, but no cell would be right. */
static bool check_not_utf16(const struct window *window, struct error *error)
{
    struct bytes head = window_view(window);
    unsigned nuls = 0;
    for (size_t at = 0; at < MIN(head.size, 8); at++)
        nuls |= (unsigned)(head.data[at] == '\0') << at;
    return (nuls != 0xaa && nuls != 0x55) ||
           error_set(error, "%s looks like UTF-16 with no byte-order mark; add --encoding UTF-16%s",
                     window->name, nuls == 0xaa ? "LE" : "BE");
}

static bool find_table(struct window *window, struct input_rules rules, struct layout *layout,
                       struct buffer *header, struct error *error)
{
    if (!window_fill(window, HEAD_BYTES, error) || !check_not_utf16(window, error))
        return false;
    take_separator_line(window, layout->ending, &rules.delimiter);

    char hint = name_has_extension(window->name, ".tsv") ? '\t' : ',';
    struct csv_shape shape;
    struct bytes sample;
    do {
        if (!take_sample(window, layout->ending, &sample, error))
            return false;
        shape = csv_shape_find(sample, &rules, hint, layout);
        window_skip(window, shape.start == SIZE_MAX ? csv_whole_rows(layout, sample) : shape.start);
    } while (shape.start == SIZE_MAX && csv_whole_rows(layout, sample) > 0);
    return !shape.has_header || take_header(window, layout, header, error);
}

static bool check_top(struct window *window, const struct input_rules *rules, char ending,
                      struct error *error)
{
    if (!window_fill(window, HEAD_BYTES + 1, error))
        return false;
    struct bytes top = window_view(window);
    if (top.size > HEAD_BYTES) {
        const char *last = memrchr(top.data, ending, HEAD_BYTES);
        top.size = last ? (size_t)(last - top.data) : 0;
    }
    return rules->check_top(window->name, top, ending, error);
}

bool layout_find(struct window *window, const struct input_rules *rules, struct layout *layout,
                 struct buffer *header, struct error *error)
{
    *layout = (struct layout){
        .ending = '\r',
        .csv = rules->is_csv && rules->is_csv(rules->context, window->name),
    };
    if (!window_fill(window, HEAD_BYTES, error))
        return false;
    if (window->size >= 3 && memcmp(window_view(window).data, "\xef\xbb\xbf", 3) == 0)
        window_skip(window, 3);

    struct bytes head = window_view(window);
    head.size = MIN(head.size, HEAD_BYTES / 2);
    bool known_ending = layout->csv && csv_shape_ends_in_cr(head);
    if ((!known_ending && !find_ending(window, &layout->ending, error)) ||
        !skip_lines(window, layout->ending, rules->skip_lines, error) ||
        !(layout->csv ? find_table(window, *rules, layout, header, error)
                      : !rules->lines_have_header || take_header(window, layout, header, error)))
        return false;
    layout->body_begin = window->offset;
    return !rules->check_top || check_top(window, rules, layout->ending, error);
}
