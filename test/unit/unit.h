/* What every unit test includes: cmocka, after the headers that it needs. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/bytes.h"
#include "base/random.h"

#define UNIT_TEST(name) static void name(__attribute__((unused)) void **state)

#define assert_bytes_equal(actual, expected)                                                       \
    do {                                                                                           \
        struct bytes actual_ = (actual), expected_ = (expected);                                   \
        if (!bytes_equal(actual_, expected_))                                                      \
            fail_msg("got '%.*s', expected '%.*s'", BYTES_ARGS(actual_), BYTES_ARGS(expected_));   \
    } while (0)
