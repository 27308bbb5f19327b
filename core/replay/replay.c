#include "core/base/arithmetic.h"
#include "core/base/array.h"
#include "core/base/memory.h"
#include "core/replay/call_stack.h"
#include "core/replay/replay_state.h"

/* One event, with the first two of its arguments. */
struct event {
    uint32_t symbol;
    bool is_untimed;
    uint64_t ticks;
    uint64_t values[2];
    struct cursor arguments; /* all of them, with their number in front */
};

static enum decoder_status status_of(bool has_memory)
{
    return has_memory ? DECODER_OK : DECODER_NO_MEMORY;
}

/* Reads the next event. Returns false if it is malformed. */
static bool take_event(struct replay *replay, struct event *event)
{
    static const uint8_t needed[EVENT_FIRST_FUNCTION] = {
        [EVENT_ENTER_WIDE] = 1, [EVENT_RUN_END] = 2, [EVENT_SWITCH] = 1,
        [EVENT_RESUME] = 1,     [EVENT_GAP] = 1,     [EVENT_FENCE] = 1,
        [EVENT_LABELS] = 1,     [EVENT_SPARED] = 1,  [EVENT_RETIME] = 2,
    };
    uint8_t time = replay->block->times[replay->next];
    *event = (struct event){.symbol = replay->block->symbols[replay->next++],
                            .is_untimed = time == TIME_UNTIMED,
                            .ticks = replay_take_ticks(&replay->arguments, time)};
    if (event->symbol == EVENT_EXIT || event->symbol >= EVENT_FIRST_FUNCTION)
        return !replay->arguments.failed;
    event->arguments = replay->arguments;
    uint64_t count = cursor_varint(&replay->arguments);
    for (uint64_t i = 0; i < count && !replay->arguments.failed; i++) {
        uint64_t value = cursor_varint(&replay->arguments);
        if (i < 2)
            event->values[i] = value;
    }
    return count >= needed[event->symbol] && !replay->arguments.failed &&
           (event->symbol != EVENT_LABELS || event->values[0] <= LIMIT_ID);
}

static bool is_entry_or_exit(uint32_t symbol)
{
    return symbol <= EVENT_ENTER_WIDE || symbol >= EVENT_FIRST_FUNCTION;
}

static uint32_t depth_of(const struct replay *replay)
{
    return replay->tree->details[replay->run.node].depth;
}

static bool is_selected(const struct replay *replay)
{
    return replay->is_taken && replay->run.end_ticks >= replay->selection.from_ticks;
}

static bool is_wait(const struct event *event)
{
    return event->symbol == EVENT_WAIT && event->values[0] != WAIT_IN_KERNEL;
}

static enum wait_kind wait_kind_of(const struct event *wait)
{
    return wait->values[0] <= WAIT_PREEMPTED ? (enum wait_kind)wait->values[0] : WAIT_UNKNOWN;
}

static bool has_counted_time(const struct replay *replay)
{
    return replay->is_taken &&
           replay->tree->details[replay->run.node].outermost_timed != PATH_EMPTY;
}

/* Counts the next so many of the event's ticks. The fence of an entry or an exit is the last of
 * them, wherever a window or a slice cuts them. */
static void count_time(struct replay *replay, struct event *event, uint64_t part_ticks)
{
    struct replay_run *run = &replay->run;
    uint64_t start_ticks = replay_now(replay);
    uint64_t left_ticks = replay->selection.to_ticks - run->end_ticks;
    replay->is_past = part_ticks >= left_ticks && replay->selection.to_ticks != UINT64_MAX;
    part_ticks = replay->is_past ? left_ticks : part_ticks;
    run->end_ticks += part_ticks;
    event->ticks -= part_ticks;
    uint64_t ticks = replay_now(replay) - start_ticks;
    if (!ticks || !has_counted_time(replay))
        return;
    struct path_details *details = &replay->tree->details[run->node];
    replay->tree->nodes[run->node].ticks += ticks;
    run->totals.ticks += ticks;
    if (event->symbol == EVENT_STALL || is_entry_or_exit(event->symbol)) {
        uint64_t stalled = event->symbol == EVENT_STALL
                               ? ticks
                               : least(ticks, less(run->fence_ticks, event->ticks));
        details->stall_ticks += stalled;
        run->totals.stall_ticks += stalled;
    } else if (is_wait(event)) {
        details->wait_ticks += ticks;
        run->totals.wait_ticks += ticks;
        enum wait_kind kind = wait_kind_of(event);
        struct wait_parts parts = {kind == WAIT_BLOCKED ? ticks : 0,
                                   kind == WAIT_PREEMPTED ? ticks : 0, 0};
        wait_parts_add(&details->wait_parts, parts);
        wait_parts_add(&run->totals.wait_parts, parts);
    } else if (event->symbol == EVENT_WAIT) {
        details->wait_parts.kernel += ticks;
        run->totals.wait_parts.kernel += ticks;
    }
}

static void note_visit(struct replay *replay)
{
    buffer_put(&replay->slicer->visited, &replay->run.node, sizeof replay->run.node);
    replay->is_out_of_memory |= replay->slicer->visited.failed;
}

/* Counts as much of the event's time as lies before the last cut in it. */
static void count_slices(struct replay *replay, struct event *event)
{
    struct replay_slicer *slicer = replay->slicer;
    while (slicer->end_ticks < replay->selection.to_ticks && !replay->is_out_of_memory &&
           event->ticks >= slicer->end_ticks - replay->run.end_ticks) {
        count_time(replay, event, slicer->end_ticks - replay->run.end_ticks);
        replay->is_out_of_memory |= !slicer->cut(slicer, &replay->run, false);
        note_visit(replay);
    }
}

static void tell(struct replay *replay, enum timer_event_kind kind, uint32_t node, uint32_t detail,
                 uint64_t value)
{
    if (replay->timer)
        replay_tell(replay,
                    &(struct timer_event){kind, node, detail, replay_now(replay), .value = value});
}

static void pass_time(struct replay *replay, struct event *event)
{
    uint64_t start_ticks = replay_now(replay);
    bool is_stamp = event->ticks || (is_entry_or_exit(event->symbol) && !event->is_untimed);
    if (replay->slicer)
        count_slices(replay, event);
    count_time(replay, event, event->ticks);
    if (!replay->timer || !is_stamp)
        return;
    uint64_t ticks = replay_now(replay) - start_ticks;
    if (event->symbol == EVENT_STALL && ticks)
        replay_stall(replay, ticks);
    if (is_wait(event))
        tell(replay, TIMER_WAIT, replay->run.node,
             wait_kind_of(event) | (has_counted_time(replay) ? TIMER_IS_SELECTED : 0), ticks);
    else if (event->symbol == EVENT_STALL && replay->own->steps)
        tell(replay, TIMER_STAMP, PATH_EMPTY, 0,
             0); /* a call with a stall inside keeps its steps */
    else
        replay_stamp(replay, replay_now(replay));
}

static enum decoder_status push(struct replay *replay, uint64_t frame, enum timer_event_kind kind)
{
    if (frame / 2 == 0 || frame / 2 > LIMIT_ID || depth_of(replay) >= LIMIT_STACK_FRAMES)
        return DECODER_MALFORMED;
    uint32_t child = path_tree_child(replay->tree, replay->run.node, (uint32_t)frame);
    if (child == PATH_EMPTY)
        return DECODER_NO_MEMORY;
    replay->run.node = child;
    enum call_standing standing =
        kind != TIMER_RESUME && is_selected(replay) ? CALL_COUNTED : CALL_UNDER_WAY;
    tell(replay, kind, child, replay->is_taken ? standing : CALL_UNSELECTED, 0);
    return DECODER_OK;
}

static enum decoder_status enter(struct replay *replay, uint64_t function, bool untimed)
{
    bool is_outermost = replay->tree->details[replay->run.node].outermost_timed == PATH_EMPTY;
    enum decoder_status status = function <= LIMIT_ID
                                     ? push(replay, function * 2 + untimed, TIMER_ENTRY)
                                     : DECODER_MALFORMED;
    struct replay_totals *totals = &replay->run.totals;
    totals->events += status == DECODER_OK;
    if (status != DECODER_OK || !is_selected(replay))
        return status;
    replay->tree->nodes[replay->run.node].calls++;
    totals->calls++;
    totals->untimed_calls += untimed;
    totals->outermost_timed_calls += is_outermost && !untimed;
    totals->outermost_untimed_calls += is_outermost && untimed;
    return DECODER_OK;
}

static enum decoder_status leave(struct replay *replay)
{
    uint32_t node = replay->run.node;
    if (depth_of(replay) == 0)
        return DECODER_MALFORMED;
    replay->run.node = replay->tree->nodes[node].parent;
    replay->run.totals.events++;
    tell(replay, TIMER_EXIT, node, 0, 0);
    return DECODER_OK;
}

static void spare(struct replay *replay, uint64_t shares)
{
    struct path_details *details = &replay->tree->details[replay->run.node];
    if (!is_selected(replay))
        return;
    replay->run.totals.spared_shares += shares;
    if (details->outermost_timed == PATH_EMPTY)
        replay->run.totals.outermost_spared_shares += shares;
    else
        details->spared_shares += shares;
}

/* Moves the thread to the path on which `count` frames, below the top `above` ones, are timed.
 * Their calls stay counted as untimed, but have a duration from here on. A capture's stack may have
 * fewer frames than the event names. */
static enum decoder_status retime(struct replay *replay, uint64_t above, uint64_t count)
{
    struct buffer *frames = &replay->frames;
    frames->bytes = 0;
    for (uint64_t i = 0; depth_of(replay) && (i < above || i - above < count); i++) {
        const struct path_node *node = &replay->tree->nodes[replay->run.node];
        buffer_put(frames, &(uint32_t){i < above ? node->frame : node->frame & ~1u},
                   sizeof(uint32_t));
        replay->run.node = node->parent;
    }
    enum decoder_status status = status_of(!frames->failed);
    for (size_t i = frames->bytes / sizeof(uint32_t); status == DECODER_OK && i--;)
        status = push(replay, ((const uint32_t *)frames->data)[i], TIMER_RETIME);
    return status;
}

static bool empty_stack(struct replay *replay)
{
    uint32_t labels = replay->run.labels;
    replay->run.node = labels
                           ? path_tree_child(replay->tree, PATH_EMPTY, path_frame_of_labels(labels))
                           : PATH_EMPTY;
    return !labels || replay->run.node != PATH_EMPTY;
}

static void ask_selection(struct replay *replay)
{
    const struct replay_selection *selection = &replay->selection;
    const struct replay_run *run = &replay->run;
    replay->is_taken =
        (!selection->is_one_stack || run->stack_id == selection->stack_id) &&
        (!selection->takes || selection->takes(selection->context, run->thread, run->labels));
}

static bool adopt_labels(struct replay *replay, uint32_t labels)
{
    replay->run.labels = labels;
    ask_selection(replay);
    tell(replay, TIMER_LABELS, PATH_EMPTY, replay->is_taken, labels);
    return empty_stack(replay);
}

/* Moves the thread to the path that has the same frames under the node of the new labels. */
static bool change_labels(struct replay *replay, uint32_t labels)
{
    uint32_t depth = depth_of(replay);
    replay->frames.bytes = 0;
    uint32_t *frames = buffer_reserve(&replay->frames, depth * sizeof *frames);
    const struct path_node *nodes = replay->tree->nodes;
    for (uint32_t i = depth, node = replay->run.node; frames && i--; node = nodes[node].parent)
        frames[i] = nodes[node].frame;
    bool is_done = frames && adopt_labels(replay, labels);
    for (uint32_t i = 0; is_done && i < depth; i++) {
        replay->run.node = path_tree_child(replay->tree, replay->run.node, frames[i]);
        is_done = replay->run.node != PATH_EMPTY;
    }
    return is_done;
}

static bool switch_stack(struct replay *replay, uint64_t stack_id)
{
    replay->run.stack_id = stack_id;
    ask_selection(replay);
    tell(replay, TIMER_SWITCH, PATH_EMPTY, 0, stack_id);
    return empty_stack(replay);
}

static enum decoder_status apply(struct replay *replay, const struct event *event)
{
    if (event->symbol >= EVENT_FIRST_FUNCTION)
        return enter(replay, event->symbol - EVENT_FIRST_FUNCTION, event->is_untimed);
    uint64_t value = event->values[0];
    switch (event->symbol) {
    case EVENT_EXIT:
        return leave(replay);
    case EVENT_ENTER_WIDE:
        return enter(replay, value, event->is_untimed);
    case EVENT_RESUME:
        return push(replay, value, TIMER_RESUME);
    case EVENT_SWITCH:
        return status_of(switch_stack(replay, value));
    case EVENT_SUSPEND:
        tell(replay, TIMER_SUSPEND, PATH_EMPTY, 0, 0);
        return status_of(empty_stack(replay));
    case EVENT_GAP:
        replay->run.totals.gap_events += is_selected(replay) ? value : 0;
        replay->run.totals.gaps += is_selected(replay);
        if (replay->is_taken)
            tell(replay, TIMER_GAP, replay->run.node, 0, 0);
        return DECODER_OK;
    case EVENT_FENCE:
        replay->run.fence_ticks = value;
        return DECODER_OK;
    case EVENT_SPARED:
        spare(replay, (uint64_t)format_to_signed(value));
        return DECODER_OK;
    case EVENT_RETIME:
        return retime(replay, value, event->values[1]);
    case EVENT_VALUE_COSTS:
        replay->values.costs = value_costs_read(event->arguments);
        return DECODER_OK;
    case EVENT_LABELS:
        return status_of(change_labels(replay, (uint32_t)value));
    default:
        return DECODER_OK;
    }
}

/* Replays one event of any kind inside a run. The fast loop leaves all rare events to this
 * function. */
static enum decoder_status replay_event(struct replay *replay)
{
    if (replay_is_at_values(replay))
        return replay_values(replay);
    struct event event;
    if (!take_event(replay, &event) || event.symbol == EVENT_RUN)
        return DECODER_MALFORMED;
    if (!replay->is_past)
        pass_time(replay, &event);
    if (event.symbol == EVENT_RUN_END) {
        replay->run.position = (uint32_t)event.values[0];
        replay->run.epoch = event.values[1];
        replay->run.broken = false;
    }
    replay->run.totals.events += replay->is_past && is_entry_or_exit(event.symbol);
    return replay->is_past ? DECODER_OK : apply(replay, &event);
}

/* Reads the fence and the labels that a run opens with, and returns the labels. Reading them before
 * the run's frames spares the tree a copy of the stack without labels. */
static uint32_t take_opening(struct replay *replay)
{
    uint32_t labels = 0;
    const struct event_block *block = replay->block;
    while (replay->next < block->count && block->times[replay->next] == 0) {
        uint32_t next = replay->next;
        struct cursor arguments = replay->arguments;
        struct event event;
        uint32_t symbol = block->symbols[replay->next];
        if ((symbol != EVENT_FENCE && symbol != EVENT_LABELS) || !take_event(replay, &event)) {
            replay->next = next;
            replay->arguments = arguments;
            break;
        }
        if (symbol == EVENT_FENCE)
            replay->run.fence_ticks = event.values[0];
        else
            labels = (uint32_t)event.values[0];
    }
    return labels;
}

static enum decoder_status begin_run(struct replay *replay)
{
    struct cursor *arguments = &replay->arguments;
    replay_take_ticks(&replay->arguments, replay->block->times[replay->next++]);
    uint64_t count = cursor_varint(arguments);
    uint64_t thread = cursor_varint(arguments);
    replay->run = (struct replay_run){.thread = (uint32_t)thread, .broken = true};
    memset(&replay->values, 0, sizeof replay->values);
    replay->run.end_ticks = cursor_varint(arguments);
    replay->run.stack_id = cursor_varint(arguments);
    if (arguments->failed || count < 3 || count - 3 > LIMIT_STACK_FRAMES ||
        count - 3 > arguments->left || thread == 0 || thread > UINT32_MAX)
        return DECODER_MALFORMED;
    struct cursor frames = *arguments;
    for (uint64_t i = 3; i < count; i++)
        cursor_varint(arguments);
    if (arguments->failed)
        return DECODER_MALFORMED;
    uint32_t labels = take_opening(replay);
    uint64_t to_ticks = replay->selection.to_ticks;
    replay->is_past = replay->run.end_ticks >= to_ticks && to_ticks != UINT64_MAX;
    if (replay->is_past)
        return DECODER_OK;

    if (replay->timer && replay->timer->values)
        replay->timer->values->history.is_current = false;
    tell(replay, TIMER_RUN, PATH_EMPTY, replay->run.thread, replay->run.stack_id);
    if (replay->slicer && !replay->slicer->cut(replay->slicer, &replay->run, true))
        return DECODER_NO_MEMORY;
    enum decoder_status status = status_of(adopt_labels(replay, labels));
    for (uint64_t i = 3; i < count && status == DECODER_OK; i++)
        status = push(replay, cursor_varint(&frames), TIMER_RESUME);
    return status;
}

static enum decoder_status finish_run(struct replay *replay)
{
    enum decoder_status status = DECODER_OK;
    bool is_reported = !replay->is_past;
    while (status == DECODER_OK && replay->run.broken && !replay->is_out_of_memory) {
        if (replay->slicer && is_reported)
            note_visit(replay);
        replay_common(replay);
        status = replay->next < replay->block->count ? replay_event(replay) : DECODER_MALFORMED;
    }
    if (is_reported)
        tell(replay, TIMER_RUN_END, PATH_EMPTY,
             replay->run.end_ticks < replay->selection.from_ticks, 0);
    return replay->is_out_of_memory ? DECODER_NO_MEMORY : status;
}

enum decoder_status replay_block(const struct replay_setup *setup, const struct event_block *block)
{
    if (setup->timer && !(call_timer_prepare(setup->timer) && leaf_durations_prepare(setup->timer)))
        return DECODER_NO_MEMORY;
    struct own_calls own; /* its arrays are too large to clear for each block */
    own.count = own.stall_ticks = own.told_stall_ticks = own.stall_end_ticks = 0;
    size_t steps_bytes =
        setup->timer && setup->timer->skipping_rate ? COUNT_OF(own.starts) * sizeof *own.steps : 0;
    own.steps = steps_bytes ? memory_resize(NULL, 0, steps_bytes) : NULL;
    if (steps_bytes && !own.steps)
        return DECODER_NO_MEMORY;
    struct replay replay = {
        .tree = setup->tree,
        .block = block,
        .arguments = cursor_over(block->arguments),
        .selection = setup->selection ? *setup->selection
                                      : (struct replay_selection){.to_ticks = UINT64_MAX},
        .slicer = setup->slicer,
        .timer = setup->timer,
        .own = &own,
    };
    if (setup->slicer)
        setup->slicer->costs = block->costs;
    enum decoder_status status = DECODER_OK;
    while (status == DECODER_OK && replay.next < block->count) {
        /* A kind that this version does not know may stand between runs. */
        struct event event;
        uint32_t symbol = block->symbols[replay.next];
        if (symbol != EVENT_RUN) {
            bool is_reserved = symbol >= EVENT_FIRST_RESERVED && symbol < EVENT_FIRST_FUNCTION;
            status = is_reserved && take_event(&replay, &event) ? DECODER_OK : DECODER_MALFORMED;
            continue;
        }
        status = begin_run(&replay);
        if (status != DECODER_OK)
            break;
        bool is_reported = !replay.is_past;
        status = finish_run(&replay);
        if (is_reported && setup->on_run && !setup->on_run(setup->context, &replay.run))
            status = DECODER_NO_MEMORY;
    }
    buffer_deinit(&replay.frames);
    if (own.steps)
        memory_resize(own.steps, steps_bytes, 0);
    return replay.is_out_of_memory ? DECODER_NO_MEMORY : status;
}

void replay_totals_add(struct replay_totals *sum, const struct replay_totals *more)
{
    sum->events += more->events;
    sum->calls += more->calls;
    sum->untimed_calls += more->untimed_calls;
    sum->outermost_timed_calls += more->outermost_timed_calls;
    sum->outermost_untimed_calls += more->outermost_untimed_calls;
    sum->spared_shares += more->spared_shares;
    sum->outermost_spared_shares += more->outermost_spared_shares;
    sum->value_units += more->value_units;
    sum->outermost_value_units += more->outermost_value_units;
    sum->ticks += more->ticks;
    sum->stall_ticks += more->stall_ticks;
    sum->wait_ticks += more->wait_ticks;
    wait_parts_add(&sum->wait_parts, more->wait_parts);
    sum->gap_events += more->gap_events;
    sum->gaps += more->gaps;
}
