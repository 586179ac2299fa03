#include "input/wrapper.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "input/codec.h"

/* An archive can be made to hold itself. */
enum { LAYERS_MAX = 4 };

struct wrapper {
    const struct codec *codec; /* NULL for plain text */
    const char *encoding;
};

/* A source of decoded bytes. */
struct decoder {
    struct source source;
    struct window input;
    struct wrapper wrapper;
    void *state;
    bool *damaged;
    bool may_end, ended;
    uint64_t offset; /* of the next byte to hand out */

    /* A character may straddle the end of a read. */
    char spare_room[CODEC_ROOM_MIN];
    struct bytes spare;
};

#define HAS_AT(head, at, magic)                                                                    \
    ((head).size >= (at) + sizeof(magic) - 1 &&                                                    \
     memcmp((head).data + (at), magic, sizeof(magic) - 1) == 0)

static bool is_bzip2(struct bytes head)
{
    /* Text may start with "BZh" too, so the mark of a block or of the end has to follow. */
    return HAS_AT(head, 0, "BZh") &&
           (HAS_AT(head, 4, "1AY&SY") || HAS_AT(head, 4, "\x17\x72\x45\x38\x50\x90")) &&
           head.data[3] >= '1' && head.data[3] <= '9';
}

static bool is_zstd(struct bytes head)
{
    bool skippable_frame = HAS_AT(head, 1, "\x2a\x4d\x18") && (head.data[0] & 0xf0) == 0x50;
    return skippable_frame || HAS_AT(head, 0, "\x28\xb5\x2f\xfd");
}

/* Text can start with zlib's two bytes, so the name that Hadoop gives such files must agree. */
static bool is_zlib(struct bytes head, const char *name)
{
    return head.size >= 2 && head.data[0] == '\x78' && (0x7800 + (uint8_t)head.data[1]) % 31 == 0 &&
           fnmatch("*.deflate", name, FNM_CASEFOLD) == 0;
}

static struct wrapper wrapper_of(struct bytes head, const char *name, const char *encoding)
{
    if (is_zlib(head, name))
        return (struct wrapper){&zlib_codec, NULL};
    if (HAS_AT(head, 0, "\x1f\x8b"))
        return (struct wrapper){&gzip_codec, NULL};
    if (is_zstd(head))
        return (struct wrapper){&zstd_codec, NULL};
    if (HAS_AT(head, 0, "\xfd\x37\x7a\x58\x5a\x00"))
        return (struct wrapper){&xz_codec, NULL};
    if (is_bzip2(head))
        return (struct wrapper){&bzip2_codec, NULL};

    /* A byte-order mark knows better than a flag that stands for all files. */
    if (HAS_AT(head, 0, "\xff\xfe\0\0") || HAS_AT(head, 0, "\0\0\xfe\xff"))
        encoding = "UTF-32";
    else if (HAS_AT(head, 0, "\xff\xfe") || HAS_AT(head, 0, "\xfe\xff"))
        encoding = "UTF-16";
    else if (HAS_AT(head, 0, "\xef\xbb\xbf"))
        encoding = NULL;
    return (struct wrapper){encoding ? &iconv_codec : NULL, encoding};
}

bool wrapper_present(struct bytes head, const char *name, const char *encoding)
{
    return wrapper_of(head, name, encoding).codec != NULL;
}

static bool fail_for_memory(const struct decoder *decoder, struct error *error)
{
    return error_set(error,
                     "%s: out of memory for %s; give the job more memory, or fewer mappers with -m",
                     decoder->input.name, decoder->wrapper.codec->name);
}

static bool restart(struct decoder *decoder, struct error *error)
{
    const struct wrapper *wrapper = &decoder->wrapper;
    if (decoder->state)
        wrapper->codec->destroy(decoder->state);
    decoder->state = wrapper->codec->create(wrapper->encoding);
    decoder->may_end = decoder->ended = false;
    decoder->offset = decoder->spare.size = 0;
    window_seek(&decoder->input, 0);
    if (decoder->state)
        return true;
    if (wrapper->encoding)
        return error_usage(error, "--encoding: unknown encoding '%s'; iconv -l lists the names",
                           wrapper->encoding);
    return fail_for_memory(decoder, error);
}

static bool fail_damaged(struct decoder *decoder, const char *damage, struct error *error)
{
    const struct window *input = &decoder->input;
    if (!input->source->verify(input->source, error))
        return false;
    *decoder->damaged = true;
    if (decoder->wrapper.encoding)
        return error_set(error, "%s is not valid %s at byte %" PRIu64 ": %s", input->name,
                         decoder->wrapper.encoding, input->offset, damage);
    return error_set(error, "%s is a damaged %s file: %s", input->name,
                     decoder->wrapper.codec->name, damage);
}

/* The input has run out. Only a file that is still being written may do so anywhere. */
static bool end(struct decoder *decoder, struct error *error)
{
    struct window *input = &decoder->input;
    decoder->ended = true;
    if (decoder->may_end)
        return true;
    char next;
    ssize_t grown = input->limit == NO_LIMIT
                        ? 0
                        : input->source->read_at(input->source, &next, 1, input->limit, error);
    return grown ? grown > 0 : fail_damaged(decoder, "it is cut short", error);
}

/* Returns how much one step of the codec wrote, which may be nothing; -1 on failure. */
static ssize_t decode_some(struct decoder *decoder, char *target, size_t room, struct error *error)
{
    struct window *input = &decoder->input;
    if (input->size < CODEC_INPUT_MIN && !window_fill(input, BLOCK_BYTES, error))
        return -1;
    struct codec_step step = {
        .input = window_view(input),
        .input_ends = input->ended,
        .room = room,
        .may_end = decoder->may_end,
    };
    step.output = target;
    decoder->wrapper.codec->step(decoder->state, &step);
    size_t taken = input->size - step.input.size, written = room - step.room;
    window_skip(input, taken);
    decoder->may_end = step.may_end;
    bool ok = step.lacks_memory ? fail_for_memory(decoder, error)
              : step.damage     ? fail_damaged(decoder, step.damage, error)
                                : taken || written || end(decoder, error);
    return ok ? (ssize_t)written : -1;
}

static ssize_t decode(struct decoder *decoder, char *target, size_t size, struct error *error)
{
    size_t done = 0;
    while (done < size && (decoder->spare.size > 0 || !decoder->ended)) {
        if (decoder->spare.size > 0) {
            size_t copied = MIN(decoder->spare.size, size - done);
            memcpy(target + done, decoder->spare.data, copied);
            decoder->spare = bytes_after(decoder->spare, copied);
            done += copied;
            continue;
        }
        bool direct = size - done >= CODEC_ROOM_MIN;
        ssize_t written = direct ? decode_some(decoder, target + done, size - done, error)
                                 : decode_some(decoder, decoder->spare_room, CODEC_ROOM_MIN, error);
        if (written < 0)
            return -1;
        if (direct)
            done += (size_t)written;
        else
            decoder->spare = (struct bytes){decoder->spare_room, (size_t)written};
    }
    decoder->offset += done;
    return (ssize_t)done;
}

static ssize_t decoder_read_at(struct source *source, void *target, size_t size, uint64_t offset,
                               struct error *error)
{
    struct decoder *decoder = (struct decoder *)source;
    if ((!decoder->state || offset < decoder->offset) && !restart(decoder, error))
        return -1;
    while (decoder->offset < offset) {
        ssize_t passed = decode(decoder, target, MIN(size, offset - decoder->offset), error);
        if (passed <= 0)
            return passed;
    }
    return decode(decoder, target, size, error);
}

static bool decoder_verify(struct source *source, struct error *error)
{
    struct source *below = ((struct decoder *)source)->input.source;
    return below->verify(below, error);
}

static void decoder_close(struct source *source)
{
    struct decoder *decoder = (struct decoder *)source;
    if (decoder->state)
        decoder->wrapper.codec->destroy(decoder->state);
    window_finish(&decoder->input);
    free(decoder);
}

bool wrapper_remove(struct window *window, const char *encoding, size_t wanted, bool *damaged,
                    struct error *error)
{
    for (int layers = 0;; layers++) {
        if (!window_fill(window, wanted, error))
            return false;
        struct wrapper wrapper =
            wrapper_of(window_view(window), layers ? "" : window->name, encoding);
        if (!wrapper.codec)
            return true;
        if (layers == LAYERS_MAX) {
            *damaged = true;
            return error_set(error, "%s is compressed more than %d times over", window->name,
                             LAYERS_MAX);
        }

        /* The decoder takes over the window with what it has read. */
        struct decoder *decoder = NEW(struct decoder);
        decoder->source = (struct source){decoder_read_at, decoder_verify, decoder_close};
        decoder->input = *window;
        decoder->wrapper = wrapper;
        decoder->damaged = damaged;
        *window = (struct window){.watch = window->watch};
        window_open(window, &decoder->source, decoder->input.name, NO_LIMIT);
        if (wrapper.encoding)
            return window_fill(window, wanted, error);
    }
}
