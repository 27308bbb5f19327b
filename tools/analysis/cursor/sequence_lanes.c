#include "tools/analysis/cursor/sequence_lanes.h"

#include <stdlib.h>

#include "core/base/arithmetic.h"

#define NO_LINE UINT64_MAX

struct frame {
    uint64_t line; /* its number in the lane, or NO_LINE */
    uint64_t callees_ns, callees_waiting_ns, callees_stall_ns;
    uint32_t depth; /* that its callees have */
    bool is_focused, is_removed, is_unwound;
};

/* The values of most calls fit in so many bytes. Such blocks are used again. */
enum { SMALL_VALUES_BYTES = 88 };

struct spare_values {
    struct spare_values *next;
};

static struct frame *frames_of(const struct lane *lane, size_t *count)
{
    *count = lane->frames.bytes / sizeof(struct frame);
    return (struct frame *)(void *)lane->frames.data;
}

void sequence_lanes_give_back(struct sequence_lanes *lanes, struct call_values *values)
{
    if (!values || call_values_bytes(values) > SMALL_VALUES_BYTES) {
        free(values);
        return;
    }
    struct spare_values *spare = (struct spare_values *)values;
    spare->next = lanes->spare_values;
    lanes->spare_values = spare;
}

static struct call_values *keep_values(struct sequence_lanes *lanes,
                                       const struct call_values *values)
{
    size_t bytes = call_values_bytes(values);
    void *room = bytes <= SMALL_VALUES_BYTES ? lanes->spare_values : NULL;
    if (room)
        lanes->spare_values = lanes->spare_values->next;
    else
        room = malloc(bytes < SMALL_VALUES_BYTES ? SMALL_VALUES_BYTES : bytes);
    lanes->lacks_memory |= !room;
    return room ? memcpy(room, values, bytes) : NULL;
}

static void cut_lines(struct sequence_lanes *lanes, struct lane *lane, uint64_t end)
{
    for (uint64_t i = end; i < lane_end(lane); i++)
        sequence_lanes_give_back(lanes, lane_line(lane, i)->values);
    lane->lines.bytes = (end - lane->first) * sizeof(struct sequence_line);
}

static void *push(struct sequence_lanes *lanes, struct buffer *array, size_t bytes)
{
    if (array->capacity - array->bytes < bytes && !buffer_reserve(array, bytes)) {
        lanes->lacks_memory = true;
        return NULL;
    }
    array->bytes += bytes;
    return array->data + array->bytes - bytes;
}

static struct sequence_line *add_line(struct sequence_lanes *lanes, enum line_kind kind,
                                      uint64_t start_ns, uint32_t depth)
{
    struct sequence_line *line = push(lanes, &lanes->latest->lines, sizeof *line);
    if (line)
        *line = (struct sequence_line){
            .start_ns = start_ns, .calls = 1, .depth = depth, .kind = (uint8_t)kind};
    return line;
}

void sequence_lanes_describe(struct sequence_lanes *lanes, struct sequence_line *line,
                             const struct profile_span *call)
{
    line->function = call->function;
    line->has_start = call->has_start;
    line->has_end = call->has_end;
    line->untimed_calls = call->is_untimed;
    line->inclusive_ns = line->longest_ns = call->is_untimed ? 0 : call->inclusive_ns;
    if (!call->values)
        return;
    sequence_lanes_give_back(lanes, line->values);
    line->values = keep_values(lanes, call->values);
}

static void drop_line(struct sequence_lanes *lanes, struct lane *lane, uint64_t number)
{
    if (number == NO_LINE || number < lane->next)
        return;
    lane_line(lane, number)->is_dropped = true;
    if (number + 1 == lane_end(lane))
        cut_lines(lanes, lane, number);
}

static void enter(struct sequence_lanes *lanes, const struct profile_span *step)
{
    const struct load_state *state = lanes->state;
    struct lane *lane = lanes->latest;
    size_t count;
    struct frame *frames = frames_of(lane, &count);
    /* The cursor forgets, without a step, the frames of a thread that stops before the window. */
    for (; count > step->depth; lane->frames.bytes -= sizeof *frames)
        drop_line(lanes, lane, frames[--count].line);
    struct frame frame = {.line = NO_LINE,
                          .depth = count ? frames[count - 1].depth : 0,
                          .is_focused = !state->is_focused || state->is_focused[step->function] ||
                                        (count && frames[count - 1].is_focused),
                          .is_removed = state->is_removed[step->function]};
    uint32_t levels = lanes->options.levels;
    if (frame.is_focused && !frame.is_removed) {
        bool is_shown = !step->is_unselected && (!levels || frame.depth < levels);
        struct sequence_line *line =
            is_shown ? add_line(lanes, LINE_CALL, step->start_ns, frame.depth) : NULL;
        if (line) {
            sequence_lanes_describe(lanes, line, step);
            line->is_open = true;
            frame.line = lane_end(lane) - 1;
        }
        frame.depth++;
    }
    struct frame *top = push(lanes, &lane->frames, sizeof frame);
    if (top)
        *top = frame;
}

static bool are_alike(const struct sequence_line *a, const struct sequence_line *b)
{
    return a->function == b->function && a->depth == b->depth && a->kind == b->kind &&
           !a->is_open && a->has_start == b->has_start && a->has_end == b->has_end &&
           a->is_unwound == b->is_unwound && a->is_dropped == b->is_dropped &&
           call_values_equal(a->values, b->values);
}

/* Adds the lines from `start` on, a call and its callees, to those before if they are alike. */
static void fold(struct sequence_lanes *lanes, struct lane *lane, uint64_t start)
{
    uint64_t count = lane_end(lane) - start;
    if (start - lane->next < count)
        return;
    struct sequence_line *earlier = lane_line(lane, start - count), *later = earlier + count;
    for (uint64_t i = 0; i < count; i++)
        if (!are_alike(&earlier[i], &later[i]))
            return;
    for (uint64_t i = 0; i < count; i++) {
        earlier[i].calls += later[i].calls;
        earlier[i].untimed_calls += later[i].untimed_calls;
        earlier[i].inclusive_ns += later[i].inclusive_ns;
        earlier[i].exclusive_ns += later[i].exclusive_ns;
        earlier[i].waiting_ns += later[i].waiting_ns;
        earlier[i].stall_ns += later[i].stall_ns;
        if (earlier[i].longest_ns < later[i].longest_ns)
            earlier[i].longest_ns = later[i].longest_ns;
    }
    cut_lines(lanes, lane, start);
}

/* The time of a call that is untimed or removed stays with its caller. */
static void pass_time_up(struct frame *caller, const struct frame *frame,
                         const struct profile_span *call)
{
    bool has_time = !call->is_untimed && !frame->is_removed;
    caller->callees_ns += has_time ? call->inclusive_ns : frame->callees_ns;
    caller->callees_waiting_ns += has_time ? call->waiting_ns : frame->callees_waiting_ns;
    caller->callees_stall_ns += has_time ? call->stall_ns : frame->callees_stall_ns;
}

static void leave(struct sequence_lanes *lanes, const struct profile_span *call)
{
    struct lane *lane = lanes->latest;
    size_t count;
    struct frame *frames = frames_of(lane, &count);
    if (!count)
        return;
    struct frame *frame = &frames[count - 1];
    frame->callees_ns += call->skipped_ns;
    lane->frames.bytes -= sizeof *frame;
    if (count > 1)
        pass_time_up(&frames[count - 2], frame, call);
    bool was_yielded = frame->line < lane->next;
    if (frame->line == NO_LINE || (was_yielded && !lanes->options.for_people))
        return;
    struct sequence_line *line = was_yielded
                                     ? add_line(lanes, LINE_CLOSING, call->end_ns, frame->depth - 1)
                                     : lane_line(lane, frame->line);
    if (!line)
        return;
    sequence_lanes_describe(lanes, line, call);
    line->is_open = false;
    line->is_unwound = frame->is_unwound;
    line->has_exclusive = !call->is_untimed;
    if (line->has_exclusive) {
        line->exclusive_ns = less(call->inclusive_ns, frame->callees_ns);
        line->waiting_ns = less(call->waiting_ns, frame->callees_waiting_ns);
        line->stall_ns = less(call->stall_ns, frame->callees_stall_ns);
    }
    uint64_t ns = call->is_untimed ? frame->callees_ns : call->inclusive_ns;
    if (call->is_unselected || ns < lanes->options.min_ns ||
        (!call->has_start && !call->inclusive_ns))
        drop_line(lanes, lane, frame->line);
    else if (lanes->options.for_people && !was_yielded)
        fold(lanes, lane, frame->line);
}

static void note(struct sequence_lanes *lanes, const struct profile_span *step)
{
    const struct sequence_options *options = &lanes->options;
    size_t count;
    struct frame *frames = frames_of(lanes->latest, &count);
    for (size_t i = 0; i < step->depth && i < count; i++)
        frames[count - 1 - i].is_unwound = true;
    bool is_catch = step->kind == SPAN_UNWINDING && !step->depth && count;
    if (is_catch)
        frames[count - 1].is_unwound = false;
    bool has_place = is_catch && frames[count - 1].line != NO_LINE && !options->min_ns &&
                     (!options->levels || frames[count - 1].depth < options->levels);
    if (options->for_people && (has_place || step->kind == SPAN_GAP))
        add_line(lanes, is_catch ? LINE_EXCEPTION : LINE_GAP, step->start_ns,
                 is_catch ? frames[count - 1].depth : 0);
}

void sequence_lanes_take_step(struct sequence_lanes *lanes, const struct profile_span *step)
{
    struct lane *lane = lanes->latest;
    if (!lane || lane->place.thread != step->thread || lane->place.stack != step->stack) {
        const uint64_t key[] = {step->thread, step->stack};
        lane = lanes->latest = keyed_table_put(&lanes->all, (struct span){key, sizeof key});
        lanes->lacks_memory |= !lane;
        if (!lane)
            return;
        lane->place = (struct sequence_place){step->thread, step->stack};
    }
    if (step->kind == SPAN_ENTRY)
        enter(lanes, step);
    else if (step->kind == SPAN_CALL)
        leave(lanes, step);
    else if (step->kind == SPAN_UNWINDING || step->kind == SPAN_GAP)
        note(lanes, step);
}

void lane_forget_yielded_lines(struct lane *lane)
{
    size_t bytes = (lane->next - lane->first) * sizeof(struct sequence_line);
    if (bytes && bytes >= lane->lines.bytes / 2) {
        lane->lines.bytes -= bytes;
        memmove(lane->lines.data, lane->lines.data + bytes, lane->lines.bytes);
        lane->first = lane->next;
    }
    if (!lane->lines.bytes && !lane->frames.bytes) {
        buffer_deinit(&lane->lines);
        buffer_deinit(&lane->frames);
    }
}

void sequence_lanes_deinit(struct sequence_lanes *lanes)
{
    for (size_t i = 0; i < lanes->all.count; i++) {
        struct lane *lane = keyed_table_item(&lanes->all, i);
        cut_lines(lanes, lane, lane->next);
        buffer_deinit(&lane->lines);
        buffer_deinit(&lane->frames);
    }
    keyed_table_deinit(&lanes->all);
    for (struct spare_values *spare; (spare = lanes->spare_values); free(spare))
        lanes->spare_values = spare->next;
}
