#include "input/boundary.h"

#include <inttypes.h>

#include "input/csv.h"
#include "input/line_endings.h"

#define PROBE_BYTES (4 * KIB)

uint64_t boundary_line_at(struct window *window, char ending, uint64_t offset)
{
    uint64_t line = 1;
    struct error ignored; /* the caller has a failure to report already */
    window_seek(window, 0);
    while (window->offset < offset && window_fill(window, BLOCK_BYTES, &ignored) && window->size) {
        struct bytes text = window_view(window);
        text.size = MIN(text.size, offset - window->offset);
        line += VECTOR_PICK(line_endings)->count(text, ending);
        window_skip(window, text.size);
    }
    return line;
}

bool boundary_check_quotes(struct window *window, const struct layout *layout, struct error *error)
{
    struct bytes view = window_view(window);
    const char *quote = layout->csv ? csv_open_quote(layout, view) : NULL;
    if (!quote)
        return true;
    const char *how = window->ended ? "is never closed" : "is not closed within 64 MiB";
    uint64_t offset = window->offset + (uint64_t)(quote - view.data);
    uint64_t line = boundary_line_at(window, layout->ending, offset);
    return error_set(error,
                     "%s, line %" PRIu64 ": a quote opens here and %s; close it, or write a quote "
                     "that is text as \"\" inside a quoted cell",
                     window->name, line, how);
}

static bool fail_too_long(struct window *window, const struct layout *layout, struct error *error)
{
    if (!boundary_check_quotes(window, layout, error))
        return false;
    uint64_t line = boundary_line_at(window, layout->ending, window->offset);
    return error_set(error, "%s, line %" PRIu64 ": the record is longer than the limit of 64 MiB",
                     window->name, line);
}

static size_t size_through(struct bytes text, const char *ending)
{
    return ending ? (size_t)(ending - text.data) + 1 : 0;
}

static bool measure_first(struct window *window, const struct layout *layout, size_t *size,
                          struct error *error)
{
    const size_t view_max = RECORD_BYTES_MAX + sizeof "\r\n" - 1;
    for (;;) {
        struct bytes view = window_view(window);
        *size = layout->csv ? csv_first_row(layout, view)
                            : size_through(view, memchr(view.data, layout->ending, view.size));
        if (*size > 0 || window->ended || view.size >= view_max) {
            struct bytes record = {view.data, *size ?: view.size};
            return csv_without_ending(layout, record).size <= RECORD_BYTES_MAX ||
                   fail_too_long(window, layout, error);
        }
        if (!window_fill(window, CLAMP(2 * view.size, PROBE_BYTES, view_max), error))
            return false;
    }
}

bool boundary_measure(struct window *window, const struct layout *layout, size_t wanted,
                      size_t *size, struct error *error)
{
    if (!window_fill(window, wanted, error))
        return false;
    struct bytes text = window_view(window);
    text.size = MIN(text.size, wanted);
    *size = layout->csv ? csv_whole_rows(layout, text)
                        : size_through(text, memrchr(text.data, layout->ending, text.size));
    return *size > 0 || measure_first(window, layout, size, error);
}

/* Jumps to a row shortly before `target`, if the quotes there leave no doubt about one. */
static bool approach_row(struct window *window, const struct layout *layout, uint64_t target,
                         struct error *error)
{
    uint64_t known = window->offset;
    for (size_t back = PROBE_BYTES; back <= BLOCK_BYTES && back < (target - known) / 2; back *= 8) {
        window_seek(window, target - back);
        if (!window_fill(window, back, error))
            return false;
        struct bytes text = window_view(window);
        text.size = MIN(text.size, back);
        size_t certain = csv_certain_row(layout, text);
        if (certain) {
            window_skip(window, certain);
            return true;
        }
    }
    window_seek(window, known);
    return true;
}

bool boundary_seek(struct window *window, const struct layout *layout, uint64_t target,
                   struct error *error)
{
    if (!layout->csv)
        window_seek(window, target - 1);
    else if (!approach_row(window, layout, target, error))
        return false;

    for (size_t size = 1; size > 0 && window->offset < target;) {
        size_t wanted = MIN(target - window->offset, BLOCK_BYTES);
        if (!boundary_measure(window, layout, wanted, &size, error))
            return false;
        window_skip(window, size ?: window->size);
    }
    return true;
}
