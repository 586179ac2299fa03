#include "input/csv.h"

static const char *find(const char *from, const char *end, char byte)
{
    return memchr(from, byte, (size_t)(end - from));
}

static bool is_blank(const struct layout *layout, char byte)
{
    return (byte == ' ' || byte == '\t') && byte != layout->separator;
}

/* The next quote from `from` on that opens a cell, given that `from` is outside quotes. */
static const char *opening_quote(const struct layout *layout, const char *start, const char *from,
                                 const char *end)
{
    for (const char *quote; (quote = find(from, end, '"')); from = quote + 1) {
        const char *cell = quote;
        while (cell > start && is_blank(layout, cell[-1]))
            cell--;
        if (cell == start || cell[-1] == layout->separator || cell[-1] == layout->ending)
            return quote;
    }
    return NULL;
}

static const char *closing_quote(const char *from, const char *end)
{
    const char *quote;
    while ((quote = find(from, end, '"')) && quote + 1 < end && quote[1] == '"')
        from = quote + 2;
    return quote;
}

/* The start of the row after the one that `from` is in; NULL if there is none before `end`. */
static const char *next_row(const struct layout *layout, const char *from, const char *end,
                            bool in_quotes)
{
    const char *start = from, *ending = NULL;
    for (;; in_quotes = true) {
        if (in_quotes) {
            const char *closing = closing_quote(from, end);
            if (!closing)
                return NULL;
            from = closing + 1;
        }
        if (!ending || ending < from)
            ending = find(from, end, layout->ending);
        if (!ending)
            return NULL;
        const char *opening = opening_quote(layout, start, from, ending);
        if (!opening)
            return ending + 1;
        from = opening + 1;
    }
}

size_t csv_first_row(const struct layout *layout, struct bytes text)
{
    const char *next = next_row(layout, text.data, text.data + text.size, false);
    return next ? (size_t)(next - text.data) : 0;
}

size_t csv_certain_row(const struct layout *layout, struct bytes text)
{
    const char *end = text.data + text.size, *ending = find(text.data, end, layout->ending);
    if (!ending)
        return 0;

    /* Parse in both states, always moving the one that is behind, until they meet. */
    const char *one = ending + 1, *other = next_row(layout, ending + 1, end, true);
    while (one && other && one != other) {
        if (one < other)
            one = next_row(layout, one, end, false);
        else
            other = next_row(layout, other, end, false);
    }
    return one && other ? (size_t)(one - text.data) : 0;
}

/* Hops from quote to quote, and moves *rows_end past each row's ending on the way. Returns the
 * quote that stays open, if any. */
static const char *hop_quotes(const struct layout *layout, struct bytes text, const char **rows_end)
{
    const char *from = text.data, *end = text.data + text.size;
    for (;;) {
        const char *opening = opening_quote(layout, text.data, from, end);
        const char *ending = memrchr(from, layout->ending, (size_t)((opening ?: end) - from));
        if (ending)
            *rows_end = ending + 1;
        const char *closing = opening ? closing_quote(opening + 1, end) : NULL;
        if (!closing)
            return opening;
        from = closing + 1;
    }
}

size_t csv_whole_rows(const struct layout *layout, struct bytes text)
{
    /* Where quotes are many, the last few settle the state. Where they are few, hopping is quick.
     */
    size_t known = 0;
    for (size_t tail = KIB / 2; !known && tail < text.size / 4; tail *= 8) {
        size_t certain = csv_certain_row(layout, bytes_after(text, text.size - tail));
        known = certain ? text.size - tail + certain : 0;
    }
    const char *rows_end = text.data + known;
    hop_quotes(layout, bytes_after(text, known), &rows_end);
    return (size_t)(rows_end - text.data);
}

const char *csv_open_quote(const struct layout *layout, struct bytes text)
{
    const char *rows_end;
    return hop_quotes(layout, text, &rows_end);
}

struct bytes csv_without_ending(const struct layout *layout, struct bytes row)
{
    if (row.size > 0 && row.data[row.size - 1] == layout->ending)
        row.size--;
    if (row.size > 0 && row.data[row.size - 1] == '\r')
        row.size--;
    return row;
}

/* The opening quote of a cell as written; NULL if it has none. */
static const char *cell_quote(const struct layout *layout, struct bytes cell)
{
    const char *at = cell.data, *end = cell.data + cell.size;
    while (at < end && is_blank(layout, *at))
        at++;
    return at < end && *at == '"' ? at : NULL;
}

bool csv_next_cell(const struct layout *layout, struct bytes *rest, struct bytes *cell)
{
    if (!rest->data)
        return false;
    const char *end = rest->data + rest->size, *opening = cell_quote(layout, *rest);
    const char *from = opening ? closing_quote(opening + 1, end) : rest->data;
    const char *separator = from ? find(from, end, layout->separator) : NULL;
    *cell = (struct bytes){rest->data, (size_t)((separator ?: end) - rest->data)};
    *rest = separator ? bytes_after(*rest, cell->size + 1) : (struct bytes){0};
    return true;
}

struct bytes csv_trim(struct bytes text)
{
    static const bool trimmed[256] = {[' '] = true, ['\t'] = true, ['\r'] = true, ['\n'] = true};
    while (text.size > 0 && trimmed[(uint8_t)text.data[text.size - 1]])
        text.size--;
    while (text.size > 0 && trimmed[(uint8_t)text.data[0]])
        text = bytes_after(text, 1);
    return text;
}

bool csv_cell_is_broken(const struct layout *layout, struct bytes cell)
{
    const char *opening = cell_quote(layout, cell);
    if (!opening)
        return false;
    cell = csv_trim(cell);
    const char *end = cell.data + cell.size, *closing = closing_quote(opening + 1, end);
    if (!closing)
        return true;
    return closing + 1 < end && (closing[-1] == '\\' || find(opening, closing, layout->ending) ||
                                 find(opening, closing, layout->separator));
}

struct bytes csv_cell_value(struct bytes cell, struct buffer *unescaped)
{
    cell = csv_trim(cell);
    const char *end = cell.data + cell.size;
    if (cell.size < 2 || cell.data[0] != '"' || closing_quote(cell.data + 1, end) != end - 1)
        return cell;
    struct bytes inner = {cell.data + 1, cell.size - 2};
    if (!memchr(inner.data, '"', inner.size))
        return inner;

    char *start = buffer_reserve(unescaped, inner.size), *out = start;
    for (size_t at = 0; at < inner.size; at += inner.data[at] == '"' ? 2 : 1)
        *out++ = inner.data[at];
    unescaped->size += (size_t)(out - start);
    return (struct bytes){start, (size_t)(out - start)};
}

bool csv_row_is_blank(const struct layout *layout, struct bytes row)
{
    for (struct bytes cell; csv_next_cell(layout, &row, &cell);) {
        cell = csv_trim(cell);
        if (cell.size > 0 && !bytes_equal(cell, bytes_of("\"\"")))
            return false;
    }
    return true;
}
