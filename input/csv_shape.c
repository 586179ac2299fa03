#include "input/csv_shape.h"

#include <stdio.h>

#include "base/memory.h"
#include "input/csv.h"
#include "input/csv_kind.h"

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

static void cut_table(struct table *table, struct bytes sample, struct layout layout)
{
    table->layout = layout;
    table->count = table->stray_quotes = 0;
    for (bool after_blank = false; sample.size > 0 && table->count < CSV_SAMPLE_LINES;) {
        struct bytes text = {sample.data, csv_first_row(&layout, sample) ?: sample.size};
        sample = bytes_after(sample, text.size);
        struct row row = {csv_without_ending(&layout, text), .after_blank = after_blank};
        for (struct bytes rest = row.text, cell; csv_next_cell(&layout, &rest, &cell);) {
            struct bytes inner = csv_unquoted(cell);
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

/* For each column, how many cells of each kind some rows have. */
struct tally {
    uint8_t columns[COLUMNS_JUDGED_MAX][CELL_KINDS];
};

static struct tally tally_of(const struct table *table, size_t first, size_t end)
{
    struct tally tally = {0};
    for (size_t row = first; row < end; row++) {
        struct bytes rest = table->rows[row].text, cell;
        for (size_t column = 0;
             column < COLUMNS_JUDGED_MAX && csv_next_cell(&table->layout, &rest, &cell); column++)
            tally.columns[column][csv_kind_of(cell)]++;
    }
    return tally;
}

static int numbers_in(const uint8_t *kinds)
{
    return kinds[CELL_NUMBER] + kinds[CELL_YEAR];
}

static int others_in(const uint8_t *kinds)
{
    return kinds[CELL_TEXT] + kinds[CELL_DATE];
}

static bool is_of_numbers(const uint8_t *kinds)
{
    return numbers_in(kinds) >= MAX(1, NUMBERS_PER_STRAY * others_in(kinds));
}

/* Text above a column of numbers, and no number above one, nor a date above dates. A year above
 * other numbers may be either. */
static bool is_plain_header(const struct table *table, size_t row)
{
    struct tally tops = tally_of(table, row, row + 1);
    struct tally rest = tally_of(table, row + 1, table->count);
    bool plain = false;
    for (size_t column = 0; column < COLUMNS_JUDGED_MAX; column++) {
        const uint8_t *top = tops.columns[column], *below = rest.columns[column];
        if (top[CELL_DATE] && below[CELL_DATE] > below[CELL_TEXT] + numbers_in(below))
            return false;
        if (!is_of_numbers(below))
            continue;
        if (top[CELL_NUMBER] || (top[CELL_YEAR] && below[CELL_YEAR]))
            return false;
        plain = plain || others_in(top);
    }
    return plain;
}

static bool has_number(const struct table *table, size_t row)
{
    struct tally tally = tally_of(table, row, row + 1);
    for (size_t column = 0; column < COLUMNS_JUDGED_MAX; column++)
        if (numbers_in(tally.columns[column]))
            return true;
    return false;
}

/* Whether a field's number lies beyond the row, and stands in it as a name. */
static bool names_column(const struct table *table, const struct row *row, int32_t number)
{
    char name[16];
    snprintf(name, sizeof name, "%d", number);
    for (struct bytes rest = row->text, cell;
         (size_t)number > row->width && csv_next_cell(&table->layout, &rest, &cell);)
        if (bytes_equal(csv_unquoted(cell), bytes_of(name)))
            return true;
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

static struct bytes first_cell(const struct table *table, const struct row *row)
{
    struct bytes rest = row->text, first;
    csv_next_cell(&table->layout, &rest, &first);
    return csv_unquoted(first);
}

/* "Sales, third quarter", "# made by a tool" or "Period:,2026". */
static bool reads_as_note(const struct table *table, const struct row *row)
{
    struct bytes first = first_cell(table, row);
    return commas_are_text(table, row, false) ||
           (first.size > 0 && (first.data[0] == '#' || first.data[first.size - 1] == ':'));
}

/* A table that gains a column on the way starts with narrow rows, as titles do. But those have
 * the header's first name, or several have numbers where the rows below have. */
static bool starts_table(const struct table *table, size_t first, size_t header)
{
    struct bytes name = first_cell(table, &table->rows[first]);
    if (name.size > 0 && bytes_equal(name, first_cell(table, &table->rows[header])))
        return true;
    if (table->rows[header].after_blank || reads_as_note(table, &table->rows[first]))
        return false;
    struct tally above = tally_of(table, first, header);
    struct tally below = tally_of(table, header + 1, table->count);
    for (size_t column = 0; column < COLUMNS_JUDGED_MAX; column++) {
        int numbers = numbers_in(above.columns[column]);
        if (numbers >= 2 && numbers > others_in(above.columns[column]) &&
            is_of_numbers(below.columns[column]))
            return true;
    }
    return false;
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
    if (full > wide && full < limit && !starts_table(table, wide, full) &&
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
    bool has_header = rules->header == HEADER_PRESENT || is_plain_header(&table, first) ||
                      names_column(&table, &table.rows[first], rules->highest_field);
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
