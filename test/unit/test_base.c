#include "test/unit/unit.h"

#include "base/counters.h"
#include "base/pack.h"
#include "base/units.h"

UNIT_TEST(packed_values_come_back)
{
    struct buffer packed = {0};
    pack_number(&packed, UINT64_MAX);
    pack_signed(&packed, INT64_MIN);
    pack_text(&packed, "text");
    struct unpacker from = {.rest = buffer_bytes(&packed)};
    assert_true(unpack_number(&from) == UINT64_MAX);
    assert_true(unpack_signed(&from) == INT64_MIN);
    assert_string_equal(unpack_text(&from), "text");
    assert_false(from.failed);
    unpack_number(&from);
    assert_true(from.failed);
    buffer_finish(&packed);
}

UNIT_TEST(sizes_parse_as_people_type_them)
{
    uint64_t size;
    struct error error;
    assert_true(parse_size("1.5k", &size, &error));
    assert_int_equal(size, 1536);
    assert_true(parse_size("256MiB", &size, &error));
    assert_int_equal(size, 256 * MIB);
    const char *const wrong[] = {"", "0", "-1", "1X", "M", "0x10", "inf", "1e3", "1Ki"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(parse_size(wrong[i], &size, &error));
}

UNIT_TEST(counters_add_up_through_packing)
{
    struct counters part = {0}, total = {0};
    counters_add(&part, "b", "x", 2);
    counters_add(&part, "a", "y", -5);
    struct buffer packed = {0};
    counters_pack(&part, &packed);
    assert_true(counters_merge(&total, buffer_bytes(&packed)));
    assert_true(counters_merge(&total, buffer_bytes(&packed)));
    assert_int_equal(counters_get(&total, "b", "x"), 4);
    assert_int_equal(counters_get(&total, "a", "y"), -10);
    assert_false(counters_merge(&total, (struct bytes){packed.data, packed.size - 1}));
    buffer_finish(&packed);
    counters_finish(&part);
    counters_finish(&total);
}

UNIT_TEST(excerpts_hide_terminal_controls)
{
    assert_string_equal(excerpt_of(bytes_of("a\033[2J\xc2\x9b")).text, "a\\x1b[2J\\xc2\\x9b");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packed_values_come_back),
        cmocka_unit_test(sizes_parse_as_people_type_them),
        cmocka_unit_test(counters_add_up_through_packing),
        cmocka_unit_test(excerpts_hide_terminal_controls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
