#include "core/format/encoder/counting_cost.h"

/* The hook of fused calls costs about as much as that of one entry, and a little more for each
 * frame that it opens or closes. */
enum { ENTRY_SHARES = 20, EXIT_SHARES = SHARES_PER_UNTIMED_CALL - ENTRY_SHARES, FRAME_SHARES = 2 };

enum { NOTABLE_SHARES = SHARES_PER_UNTIMED_CALL };

/* The frames that stay open will need an exit hook, and those that are closed will not. */
int16_t counting_cost_spared_by(uint32_t events, uint32_t popped, uint32_t pushed)
{
    int growth = (int)pushed - (int)popped, entries = ((int)events + growth) / 2;
    return (int16_t)(entries * SHARES_PER_UNTIMED_CALL - ENTRY_SHARES - growth * EXIT_SHARES -
                     (int)(pushed + popped) * FRAME_SHARES);
}

struct weighted_work *counting_cost_of(struct counting_cost *cost, uint32_t function)
{
    return buffer_item(&cost->functions, function, sizeof(struct weighted_work));
}

int64_t counting_cost_settle(struct counting_cost *cost, uint32_t function)
{
    struct weighted_work *weighted = counting_cost_of(cost, function);
    int64_t extra =
        weighted ? (int64_t)cost->fresh.shares * weighted->extra_weight / EVEN_WEIGHT : 0;
    if (weighted) {
        weighted->work.slots += cost->fresh.slots;
        weighted->work.shares += cost->fresh.shares;
    }
    cost->all.slots += cost->fresh.slots;
    cost->all.shares += cost->fresh.shares + (uint64_t)extra;
    cost->fresh = (struct counted_work){0};
    cost->spared -= extra;
    int64_t told =
        cost->spared <= -NOTABLE_SHARES || cost->spared >= NOTABLE_SHARES ? cost->spared : 0;
    cost->spared -= told;
    return told;
}
