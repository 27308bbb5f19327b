#include "tools/analysis/recover/tally.h"

#include <stdlib.h>
#include <string.h>

bool tally_init(struct tally *tally)
{
    *tally = (struct tally){.selection.to_ticks = UINT64_MAX,
                            .threads = KEYED_TABLE_OF(struct thread_tally)};
    path_sums_init(&tally->sums);
    return path_tree_init(&tally->tree);
}

void tally_deinit(struct tally *tally)
{
    path_tree_deinit(&tally->tree);
    path_sums_deinit(&tally->sums);
    keyed_table_deinit(&tally->threads);
    decoder_deinit(&tally->unpacker);
    decoder_deinit(&tally->decoder);
}

bool tally_add_thread(struct tally *tally, const struct thread_tally *more)
{
    struct thread_tally *thread =
        keyed_table_put(&tally->threads, KEY_OF_ID(more->last_run.thread));
    if (!thread)
        return false;
    replay_totals_add(&thread->totals, &more->totals);
    tally->events += more->totals.events;
    tally->calls += more->totals.calls;
    if (more->last_chunk >= thread->last_chunk) {
        thread->last_chunk = more->last_chunk;
        thread->last_run = more->last_run;
        thread->stands_in_window = more->stands_in_window;
    }
    return true;
}

static bool add_run(void *context, const struct replay_run *run)
{
    struct tally *tally = context;
    bool is_in_window = run->end_ticks >= tally->selection.from_ticks;
    return (!tally->observer || tally->observer(tally->observer_context, run)) &&
           tally_add_thread(
               tally, &(struct thread_tally){run->totals, *run, tally->chunk_number, is_in_window});
}

static enum decoder_status replay(struct tally *tally, const struct event_block *block)
{
    return replay_block(&(struct replay_setup){&tally->tree, add_run, tally, &tally->selection,
                                               tally->timer, tally->slicer},
                        block);
}

bool tally_add_block(struct tally *tally, const struct event_block *block)
{
    return replay(tally, block) != DECODER_NO_MEMORY;
}

bool tally_resume_stream(const struct tally *tally, const struct replay_run *run,
                         struct encoder_stream *stream)
{
    stream->thread = run->thread;
    stream->position = run->position;
    stream->epoch = run->epoch;
    stream->ticks = run->end_ticks;
    stream->stack_id = run->stack_id;
    stream->fence_ticks = run->fence_ticks;
    stream->labels = run->labels;
    const struct path_node *nodes = tally->tree.nodes;
    uint32_t depth = tally->tree.details[run->node].depth;
    for (uint32_t i = 0; i < depth; i++)
        if (!encoder_stream_push(stream, 0))
            return false;
    uint32_t node = run->node;
    for (uint32_t i = depth; i > 0; i--, node = nodes[node].parent)
        stream->frames[i - 1] = nodes[node].frame;
    return true;
}

static void raise_to(uint64_t *value, uint64_t floor)
{
    if (*value < floor)
        *value = floor;
}

bool tally_add_chunk(struct tally *tally, const struct scanned_chunk *chunk)
{
    uint64_t events_earlier = tally->events, calls_earlier = tally->calls;
    tally->chunk_number = chunk->number;
    struct span payload = chunk->payload;
    struct event_block block = {0};
    enum decoder_status status = decoder_unpack(&tally->unpacker, &chunk->header, &payload);
    if (status == DECODER_OK)
        status = decoder_events(&tally->decoder, payload, &block);
    if (status == DECODER_OK)
        status = replay(tally, &block);
    if (status == DECODER_MALFORMED) {
        tally->malformed_chunks++;
        raise_to(&tally->after_last_malformed, chunk->number + 1);
    }

    uint64_t events = tally->events - events_earlier;
    raise_to(&tally->events_written, chunk->header.events_before + events);
    /* In a window, the hooks cost what they did for the calls in it, wherever chunks end. */
    bool has_window = tally->selection.from_ticks || tally->selection.to_ticks != UINT64_MAX;
    cost_sums_add_events(&tally->costs, block.costs,
                         has_window ? 2 * (tally->calls - calls_earlier) : events);
    return status != DECODER_NO_MEMORY;
}

/* Replaces the number of a node that is in use by its number in the new tree. With `only_marks`, it
 * instead marks the node in `moved_to` as one to keep. */
static void move_node(uint32_t *node, uint32_t *moved_to, bool only_marks)
{
    if (only_marks)
        moved_to[*node] = true;
    else
        *node = moved_to[*node];
}

static void move_nodes_in_use(struct tally *tally, uint32_t *moved_to, bool only_marks)
{
    for (size_t i = 0; i < tally->threads.count; i++) {
        struct thread_tally *thread = keyed_table_item(&tally->threads, i);
        move_node(&thread->last_run.node, moved_to, only_marks);
    }
    for (size_t i = 0; tally->timer && i < tally->timer->stack_capacity; i++) {
        struct timed_stack *stack = tally->timer->stacks[i];
        for (uint32_t depth = 0; stack && depth < stack->depth; depth++)
            move_node(&stack->calls[depth].node, moved_to, only_marks);
    }
}

/* Replaces the tree by one that has only the nodes in use and their ancestors. `moved_to` must be
 * all zero. */
static bool renew_tree(struct tally *tally, uint32_t *moved_to)
{
    const struct path_node *nodes = tally->tree.nodes;
    move_nodes_in_use(tally, moved_to, true);
    for (uint32_t i = tally->tree.count - 1; i > PATH_EMPTY; i--)
        moved_to[nodes[i].parent] |= moved_to[i];
    moved_to[PATH_EMPTY] = PATH_EMPTY;
    struct path_tree tree;
    bool ok = path_tree_init(&tree);
    for (uint32_t i = 1; ok && i < tally->tree.count; i++) {
        if (moved_to[i]) {
            moved_to[i] = path_tree_child(&tree, moved_to[nodes[i].parent], nodes[i].frame);
            ok = moved_to[i] != PATH_EMPTY;
        }
    }
    path_tree_deinit(ok ? &tally->tree : &tree);
    if (ok) {
        tally->tree = tree;
        tally->spills++;
        move_nodes_in_use(tally, moved_to, false);
    }
    return ok;
}

bool tally_spill(struct tally *tally, struct path_sums *sums)
{
    size_t bytes = tally->tree.count * sizeof(uint32_t);
    uint32_t *places = malloc(bytes);
    bool ok =
        places && (!tally->timer || call_timer_flush(tally->timer)) &&
        (tally->forgets_paths || path_sums_add(sums, &tally->tree, tally->timer,
                                               memset(places, tally->keeps_empty_paths, bytes))) &&
        renew_tree(tally, memset(places, 0, bytes));
    free(places);
    if (tally->timer)
        call_timer_drop_histograms(tally->timer);
    return ok;
}

bool tally_merge(struct tally *tally, struct tally *from)
{
    uint32_t *moved_to = calloc(from->tree.count, sizeof *moved_to);
    bool merged = moved_to && path_tree_merge(&tally->tree, &from->tree, moved_to) &&
                  (!from->timer || call_timer_take_histograms(tally->timer, from->timer, moved_to));
    for (size_t i = 0; merged && i < from->threads.count; i++) {
        struct thread_tally thread = *(struct thread_tally *)keyed_table_item(&from->threads, i);
        thread.last_run.node = moved_to[thread.last_run.node];
        merged = tally_add_thread(tally, &thread);
    }
    free(moved_to);
    cost_sums_add(&tally->costs, from->costs, 1);
    raise_to(&tally->events_written, from->events_written);
    raise_to(&tally->after_last_malformed, from->after_last_malformed);
    tally->malformed_chunks += from->malformed_chunks;
    return merged;
}
