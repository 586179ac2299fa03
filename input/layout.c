#include "input/layout.h"

#include "input/boundary.h"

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

bool layout_find(struct window *window, const struct input_rules *rules, struct layout *layout,
                 struct buffer *header, struct error *error)
{
    (void)header;
    *layout = (struct layout){0};
    if (!window_fill(window, HEAD_BYTES, error))
        return false;
    if (window->size >= 3 && memcmp(window_view(window).data, "\xef\xbb\xbf", 3) == 0)
        window_skip(window, 3);
    if (!find_ending(window, &layout->ending, error) ||
        !skip_lines(window, layout->ending, rules->skip_lines, error))
        return false;
    layout->body_begin = window->offset;
    return true;
}
