/* Hadoop uses no shell: it cuts a command at spaces outside quotes, and expands nothing. So
 * `awk "{print $1}"` and `cut -d; -f2` work there, and must here. A command that is plainly meant
 * for a shell could not work there at all, and is left to bash. */
#include "base/text.h"
#include "cli/hadoop/hadoop_job.h"

struct word {
    struct buffer text;
    bool starts_quoted, ends_quoted;
};

static bool take_word(const char **command, struct word *word)
{
    const char *at = *command + strspn(*command, " ");
    if (!*at)
        return false;
    word->text.size = 0;
    word->starts_quoted = *at == '\'' || *at == '"';
    for (char quote = 0; *at && (quote || *at != ' '); at++) {
        word->ends_quoted = quote != 0;
        if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '\'' || *at == '"'))
            quote = *at;
        else
            buffer_append_byte(&word->text, *at);
    }
    *command = at;
    return true;
}

static bool is_shell_syntax(struct word *word, bool first)
{
    const char *text = buffer_text(&word->text);
    size_t size = word->text.size;
    if (size == 0 || *text == '-')
        return false;
    return (!word->starts_quoted && (strchr("|&<>$", *text) || strncmp(text, "2>", 2) == 0)) ||
           (!word->ends_quoted && text[size - 1] == ';') || (first && strpbrk(text, "=(|;\n"));
}

/* The bar in `cut -d | -f 1` or `tr , |`: no command follows it. */
static bool is_argument(const char *word, const char *rest)
{
    rest += strspn(rest, " ");
    return strlen(word) == 1 && (!*rest || *rest == '-');
}

char *hadoop_command_for_shell(const char *command)
{
    struct word word = {0};
    struct buffer line = {0};
    bool for_shell = false;
    for (const char *rest = command; take_word(&rest, &word);) {
        const char *text = buffer_text(&word.text);
        for_shell |= !is_argument(text, rest) && is_shell_syntax(&word, line.size == 0);
        if (line.size > 0)
            buffer_append_byte(&line, ' ');
        append_shell_word(&line, buffer_bytes(&word.text));
    }
    char *result = text_copy(for_shell ? bytes_of(command) : buffer_bytes(&line));
    buffer_finish(&word.text);
    buffer_finish(&line);
    return result;
}
