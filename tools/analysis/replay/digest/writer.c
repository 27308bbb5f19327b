#include <stdlib.h>

#include "core/base/array.h"
#include "tools/analysis/replay/digest/digest.h"

static void put_varints(struct buffer *digest, const uint64_t *values, size_t count)
{
    uint8_t *room = buffer_reserve(digest, count * VARINT_MAX_BYTES);
    if (!room)
        return;
    for (size_t i = 0; i < count; i++)
        room = varint_store(room, values[i]);
    digest->bytes = (size_t)(room - digest->data);
}

#define PUT(writer, ...)                                                                           \
    put_varints(&(writer)->digest, (uint64_t[]){__VA_ARGS__}, COUNT_OF(((uint64_t[]){__VA_ARGS__})))

/* Makes sure that the reader knows a node. */
static void define(struct digest_writer *writer, uint32_t node)
{
    if (node < writer->defined_nodes)
        return;
    PUT(writer, DIGEST_NODES, writer->defined_nodes, node + 1 - writer->defined_nodes);
    for (; writer->defined_nodes <= node; writer->defined_nodes++) {
        const struct path_node *next = &writer->tally->tree.nodes[writer->defined_nodes];
        PUT(writer, writer->defined_nodes - next->parent, next->frame);
    }
}

static bool put_event(struct call_timer *timer, const struct path_tree *tree,
                      const struct timer_event *event)
{
    (void)tree;
    struct digest_writer *writer = timer->context;
    define(writer, event->node);
    PUT(writer, event->kind, event->node, event->detail, event->ticks - writer->ticks,
        event->stall_ticks, event->value);
    writer->ticks = event->ticks;
    if (event->values) {
        PUT(writer, event->values->kind, event->values->function, event->values->count);
        put_varints(&writer->digest, event->values->words, event->values->count);
    }
    return !writer->digest.failed;
}

/* Moves the figures of a node out of the tree. */
static void put_part(struct digest_writer *writer, uint32_t node)
{
    struct path_node *own = &writer->tally->tree.nodes[node];
    struct path_details *details = &writer->tally->tree.details[node];
    define(writer, node);
    if (details->stall_ticks | details->wait_ticks | details->spared_shares | details->value_units |
        details->wait_parts.kernel) {
        PUT(writer, DIGEST_FULL_PART, node, own->calls, own->ticks, 0, details->stall_ticks,
            details->wait_ticks, details->spared_shares, details->value_units,
            details->wait_parts.blocked, details->wait_parts.preempted, details->wait_parts.kernel);
        *details = (struct path_details){.depth = details->depth,
                                         .outermost_timed = details->outermost_timed};
    } else {
        PUT(writer, DIGEST_PART, node, own->calls, own->ticks);
    }
    own->calls = own->ticks = 0;
}

static bool end_slice(struct digest_writer *writer, const struct replay_run *run, bool is_at_edge)
{
    const struct path_tree *tree = &writer->tally->tree;
    if (!buffer_item(&writer->slice_of_node, tree->count - 1, sizeof(uint64_t)))
        return false;
    uint64_t *slice_of_node = (void *)writer->slice_of_node.data, slice = ++writer->slice_count;
    struct buffer *visited = &writer->slicer.visited;
    for (size_t i = 0; i < visited->bytes / sizeof(uint32_t); i++) {
        for (uint32_t at = ((const uint32_t *)(void *)visited->data)[i]; slice_of_node[at] != slice;
             at = tree->nodes[at].parent) {
            slice_of_node[at] = slice;
            put_part(writer, at);
        }
    }
    visited->bytes = 0;
    const struct replay_selection *selection = &writer->tally->selection;
    if (is_at_edge && tree->details[run->node].depth &&
        (!selection->takes || selection->takes(selection->context, run->thread, run->labels))) {
        define(writer, run->node);
        PUT(writer, DIGEST_FULL_PART, run->node, 0, 0, STANDS_AT_EDGE, 0, 0, 0, 0, 0, 0, 0);
    }
    struct hook_costs costs = writer->slicer.costs;
    PUT(writer, DIGEST_SLICE, run->thread, writer->step, costs.inner, costs.outer, costs.untimed,
        costs.uncertainty);
    return !writer->digest.failed;
}

static bool cut(struct replay_slicer *slicer, const struct replay_run *run, bool is_start)
{
    struct digest_writer *writer = (struct digest_writer *)slicer;
    bool ok = is_start || end_slice(writer, run, true);
    writer->step = trace_step_at(writer->steps, run->end_ticks, &slicer->end_ticks);
    return ok;
}

static bool put_run(void *context, const struct replay_run *run)
{
    struct digest_writer *writer = context;
    if (writer->steps && !end_slice(writer, run, false))
        return false;
    define(writer, run->node);
    PUT(writer, DIGEST_RUN, writer->tally->chunk_number,
        run->end_ticks >= writer->tally->selection.from_ticks);
    buffer_put(&writer->digest, run, offsetof(struct replay_run, totals));
    return !writer->digest.failed;
}

bool digest_writer_init(struct digest_writer *writer, struct tally *tally, uint32_t number,
                        const struct call_timer *model)
{
    *writer = (struct digest_writer){.slicer.cut = cut,
                                     .timer = {.folds_all = model->folds_all,
                                               .min_ticks = model->min_ticks,
                                               .on_span = model->on_span,
                                               .context = writer,
                                               .reports_steps = model->reports_steps,
                                               .skipping_rate = model->skipping_rate,
                                               .skipping_depth = model->skipping_depth,
                                               .least_ticks = model->least_ticks,
                                               .relay = put_event},
                                     .tally = tally,
                                     .number = number,
                                     .defined_nodes = 1};
    tally->observer = put_run;
    tally->observer_context = writer;
    if (model->values && (writer->timer.values = calloc(1, sizeof *model->values)))
        writer->timer.values->kinds = model->values->kinds;
    return !model->values || writer->timer.values;
}

void digest_writer_deinit(struct digest_writer *writer)
{
    free(writer->timer.values);
    call_timer_deinit(&writer->timer);
    buffer_deinit(&writer->slicer.visited);
    buffer_deinit(&writer->digest);
    buffer_deinit(&writer->slice_of_node);
}

bool digest_writer_begin(struct digest_writer *writer, uint64_t ns_per_tick,
                         const struct trace_steps *steps)
{
    if (writer->timer.ns_per_tick != ns_per_tick && !call_timer_flush(&writer->timer))
        return false;
    if (writer->spills != writer->tally->spills)
        writer->defined_nodes = 1;
    writer->spills = writer->tally->spills;
    writer->timer.ns_per_tick = ns_per_tick;
    writer->steps = steps;
    writer->tally->slicer = steps ? &writer->slicer : NULL;
    writer->ticks = writer->digest.bytes = writer->slicer.visited.bytes = 0;
    PUT(writer, writer->number, ns_per_tick);
    return !writer->digest.failed;
}
