#include "job/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/memory.h"
#include "job/literals.h"

/* Steps from one starting place: enough to pass over the longest record a few times. */
#define STEPS_MAX (256 * MIB)

/* Only reserved: the part that a match touches is all that it costs. */
#define JIT_STACK_MAX (256 * MIB)

struct pattern {
    char *expression;
    pcre2_code *code;
    bool compiled_to_machine_code;
    uint32_t groups;
    pcre2_match_data *match;
    PCRE2_SIZE *bounds; /* of the last match and its groups */
    pcre2_match_context *limits;
    pcre2_jit_stack *stack; /* NULL while PCRE2's own 32 KiB are enough */
    struct literals literals;
    const struct literal_search *search;
};

struct pcre2_words {
    char text[256];
};

static struct pcre2_words words_for(int code)
{
    struct pcre2_words words = {""};
    pcre2_get_error_message(code, (PCRE2_UCHAR *)words.text, sizeof words.text);
    return words;
}

static void reject(const char *expression, int code, size_t offset, struct error *error)
{
    int column = 0;
    for (size_t at = 0; at < offset && expression[at]; at++)
        column += (expression[at] & 0xc0) != 0x80;
    error_raise(error, ERROR_USAGE, "bad regex: %s\n  %s\n  %*s^", words_for(code).text, expression,
                column, "");
}

struct pattern *pattern_create(const char *expression, struct error *error)
{
    /* \C could stop a match inside a character, from where PCRE2's behaviour is undefined. */
    uint32_t options = PCRE2_UTF | PCRE2_UCP | PCRE2_MATCH_INVALID_UTF | PCRE2_NEVER_BACKSLASH_C;
    int problem;
    PCRE2_SIZE offset;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)expression, strlen(expression), options, &problem, &offset, NULL);
    if (!code) {
        reject(expression, problem, offset, error);
        return NULL;
    }

    struct pattern *pattern = NEW(struct pattern);
    pattern->expression = text_copy(bytes_of(expression));
    pattern->code = code;
    pattern->match = pcre2_match_data_create_from_pattern(code, NULL);
    pattern->limits = pcre2_match_context_create(NULL);
    if (!pattern->match || !pattern->limits) {
        error_raise(error, ERROR_FATAL, "out of memory for a regex");
        pattern_destroy(pattern);
        return NULL;
    }
    pattern->bounds = pcre2_get_ovector_pointer(pattern->match);
    pcre2_set_match_limit(pattern->limits, STEPS_MAX);
    pcre2_pattern_info(code, PCRE2_INFO_CAPTURECOUNT, &pattern->groups);

    /* Under (*NO_JIT) compiling succeeds and makes no code, so its size is what tells. */
    size_t machine_code_size = 0;
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
    pcre2_pattern_info(code, PCRE2_INFO_JITSIZE, &machine_code_size);
    pattern->compiled_to_machine_code = machine_code_size > 0;

    literals_required_by(expression, &pattern->literals);
    pattern->search = VECTOR_PICK(literal_search);
    return pattern;
}

void pattern_destroy(struct pattern *pattern)
{
    if (!pattern)
        return;
    pcre2_jit_stack_free(pattern->stack);
    pcre2_match_context_free(pattern->limits);
    pcre2_match_data_free(pattern->match);
    pcre2_code_free(pattern->code);
    free(pattern->expression);
    free(pattern);
}

size_t pattern_columns(const struct pattern *pattern)
{
    return MAX(pattern->groups, 1);
}

static bool grow_stack(struct pattern *pattern)
{
    if (pattern->stack)
        return false;
    pattern->stack = pcre2_jit_stack_create(32 * KIB, JIT_STACK_MAX, NULL);
    pcre2_jit_stack_assign(pattern->limits, NULL, pattern->stack);
    return pattern->stack != NULL;
}

static enum match_outcome give_up(const struct pattern *pattern, struct bytes subject, int code,
                                  struct error *error)
{
    error_raise(error, ERROR_FATAL,
                "the regex '%s' gave up on '%s' (%zu bytes): %s; rewrite it to backtrack less, "
                "with no repeat inside a repeat and [ab]* for (a|b)*",
                excerpt_of(bytes_of(pattern->expression)).text, excerpt_of(subject).text,
                subject.size, words_for(code).text);
    return MATCH_FAILED;
}

static inline enum match_outcome search(struct pattern *pattern, struct bytes subject,
                                        size_t offset, uint32_t options, struct error *error)
{
    int result;
    do {
        result = (pattern->compiled_to_machine_code ? pcre2_jit_match : pcre2_match)(
            pattern->code, (PCRE2_SPTR)subject.data, subject.size, offset, options, pattern->match,
            pattern->limits);
    } while (UNLIKELY(result == PCRE2_ERROR_JIT_STACKLIMIT) && grow_stack(pattern));
    if (UNLIKELY(result < PCRE2_ERROR_NOMATCH))
        return give_up(pattern, subject, result, error);
    if (result == PCRE2_ERROR_NOMATCH)
        return MATCH_NONE;
    /* The JIT leaves the bounds of trailing groups that took no part as they were. */
    for (size_t group = (size_t)result; group <= pattern->groups; group++)
        pattern->bounds[2 * group] = PCRE2_UNSET;
    return MATCH_FOUND;
}

enum match_outcome pattern_test(struct pattern *pattern, struct bytes subject, struct error *error)
{
    if (pattern->literals.sufficient)
        return pattern_skip(pattern, subject) ? MATCH_FOUND : MATCH_NONE;
    return search(pattern, subject, 0, 0, error);
}

enum match_outcome pattern_next(struct pattern *pattern, struct bytes subject, size_t *offset,
                                struct bytes *columns, struct error *error)
{
    if (*offset >= subject.size)
        return MATCH_NONE;
    enum match_outcome outcome = search(pattern, subject, *offset, PCRE2_NOTEMPTY, error);
    if (outcome != MATCH_FOUND)
        return outcome;
    const PCRE2_SIZE *bounds = pattern->bounds + (pattern->groups ? 2 : 0);
    for (size_t column = 0; column < pattern_columns(pattern); column++, bounds += 2)
        columns[column] = bounds[0] == PCRE2_UNSET
                              ? (struct bytes){subject.data, 0}
                              : (struct bytes){subject.data + bounds[0], bounds[1] - bounds[0]};
    *offset = pattern->bounds[1];
    return MATCH_FOUND;
}

const char *pattern_skip(const struct pattern *pattern, struct bytes lines)
{
    return pattern->literals.count ? pattern->search->find(&pattern->literals, lines) : lines.data;
}
