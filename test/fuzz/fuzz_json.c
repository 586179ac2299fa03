/* Any bytes as JSON Lines: the parser accepts what jansson does, and known shapes read every line
 * as the parser does, at every level. */
#include "job/json_match.h"
#include "test/fuzz/formats.h"
#include "test/unit/jansson_line.h"

#define FIELDS "a.b,a.b.0,b,c.1.a,d"

static void compare_with_jansson(struct bytes line)
{
    json_t *value;
    if (memchr(line.data, '\0', line.size) || !jansson_judges(line, &value))
        return;
    struct cutting cutting = cutting_run(VECTOR_PICK(json_format), FIELDS,
                                         (struct bytes){line.data, line.size + 1}, true);
    if (cutting.records != (json_is_object(value) ? 1 : 0) && line.size < 2 * JSON_DEPTH_MAX)
        abort();
    cutting_finish(&cutting);
    json_decref(value);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buffer text = lines_from(data, size), twice = {0};
    compare_with_jansson(
        (struct bytes){text.data, (size_t)((char *)rawmemchr(text.data, '\n') - text.data)});

    /* Shapes that are learnt in one group of lines serve from the next group on. */
    buffer_append(&twice, buffer_bytes(&text));
    for (int line = 0; line < JSON_GROUP_LINES; line++)
        buffer_format(&twice, " \n");
    buffer_append(&twice, buffer_bytes(&text));

    struct cutting once = cutting_run(VECTOR_PICK(json_format), FIELDS, buffer_bytes(&text), true);
    struct cutting expected = {0};
    buffer_append(&expected.cells, buffer_bytes(&once.cells));
    buffer_append(&expected.cells, buffer_bytes(&once.cells));
    for (enum vector_level level = 0; level <= vector_level(); level++)
        require_same(VECTOR_AT(json_format, level), FIELDS, buffer_bytes(&twice), &expected);
    cutting_finish(&once);
    cutting_finish(&expected);
    buffer_finish(&text);
    buffer_finish(&twice);
    return 0;
}
