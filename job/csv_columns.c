#include "job/csv_columns.h"

#include <ctype.h>
#include <utf8proc.h>

#include "input/csv.h"

enum { NAMES_LISTED_MAX = 60 };

enum likeness { NAME_OTHER, NAME_ALIKE, NAME_SAME };

struct name {
    struct bytes text;
    char *folded;
};

struct names {
    ARRAY(struct name) list;
    struct buffer unescaped;
};

/* A name without regard to case, to how its letters are composed, or to the spaces around it. */
static char *fold(struct bytes name)
{
    const utf8proc_option_t options = UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT |
                                      UTF8PROC_CASEFOLD | UTF8PROC_IGNORE | UTF8PROC_STRIPCC;
    utf8proc_uint8_t *mapped = NULL;
    utf8proc_ssize_t size =
        utf8proc_map((const uint8_t *)name.data, (utf8proc_ssize_t)name.size, &mapped, options);
    char *folded =
        text_copy(csv_trim(size < 0 ? name : (struct bytes){(char *)mapped, (size_t)size}));
    for (char *at = folded; *at; at++) /* for text that is no UTF-8 */
        *at = (char)tolower((uint8_t)*at);
    free(mapped);
    return folded;
}

bool csv_fail_broken_cell(struct bytes cell, struct error *error)
{
    return error_set(
        error,
        "a quote opens here and is never closed at the end of a cell: %s; close it, or "
        "write a quote that is text as \"\" inside a quoted cell",
        excerpt_of(cell).text);
}

static bool read_names(struct names *names, const struct layout *layout, struct bytes header,
                       struct error *error)
{
    buffer_reserve(&names->unescaped, header.size);
    for (struct bytes cell;
         header.size + names->list.count && csv_next_cell(layout, &header, &cell);) {
        if (csv_cell_is_broken(layout, cell))
            return csv_fail_broken_cell(cell, error) || error_prefix(error, "in the header line");
        struct bytes text = csv_cell_value(cell, &names->unescaped);
        ARRAY_PUSH(names->list, (struct name){text, fold(text)});
    }
    return true;
}

/* Sets numbers[] to the first two columns that match best, or to 0. */
static void match(const struct names *names, const char *wanted, int32_t numbers[2])
{
    char *folded = fold(bytes_of(wanted));
    enum likeness best = NAME_OTHER;
    numbers[0] = numbers[1] = 0;
    for (size_t index = 0; index < names->list.count; index++) {
        const struct name *name = &names->list.items[index];
        enum likeness likeness = bytes_equal(name->text, bytes_of(wanted)) ? NAME_SAME
                                 : strcmp(name->folded, folded) == 0       ? NAME_ALIKE
                                                                           : NAME_OTHER;
        if (likeness > best) {
            best = likeness;
            numbers[0] = (int32_t)index + 1;
            numbers[1] = 0;
        } else if (likeness == best && best != NAME_OTHER && !numbers[1]) {
            numbers[1] = (int32_t)index + 1;
        }
    }
    free(folded);
}

static bool is_utf8(struct bytes text)
{
    utf8proc_ssize_t size = (utf8proc_ssize_t)text.size;
    return utf8proc_decompose((const uint8_t *)text.data, size, NULL, 0, 0) >= 0;
}

static bool fail_unknown(const struct names *names, struct bytes header, const char *wanted,
                         struct error *error)
{
    if (header.size >= 4 && memcmp(header.data, "PK\3\4", 4) == 0)
        return error_set(error, "this is a zip archive or a workbook; unpack it or save it as CSV");
    struct buffer list = {0};
    for (size_t index = 0; index < MIN(names->list.count, NAMES_LISTED_MAX); index++)
        buffer_format(&list, "%s%s", index ? ", " : "",
                      excerpt_of(names->list.items[index].text).text);
    error_raise(error, ERROR_FATAL, "no column '%s'; the columns are: %s%s. %s", wanted,
                buffer_text(&list), names->list.count > NAMES_LISTED_MAX ? ", ..." : "",
                is_utf8(header) && !memchr(header.data, '\0', header.size)
                    ? "If that is not the header, --skip-lines N says where it is and -d CHAR what "
                      "separates it; without a header, give columns by number"
                    : "The header is not UTF-8; name its encoding with --encoding");
    buffer_finish(&list);
    return false;
}

static bool number_fields(struct csv_columns *columns, const struct job_spec *spec,
                          const struct names *names, struct bytes header, struct error *error)
{
    columns->header_width = 0;
    for (size_t index = 0; index < spec->fields.count; index++) {
        const struct field *field = &spec->fields.items[index];
        int32_t *number = &columns->numbers[index], found[2];
        *number = field->kind == FIELD_NUMBERED ? field->number : 0;

        /* A number far to the right of the table may be a name, as years are. */
        if (field->kind != FIELD_NAMED && *number <= (int64_t)names->list.count)
            continue;
        match(names, field->name, found);
        if (found[1])
            return error_set(error, "columns %d and %d are both named '%s'; choose one by number",
                             found[0], found[1], field->name);
        if (found[0]) {
            *number = found[0];
            columns->header_width = names->list.count;
        } else if (field->kind == FIELD_NAMED && header.size > 0) {
            return fail_unknown(names, header, field->name, error);
        }
    }
    return true;
}

bool csv_columns_find(struct csv_columns *columns, const struct job_spec *spec,
                      const struct layout *layout, struct bytes header, struct error *error)
{
    if (header.size > 0 && layout->separator == columns->separator &&
        bytes_equal(header, buffer_bytes(&columns->header)))
        return true;

    struct names names = {0};
    bool ok = read_names(&names, layout, header, error) &&
              number_fields(columns, spec, &names, header, error);
    ARRAY_EACH (name, names.list)
        free(name->folded);
    free(names.list.items);
    buffer_finish(&names.unescaped);

    columns->separator = layout->separator;
    columns->header.size = 0;
    if (ok)
        buffer_append(&columns->header, header);
    return ok;
}

void csv_columns_finish(struct csv_columns *columns)
{
    buffer_finish(&columns->header);
}
