#include "proto/channel.h"

enum { RESEND_AFTER_MS = 100 };

static void forget(struct channel *channel, size_t count)
{
    if (count == 0)
        return;
    struct unacknowledged *waiting = channel->waiting.items;
    for (size_t i = 0; i < count; i++)
        buffer_finish(&waiting[i].frame);
    channel->waiting.count -= count;
    memmove(waiting, waiting + count, channel->waiting.count * sizeof *waiting);
}

void channel_finish(struct channel *channel)
{
    forget(channel, channel->waiting.count);
    free(channel->waiting.items);
    channel->waiting = (__typeof__(channel->waiting)){0};
}

static void transmit(const struct channel *channel, const struct buffer *frame)
{
    channel->outlet.send(channel->outlet.context, channel->worker, buffer_bytes(frame));
}

void channel_send(struct channel *channel, struct message message, int64_t now_ms)
{
    message.job = channel->job;
    message.worker = channel->worker;
    message.acknowledged = channel->taken;
    bool numbered = message_is_in_channel(&message);
    message.sequence = numbered ? ++channel->sent : 0;
    struct buffer frame = {0};
    message_encode(&message, &frame);
    transmit(channel, &frame);
    if (numbered)
        ARRAY_PUSH(channel->waiting, (struct unacknowledged){frame, now_ms});
    else
        buffer_finish(&frame);
}

void channel_resend(struct channel *channel, int64_t now_ms)
{
    /* The pause grows with the wait, so that copies do not crowd a link that is merely slow. */
    int64_t waited_ms = channel_waited_ms(channel, now_ms);
    if (waited_ms < RESEND_AFTER_MS || now_ms - channel->resent_ms < waited_ms / 4)
        return;
    channel->resent_ms = now_ms;
    ARRAY_EACH (waiting, channel->waiting)
        transmit(channel, &waiting->frame);
}

bool channel_take(struct channel *channel, const struct message *message, int64_t now_ms)
{
    uint64_t forgotten = channel->sent - channel->waiting.count;
    if (message->acknowledged > forgotten && message->acknowledged <= channel->sent)
        forget(channel, message->acknowledged - forgotten);
    if (!message_is_in_channel(message)) {
        channel_resend(channel, now_ms);
        return true;
    }
    if (message->sequence != channel->taken + 1)
        return false;
    channel->taken++;
    return true;
}

int64_t channel_waited_ms(const struct channel *channel, int64_t now_ms)
{
    return channel->waiting.count ? now_ms - channel->waiting.items[0].first_sent_ms : 0;
}
