#include "tools/ctl/sampling/rota.h"

enum { IDLE_LOOKS_PER_ROUND = 16 };

/* A thread that is added gets one look. One that moves is looked at for so many rounds more. */
enum { CREDIT_UNKNOWN, CREDIT_GONE, CREDIT_IDLE, CREDIT_NEW, CREDIT_MOVED = CREDIT_IDLE + 200 };

static uint32_t *indexes(const struct buffer *list)
{
    return (void *)list->data;
}

static size_t count_of(const struct buffer *list)
{
    return list->bytes / sizeof(uint32_t);
}

static bool has_memory(const struct rota *rota)
{
    return !rota->credits.failed && !rota->busy.failed && !rota->live.failed;
}

void rota_deinit(struct rota *rota)
{
    buffer_deinit(&rota->credits);
    buffer_deinit(&rota->busy);
    buffer_deinit(&rota->live);
}

bool rota_wake(struct rota *rota, uint32_t thread)
{
    uint8_t *credit = buffer_item(&rota->credits, thread, 1);
    if (credit && *credit == CREDIT_UNKNOWN)
        buffer_put(&rota->live, &thread, sizeof thread);
    if (credit && (*credit == CREDIT_UNKNOWN || *credit == CREDIT_IDLE)) {
        buffer_put(&rota->busy, &thread, sizeof thread);
        *credit = CREDIT_NEW;
    }
    return has_memory(rota);
}

static void wake_idle(struct rota *rota, size_t most)
{
    struct buffer *live = &rota->live;
    for (size_t left = most < count_of(live) ? most : count_of(live); left; left--) {
        rota->turn = (rota->turn ? rota->turn : count_of(live)) - 1;
        uint32_t *thread = &indexes(live)[rota->turn];
        if (rota->credits.data[*thread] == CREDIT_GONE) {
            live->bytes -= sizeof *thread;
            *thread = indexes(live)[count_of(live)];
        } else {
            rota_wake(rota, *thread);
        }
    }
}

bool rota_take_round(struct rota *rota, bool takes_all,
                     enum look (*look)(void *context, uint32_t thread), void *context)
{
    if (takes_all)
        rota->turn = 0;
    wake_idle(rota, takes_all ? SIZE_MAX : rota->is_look_slow ? 1 : IDLE_LOOKS_PER_ROUND);
    size_t kept = 0;
    for (size_t i = 0; i < count_of(&rota->busy); i++) {
        uint32_t thread = indexes(&rota->busy)[i];
        enum look seen = look(context, thread);
        uint8_t *credit = &rota->credits.data[thread];
        if (seen == LOOK_STILL)
            --*credit;
        else
            *credit = seen == LOOK_MOVED ? CREDIT_MOVED : CREDIT_GONE;
        if (*credit > CREDIT_IDLE)
            indexes(&rota->busy)[kept++] = thread;
    }
    rota->busy.bytes = kept * sizeof(uint32_t);
    return has_memory(rota);
}
