/* Users' bytes, made safe to put in a message or a command. */
#pragma once

#include "base/buffer.h"

/* Appends `text` with what a terminal would act on as \xNN, except for the bytes in `kept`. */
void append_printable(struct buffer *out, struct bytes text, const char *kept);

/* The start of a value, fit to quote in a message: excerpt_of(value).text */
struct excerpt {
    char text[400];
};
struct excerpt excerpt_of(struct bytes value);

/* Appends one word for a shell, in quotes unless it is plain. `word` lies in a C string. */
void append_shell_word(struct buffer *out, struct bytes word);
