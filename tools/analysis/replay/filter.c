#include "tools/analysis/replay/filter.h"

#include "tools/analysis/read/chunk_index.h"

void filter_init(struct filter *filter)
{
    *filter = (struct filter){.to_ticks = UINT64_MAX,
                              .threads = KEYED_TABLE_OF(bool),
                              .labels = KEYED_TABLE_OF(bool),
                              .thread_bits = UINT64_MAX};
}

void filter_deinit(struct filter *filter)
{
    keyed_table_deinit(&filter->threads);
    keyed_table_deinit(&filter->labels);
}

void filter_cut_threads(struct filter *filter)
{
    filter->cuts_threads = true;
    filter->thread_bits = 0;
}

bool filter_add_thread(struct filter *filter, uint32_t thread)
{
    filter->thread_bits |= thread_bit(thread);
    return keyed_table_put(&filter->threads, KEY_OF_ID(thread)) != NULL;
}

bool filter_takes_labels(const struct filter *filter, uint32_t labels)
{
    return !filter->cuts_labels || keyed_table_find(&filter->labels, KEY_OF_ID(labels));
}

bool filter_takes(const struct filter *filter, uint32_t thread, uint32_t labels)
{
    return (!filter->cuts_threads || keyed_table_find(&filter->threads, KEY_OF_ID(thread))) &&
           filter_takes_labels(filter, labels);
}

static bool takes(void *filter, uint32_t thread, uint32_t labels)
{
    return filter_takes(filter, thread, labels);
}

struct replay_selection filter_for_replay(const struct filter *filter, uint64_t first_ticks)
{
    uint64_t from_ticks = filter->from_ticks > first_ticks ? filter->from_ticks : first_ticks;
    bool is_empty = from_ticks > filter->to_ticks;
    return (struct replay_selection){
        .from_ticks = is_empty ? 0 : from_ticks,
        .to_ticks = is_empty ? 0 : filter->to_ticks,
        .takes = filter->cuts_threads || filter->cuts_labels ? takes : NULL,
        .context = (void *)filter,
        .is_one_stack = filter->is_one_stack,
        .stack_id = filter->stack_id,
    };
}
