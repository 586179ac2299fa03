/* Jansson as the judge of a line of JSON. */
#pragma once

#include <jansson.h>

#include "base/bytes.h"

/* Sets *value to what the line holds, or to NULL if that is invalid. False for what jansson alone
 * refuses: huge numbers, NUL in a key, invalid UTF-8 and half of a surrogate pair. */
static inline bool jansson_judges(struct bytes line, json_t **value)
{
    json_error_t error;
    *value = json_loadb(line.data, line.size,
                        JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &error);
    return *value || (json_error_code(&error) != json_error_numeric_overflow &&
                      json_error_code(&error) != json_error_null_byte_in_key &&
                      json_error_code(&error) != json_error_invalid_utf8 &&
                      !strstr(error.text, "invalid Unicode"));
}
