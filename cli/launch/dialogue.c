#include "cli/launch/dialogue.h"

#include "base/files.h"
#include "base/pack.h"
#include "proto/message.h"

#define ORDERS_BYTES_MAX (64 * MIB)

static const char report_mark[] = "zmr>";

enum { ESCAPE = '=', ESCAPE_SHIFT = 64 };

void report_encode(enum report_kind kind, struct bytes body, struct buffer *line)
{
    buffer_format(line, "%s%c", report_mark, kind);
    for (size_t at = 0; at < body.size; at++) {
        uint8_t byte = (uint8_t)body.data[at];
        bool escaped = byte < ' ' || byte == ESCAPE;
        if (escaped)
            buffer_append_byte(line, ESCAPE);
        buffer_append_byte(line, (char)(escaped ? byte + ESCAPE_SHIFT : byte));
    }
    buffer_append_byte(line, '\n');
}

enum report_kind report_decode(struct bytes line, struct buffer *body)
{
    size_t kind_at = strlen(report_mark);
    if (line.size <= kind_at || memcmp(line.data, report_mark, kind_at) != 0)
        return REPORT_NONE;
    body->size = 0;
    for (size_t at = kind_at + 1; at < line.size; at++) {
        char byte = line.data[at];
        if (byte == ESCAPE && at + 1 < line.size)
            byte = (char)(line.data[++at] - ESCAPE_SHIFT);
        buffer_append_byte(body, byte);
    }
    return (enum report_kind)line.data[kind_at];
}

static void pack_texts(struct buffer *packed, const char *const *texts, size_t count)
{
    pack_number(packed, count);
    for (size_t index = 0; index < count; index++)
        pack_text(packed, texts[index]);
}

static void pack_job(const struct job_options *job, struct buffer *packed)
{
    pack_signed(packed, job->host.mappers);
    pack_signed(packed, job->host.reducers);
    pack_number(packed, job->host.memory);
    pack_text(packed, job->host.temp ? job->host.temp : "");
    pack_number(packed, job->host.port_low);
    pack_number(packed, job->host.port_high);
    pack_signed(packed, job->worker_timeout_ms);
    pack_number(packed, job->preview);

    const struct planner_settings *planning = &job->planning;
    pack_number(packed, planning->split);
    pack_number(packed, planning->cost);
    pack_number(packed, planning->hidden);
    pack_texts(packed, planning->includes.items, planning->includes.count);
    pack_texts(packed, planning->excludes.items, planning->excludes.count);
    pack_number(packed, job->inputs.count);
    ARRAY_EACH (input, job->inputs) {
        pack_text(packed, input->path);
        pack_number(packed, input->program);
    }
    pack_bytes(packed, buffer_bytes(&job->spec.settings));
}

static bool unpack_job(struct unpacker *from, struct job_options *job, struct error *error)
{
    job->host.mappers = (int)unpack_signed(from);
    job->host.reducers = (int)unpack_signed(from);
    job->host.memory = unpack_number(from);
    const char *temp = unpack_text(from);
    job->host.temp = *temp ? temp : NULL;
    job->host.port_low = (uint16_t)unpack_number(from);
    job->host.port_high = (uint16_t)unpack_number(from);
    job->worker_timeout_ms = unpack_signed(from);
    job->preview = unpack_number(from);

    struct planner_settings *planning = &job->planning;
    planning->split = unpack_number(from);
    planning->cost = (enum task_cost)unpack_number(from);
    planning->hidden = unpack_number(from);
    for (uint64_t left = unpack_number(from); left > 0 && !from->failed; left--)
        ARRAY_PUSH(planning->includes, unpack_text(from));
    for (uint64_t left = unpack_number(from); left > 0 && !from->failed; left--)
        ARRAY_PUSH(planning->excludes, unpack_text(from));
    for (uint64_t left = unpack_number(from); left > 0 && !from->failed; left--) {
        const char *path = unpack_text(from);
        ARRAY_PUSH(job->inputs, (struct input_argument){path, (uint32_t)unpack_number(from)});
    }
    struct bytes settings = unpack_bytes(from);
    if (from->failed || planning->cost > TASK_COST_PROGRAM)
        return error_set(error, "the coordinator's orders are malformed");
    return job_spec_unpack(&job->spec, settings, error);
}

void orders_pack(const struct orders *orders, struct buffer *packed)
{
    struct buffer body = {0};
    pack_number(&body, PROTOCOL_VERSION);
    pack_number(&body, orders->site);
    pack_text(&body, orders->host);
    pack_bytes(&body, (struct bytes){(const char *)orders->secret, SECRET_BYTES});
    pack_number(&body, orders->port);
    pack_text(&body, orders->addresses);
    pack_number(&body, orders->common_bytes);
    pack_job(&orders->job, &body);

    uint64_t size = htole64(body.size);
    buffer_append(packed, (struct bytes){(const char *)&size, sizeof size});
    buffer_append(packed, buffer_bytes(&body));
    buffer_finish(&body);
}

bool orders_read(int fd, struct buffer *packed, struct orders *orders, struct error *error)
{
    uint64_t size = 0;
    bool whole = read_all(fd, &size, sizeof size) == sizeof size;
    size = le64toh(size);
    if (!whole || size > ORDERS_BYTES_MAX ||
        read_all(fd, buffer_reserve(packed, size), size) != (ssize_t)size)
        return error_set(error, "no orders came; `zmr host` is for a coordinator to start");
    packed->size = size;

    struct unpacker from = {.rest = buffer_bytes(packed)};
    if (unpack_number(&from) != PROTOCOL_VERSION)
        return error_set(error,
                         "zmr %s here speaks another protocol version than the coordinator; "
                         "install the same zmr on both hosts",
                         ZMR_VERSION);
    orders->site = (uint32_t)unpack_number(&from);
    orders->host = unpack_text(&from);
    struct bytes secret = unpack_bytes(&from);
    from.failed |= secret.size != SECRET_BYTES;
    memcpy(orders->secret, secret.data, MIN(secret.size, SECRET_BYTES));
    orders->port = (uint32_t)unpack_number(&from);
    orders->addresses = unpack_text(&from);
    orders->common_bytes = unpack_number(&from);
    return unpack_job(&from, &orders->job, error);
}
