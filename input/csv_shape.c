#include "input/csv_shape.h"

#include <ctype.h>
#include <strings.h>

#include "base/memory.h"
#include "input/csv.h"

enum {
    TITLE_ROWS_MAX = 40,
    COLUMNS_JUDGED_MAX = 256,
    NUMBERS_PER_STRAY = 9, /* a column of numbers may hold a little text */
};

static const char separators[] = {'\t', ',', ';', '|'}; /* the earlier wins a tie */

struct row {
    struct bytes text; /* without its ending */
    size_t width;
    size_t extent; /* up to its last cell that is not empty */
    bool after_blank;
};

/* The sample's rows that are not blank, as one separator cuts them. */
struct table {
    struct layout layout;
    struct row rows[CSV_SAMPLE_LINES];
    size_t count;
    size_t stray_quotes;
};

enum cell_kind { CELL_MISSING, CELL_NUMBER, CELL_TEXT, CELL_KINDS };

static struct bytes unquoted(struct bytes cell)
{
    cell = csv_trim(cell);
    bool quoted = cell.size >= 2 && cell.data[0] == '"' && cell.data[cell.size - 1] == '"';
    return quoted ? (struct bytes){cell.data + 1, cell.size - 2} : cell;
}

static bool is_digit_at(struct bytes text, size_t at)
{
    return at < text.size && isdigit((uint8_t)text.data[at]);
}

/* Looser than the rules for sums: either decimal mark, and marks between thousands. */
static bool looks_like_number(struct bytes text)
{
    size_t digits = 0;
    for (size_t at = 0; at < text.size; at++) {
        char byte = text.data[at];
        bool sign = (byte == '-' || byte == '+') && (at == 0 || (text.data[at - 1] | ' ') == 'e');
        bool exponent = (byte | ' ') == 'e' && digits > 0 && at + 1 < text.size;
        if (is_digit_at(text, at))
            digits++;
        else if (!sign && !exponent && byte != '.' && byte != ',')
            return false;
    }
    return digits > 0;
}

/* A missing or spoilt number is no name for a column, nor a sign that the column holds text. */
static enum cell_kind kind_of(struct bytes cell)
{
    static const char *const missing[] = {
        "",         "-",    "NA",      "N/A",     "NaN",   "null",  "inf",    "-inf",
        "infinity", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?",
    };
    cell = csv_trim(unquoted(cell));
    if (looks_like_number(cell))
        return CELL_NUMBER;
    for (size_t index = 0; index < COUNT_OF(missing); index++) {
        const char *word = missing[index];
        if (cell.size == strlen(word) && strncasecmp(cell.data, word, cell.size) == 0)
            return CELL_MISSING;
    }
    return CELL_TEXT;
}

static void cut_table(struct table *table, struct bytes sample, struct layout layout)
{
    table->layout = layout;
    table->count = table->stray_quotes = 0;
    for (bool after_blank = false; sample.size > 0 && table->count < CSV_SAMPLE_LINES;) {
        struct bytes text = {sample.data, csv_first_row(&layout, sample) ?: sample.size};
        sample = bytes_after(sample, text.size);
        struct row row = {csv_without_ending(&layout, text), .after_blank = after_blank};
        for (struct bytes rest = row.text, cell; csv_next_cell(&layout, &rest, &cell);) {
            struct bytes inner = unquoted(cell);
            row.width++;
            row.extent = inner.size > 0 ? row.width : row.extent;
            table->stray_quotes +=
                inner.size == csv_trim(cell).size && memchr(inner.data, '"', inner.size);
        }
        after_blank = row.extent == 0;
        if (!after_blank)
            table->rows[table->count++] = row;
    }
}

/* Whether each comma of a row could be punctuation or, if `decimals`, a decimal mark. */
static bool commas_are_text(const struct table *table, const struct row *row, bool decimals)
{
    if (table->layout.separator != ',')
        return false;
    struct bytes text = row->text;
    for (size_t at = 0; at < text.size; at++) {
        bool spaced = at + 1 < text.size && text.data[at + 1] == ' ';
        bool decimal = decimals && at > 0 && is_digit_at(text, at - 1) && is_digit_at(text, at + 1);
        if (text.data[at] == ',' && !spaced && !decimal)
            return false;
    }
    return true;
}

/* How well a separator fits. The first member that differs decides; more is better. */
struct fit {
    int64_t members[5];
};

static struct fit fit_of(const struct table *table, char hint)
{
    int64_t longest_run = 0, run = 0, like_previous = 0;
    bool convincing = false, sentences = true;
    for (size_t index = 0; index < table->count; index++) {
        const struct row *row = &table->rows[index];

        /* In bytes, since separators that disagree on quotes disagree on the number of rows. */
        const char *from = run ? row[-1].text.data + row[-1].text.size : row->text.data;
        run = row->width > 1 ? run + (row->text.data + row->text.size - from) : 0;

        /* Sentences with something else below them are likely titles. */
        sentences = run == 0 || (sentences && commas_are_text(table, row, false));
        longest_run = MAX(longest_run, sentences && index + 1 < table->count ? run / 8 : run);
        like_previous += index > 0 && row->width > 1 && row->width == row[-1].width;
        convincing = convincing || (row->width > 1 && !commas_are_text(table, row, true));
    }
    return (struct fit){{longest_run, -(int64_t)table->stray_quotes, like_previous, convincing,
                         table->layout.separator == hint}};
}

static bool fits_better(const struct fit *one, const struct fit *other)
{
    for (size_t index = 0; index < COUNT_OF(one->members); index++) {
        if (one->members[index] != other->members[index])
            return one->members[index] > other->members[index];
    }
    return false;
}

static char best_separator(struct table *table, struct bytes sample, struct layout layout,
                           char hint)
{
    char best = hint;
    struct fit best_fit = {{0, INT64_MAX}};
    for (size_t index = 0; index < COUNT_OF(separators); index++) {
        layout.separator = separators[index];
        if (!memchr(sample.data, layout.separator, sample.size))
            continue;
        cut_table(table, sample, layout);
        struct fit fit = fit_of(table, hint);
        if (fits_better(&fit, &best_fit)) {
            best_fit = fit;
            best = layout.separator;
        }
    }
    return best;
}

/* Adds each cell of a row to its column's tally. */
static void tally_kinds(const struct table *table, size_t row, uint8_t (*tallies)[CELL_KINDS])
{
    struct bytes rest = table->rows[row].text, cell;
    for (size_t column = 0;
         column < COLUMNS_JUDGED_MAX && csv_next_cell(&table->layout, &rest, &cell); column++)
        tallies[column][kind_of(cell)]++;
}

/* Text above a column of numbers, and no number above one. */
static bool is_plain_header(const struct table *table, size_t row)
{
    uint8_t top[COLUMNS_JUDGED_MAX][CELL_KINDS] = {0}, below[COLUMNS_JUDGED_MAX][CELL_KINDS] = {0};
    tally_kinds(table, row, top);
    for (size_t index = row + 1; index < table->count; index++)
        tally_kinds(table, index, below);

    bool plain = false;
    for (size_t column = 0; column < COLUMNS_JUDGED_MAX; column++) {
        if (below[column][CELL_NUMBER] < MAX(1, NUMBERS_PER_STRAY * below[column][CELL_TEXT]))
            continue;
        if (top[column][CELL_NUMBER])
            return false;
        plain = plain || top[column][CELL_TEXT];
    }
    return plain;
}

static bool has_number(const struct table *table, size_t row)
{
    for (struct bytes rest = table->rows[row].text, cell;
         csv_next_cell(&table->layout, &rest, &cell);) {
        if (kind_of(cell) == CELL_NUMBER)
            return true;
    }
    return false;
}

/* The median extent of the rows from `first` on. */
static size_t usual_extent(const struct table *table, size_t first)
{
    size_t usual = 0;
    for (size_t one = first; one < table->count; one++) {
        size_t reaching = 0;
        for (size_t other = first; other < table->count; other++)
            reaching += table->rows[other].extent >= table->rows[one].extent;
        if (2 * reaching >= table->count - first)
            usual = MAX(usual, table->rows[one].extent);
    }
    return usual;
}

/* "Sales, third quarter", "# made by a tool" or "Period:,2026". */
static bool reads_as_note(const struct table *table, const struct row *row)
{
    struct bytes rest = row->text, first;
    csv_next_cell(&table->layout, &rest, &first);
    first = unquoted(first);
    return commas_are_text(table, row, false) ||
           (first.size > 0 && (first.data[0] == '#' || first.data[first.size - 1] == ':'));
}

/* The first row under any titles: 0 also for a single column, whose rows all look like titles. */
static size_t first_table_row(const struct table *table)
{
    const struct row *rows = table->rows;
    size_t limit = MIN(table->count, TITLE_ROWS_MAX + 1), wide = 0;
    while (wide < limit && rows[wide].extent < 2)
        wide++;
    size_t extent = wide < limit ? usual_extent(table, wide) : 0;
    if (extent < 2)
        return 0;

    /* Titles of several cells need good evidence: they might be a header with short names. */
    size_t full = wide;
    bool all_short = true;
    for (; full < limit && (rows[full].extent < extent || reads_as_note(table, &rows[full]));
         full++)
        all_short = all_short && 2 * rows[full].extent <= extent;
    if (full > wide && full < limit &&
        (is_plain_header(table, full) ||
         ((all_short || rows[full].after_blank) && !has_number(table, full))))
        return full;

    /* A single column may hold "Paris, Texas" or "1,5". */
    bool doubtful = wide + 1 == table->count || commas_are_text(table, &rows[wide], true);
    return doubtful && !rows[wide].after_blank && !is_plain_header(table, wide) ? 0 : wide;
}

static bool stands_apart(const struct table *table, size_t first)
{
    for (size_t index = first + 1; index < table->count; index++) {
        if (table->rows[index].width != table->rows[first].width)
            return false;
    }
    bool under_comment = first > 0 && table->rows[first - 1].text.data[0] == '#';
    return (table->rows[first].after_blank || under_comment) && first + 1 < table->count;
}

/* For a single named column: a separator that cuts none of its cells. */
static char unused_separator(struct bytes sample)
{
    for (const char *separator = ",;\t|"; *separator; separator++) {
        if (!memchr(sample.data, *separator, sample.size))
            return *separator;
    }
    return ',';
}

struct csv_shape csv_shape_find(struct bytes sample, const struct input_rules *rules, char hint,
                                struct layout *layout)
{
    struct table table;
    bool open_choice = rules->delimiter == DELIMITER_UNSET;
    layout->separator =
        (char)(open_choice ? best_separator(&table, sample, *layout, hint) : rules->delimiter);
    cut_table(&table, sample, *layout);
    if (table.count == 0)
        return (struct csv_shape){.start = SIZE_MAX};

    size_t first = first_table_row(&table);
    if (open_choice && first == 0 && table.rows[0].width == 1) {
        size_t wide_rows = 0;
        for (size_t index = 0; index < table.count; index++)
            wide_rows += table.rows[index].width > 1;
        if (rules->header == HEADER_PRESENT)
            layout->separator = unused_separator(sample);
        else if (2 * wide_rows < table.count)
            layout->separator = hint;
        cut_table(&table, sample, *layout);
    }
    if (table.count == 0 || rules->header == HEADER_ABSENT)
        return (struct csv_shape){0};
    if (rules->skip_lines != SKIP_LINES_UNSET)
        first = 0;

    /* Without a header, what looks like a title may well be a short row. */
    bool has_header = rules->header == HEADER_PRESENT || is_plain_header(&table, first);
    if (!has_header && !stands_apart(&table, first))
        return (struct csv_shape){0};
    return (struct csv_shape){(size_t)(table.rows[first].text.data - sample.data), has_header};
}

bool csv_shape_ends_in_cr(struct bytes sample)
{
    size_t lone_crs = 0, lfs = 0;
    bool in_quotes = false;
    for (size_t at = 0; at < sample.size && lfs <= lone_crs; at++) {
        char byte = sample.data[at];
        bool alone =
            at + 1 < sample.size && sample.data[at + 1] != '\r' && sample.data[at + 1] != '\n';
        in_quotes ^= byte == '"';
        lone_crs += !in_quotes && byte == '\r' && alone;
        lfs += !in_quotes && byte == '\n' && at + 1 < sample.size;
    }
    return lone_crs > 0 && lone_crs > 2 * lfs;
}
