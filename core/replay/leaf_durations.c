#include "core/base/memory.h"
#include "core/replay/call_timer.h"

/* A short trace would not pay for the table, which takes 1 KiB for each function. It is emptied
 * before a count can overflow. */
enum { FIRST_BLOCK = 4, MOST_IDS = 4096, FLUSH_BLOCKS = UINT32_MAX / LIMIT_CHUNK_EVENTS };

bool leaf_durations_prepare(struct call_timer *timer)
{
    struct leaf_durations *leaves = &timer->leaves;
    if (!timer->folds_all || !timer->ns_per_tick)
        return true;
    if (++leaves->blocks % FLUSH_BLOCKS == 0)
        return leaf_durations_flush(timer);
    uint32_t wanted = timer->folded_count < MOST_IDS ? timer->folded_count : MOST_IDS;
    if (leaves->blocks < FIRST_BLOCK || wanted <= leaves->id_count)
        return true;
    void *calls = memory_resize(leaves->calls, leaves->id_count * sizeof *leaves->calls,
                                wanted * sizeof *leaves->calls);
    if (calls) {
        leaves->calls = calls;
        leaves->id_count = wanted;
    }
    return calls != NULL;
}

bool leaf_durations_flush(struct call_timer *timer)
{
    for (uint32_t id = 0; id < timer->leaves.id_count; id++) {
        uint32_t *calls = timer->leaves.calls[id];
        for (uint32_t ticks = 0; ticks < LEAF_TICKS; calls[ticks++] = 0)
            if (calls[ticks] &&
                !histogram_add_many(&timer->folded[id], call_timer_ns(timer, ticks), calls[ticks]))
                return false;
    }
    return true;
}

void leaf_durations_deinit(struct leaf_durations *leaves)
{
    if (leaves->calls)
        memory_resize(leaves->calls, leaves->id_count * sizeof *leaves->calls, 0);
}
