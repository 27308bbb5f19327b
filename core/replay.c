#include "core/replay.h"

#include "core/cursor.h"

struct replay {
    struct path_tree *tree;
    const struct event_block *block;
    uint32_t next; /* event */
    struct cursor arguments;
    struct replay_run run;
};

static void pass_time(struct replay *replay, uint32_t symbol, uint64_t ticks)
{
    struct replay_run *run = &replay->run;
    struct path_node *node = &replay->tree->nodes[run->node];
    run->end_ticks += ticks;
    if (!node->has_timed_frame)
        return;
    node->ticks += ticks;
    run->totals.ticks += ticks;
    if (symbol == EVENT_PAUSE) {
        replay->tree->delays[run->node].pause_ticks += ticks;
        run->totals.pause_ticks += ticks;
    } else if (symbol == EVENT_WAIT) {
        replay->tree->delays[run->node].wait_ticks += ticks;
        run->totals.wait_ticks += ticks;
    }
}

static enum decoder_status push(struct replay *replay, uint64_t frame)
{
    if (frame / 2 == 0 || frame / 2 > LIMIT_ID ||
        replay->tree->nodes[replay->run.node].depth >= LIMIT_STACK_FRAMES)
        return DECODER_MALFORMED;
    uint32_t child = path_tree_child(replay->tree, replay->run.node, (uint32_t)frame);
    if (child == PATH_EMPTY)
        return DECODER_NO_MEMORY;
    replay->run.node = child;
    return DECODER_OK;
}

static enum decoder_status enter(struct replay *replay, uint64_t function, bool untimed)
{
    enum decoder_status status =
        function <= LIMIT_ID ? push(replay, function * 2 + untimed) : DECODER_MALFORMED;
    if (status != DECODER_OK)
        return status;
    struct path_node *node = &replay->tree->nodes[replay->run.node];
    struct replay_totals *totals = &replay->run.totals;
    node->calls++;
    totals->events++;
    totals->calls++;
    totals->untimed_calls += untimed;
    totals->outermost_timed_calls += !node->has_timed_caller && !untimed;
    totals->outermost_untimed_calls += !node->has_timed_caller && untimed;
    return DECODER_OK;
}

static enum decoder_status leave(struct replay *replay)
{
    if (replay->run.node == PATH_EMPTY)
        return DECODER_MALFORMED;
    replay->run.node = replay->tree->nodes[replay->run.node].parent;
    replay->run.totals.events++;
    return DECODER_OK;
}

static uint64_t take_ticks(struct replay *replay, uint8_t time)
{
    if (time == TIME_IN_ARGUMENTS)
        return cursor_varint(&replay->arguments);
    return time == TIME_UNTIMED ? 0 : time;
}

/* Takes all of an event's arguments, and keeps the first two. False if it has too few. */
static bool take_arguments(struct replay *replay, uint32_t symbol, uint64_t values[2])
{
    static const uint8_t needed[EVENT_FIRST_FUNCTION] = {
        [EVENT_ENTER_WIDE] = 1, [EVENT_RUN_END] = 2, [EVENT_SWITCH] = 1,
        [EVENT_RESUME] = 1,     [EVENT_GAP] = 1,
    };
    uint64_t count = cursor_varint(&replay->arguments);
    for (uint64_t i = 0; i < count && !replay->arguments.failed; i++) {
        uint64_t value = cursor_varint(&replay->arguments);
        if (i < 2)
            values[i] = value;
    }
    return count >= needed[symbol];
}

/* The general case: any one event inside a run. */
static enum decoder_status replay_event(struct replay *replay)
{
    uint32_t symbol = replay->block->symbols[replay->next];
    uint8_t time = replay->block->times[replay->next++];
    uint64_t ticks = take_ticks(replay, time);
    uint64_t values[2] = {0, 0};
    bool has_arguments = symbol != EVENT_EXIT && symbol < EVENT_FIRST_FUNCTION;
    if ((has_arguments && !take_arguments(replay, symbol, values)) || replay->arguments.failed)
        return DECODER_MALFORMED;
    pass_time(replay, symbol, ticks);
    if (symbol >= EVENT_FIRST_FUNCTION)
        return enter(replay, symbol - EVENT_FIRST_FUNCTION, time == TIME_UNTIMED);

    switch (symbol) {
    case EVENT_EXIT:
        return leave(replay);
    case EVENT_ENTER_WIDE:
        return enter(replay, values[0], time == TIME_UNTIMED);
    case EVENT_RESUME:
        return push(replay, values[0]);
    case EVENT_RUN:
        return DECODER_MALFORMED;
    case EVENT_RUN_END:
        replay->run.position = (uint32_t)values[0];
        replay->run.epoch = values[1];
        replay->run.broken = false;
        return DECODER_OK;
    case EVENT_SWITCH:
        replay->run.stack_id = values[0];
        replay->run.node = PATH_EMPTY;
        return DECODER_OK;
    case EVENT_GAP:
        replay->run.totals.gap_events += values[0];
        return DECODER_OK;
    default:
        return DECODER_OK;
    }
}

/* Nearly every event: an entry on a known path or an exit, soon after the previous event and inside
 * a timed frame. It stops before one that needs replay_event. */
static void replay_common(struct replay *replay)
{
    const struct path_tree tree = *replay->tree;
    const uint16_t *symbols = replay->block->symbols;
    const uint8_t *times = replay->block->times;
    size_t count = replay->block->count;
    uint32_t current = replay->run.node;
    if (!tree.nodes[current].has_timed_frame)
        return;

    uint64_t calls = 0;
    uint64_t untimed_calls = 0;
    uint64_t elapsed = 0;
    size_t i = replay->next;
    for (; i < count; i++) {
        uint32_t symbol = symbols[i];
        uint32_t time = times[i];
        if (time == TIME_IN_ARGUMENTS)
            break;
        uint32_t untimed = time == TIME_UNTIMED;
        uint32_t ticks = time & (untimed - 1);
        struct path_node *node = &tree.nodes[current];
        if (symbol == EVENT_EXIT) {
            if (!node->has_timed_caller)
                break;
            current = node->parent;
        } else {
            /* Other symbols wrap around to frames that no node has. */
            uint32_t frame = (symbol - EVENT_FIRST_FUNCTION) * 2 + untimed;
            uint32_t child = *path_tree_slot(&tree, current, frame);
            if (child == PATH_EMPTY)
                break;
            current = child;
            tree.nodes[child].calls++;
            calls++;
            untimed_calls += untimed;
        }
        node->ticks += ticks;
        elapsed += ticks;
    }

    struct replay_run *run = &replay->run;
    run->node = current;
    run->end_ticks += elapsed;
    run->totals.ticks += elapsed;
    run->totals.events += i - replay->next;
    run->totals.calls += calls;
    run->totals.untimed_calls += untimed_calls;
    replay->next = (uint32_t)i;
}

static enum decoder_status begin_run(struct replay *replay)
{
    struct cursor *arguments = &replay->arguments;
    take_ticks(replay, replay->block->times[replay->next++]);
    uint64_t count = cursor_varint(arguments);
    uint64_t thread = cursor_varint(arguments);
    replay->run = (struct replay_run){.thread = (uint32_t)thread, .broken = true};
    replay->run.end_ticks = cursor_varint(arguments);
    replay->run.stack_id = cursor_varint(arguments);
    if (arguments->failed || count < 3 || count - 3 > LIMIT_STACK_FRAMES ||
        count - 3 > arguments->left || thread == 0 || thread > UINT32_MAX)
        return DECODER_MALFORMED;
    enum decoder_status status = DECODER_OK;
    for (uint64_t i = 3; i < count && status == DECODER_OK; i++)
        status = push(replay, cursor_varint(arguments));
    return status;
}

static enum decoder_status finish_run(struct replay *replay)
{
    enum decoder_status status = DECODER_OK;
    while (status == DECODER_OK && replay->run.broken) {
        replay_common(replay);
        status = replay->next < replay->block->count ? replay_event(replay) : DECODER_MALFORMED;
    }
    return status;
}

/* A kind that this version does not know may stand between runs. */
static enum decoder_status skip_event(struct replay *replay)
{
    uint32_t symbol = replay->block->symbols[replay->next];
    uint64_t values[2];
    take_ticks(replay, replay->block->times[replay->next++]);
    bool skipped = symbol > EVENT_GAP && symbol < EVENT_FIRST_FUNCTION &&
                   take_arguments(replay, symbol, values) && !replay->arguments.failed;
    return skipped ? DECODER_OK : DECODER_MALFORMED;
}

enum decoder_status replay_block(struct path_tree *tree, const struct event_block *block,
                                 replay_listener *on_run, void *context)
{
    struct replay replay = {
        .tree = tree, .block = block, .arguments = cursor_over(block->arguments)};
    enum decoder_status status = DECODER_OK;
    while (status == DECODER_OK && replay.next < block->count) {
        if (block->symbols[replay.next] != EVENT_RUN) {
            status = skip_event(&replay);
            continue;
        }
        status = begin_run(&replay);
        if (status != DECODER_OK)
            break;
        status = finish_run(&replay);
        if (!on_run(context, &replay.run))
            status = DECODER_NO_MEMORY;
    }
    return status;
}

void replay_totals_add(struct replay_totals *sum, const struct replay_totals *more)
{
    sum->events += more->events;
    sum->calls += more->calls;
    sum->untimed_calls += more->untimed_calls;
    sum->outermost_timed_calls += more->outermost_timed_calls;
    sum->outermost_untimed_calls += more->outermost_untimed_calls;
    sum->ticks += more->ticks;
    sum->pause_ticks += more->pause_ticks;
    sum->wait_ticks += more->wait_ticks;
    sum->gap_events += more->gap_events;
}
