#include "tools/analysis/cursor/call_sequence.h"

#include <stdlib.h>

#include "core/base/arithmetic.h"
#include "tools/analysis/base/keyed_table.h"
#include "tools/analysis/merge/load_state.h"
#include "tools/analysis/model/failure.h"

/* Reading and yielding alternate in rounds. A thread's events may reach the file later than those
 * of other threads, by the writer's period and more. So a round yields only the lines that are
 * older than the previous round's newest, and older than LAG_NS. A table of one thread
 * also ends a round after SHORT_ROUND_LINES, so that the lines stay in the cache. */
enum { SHORT_ROUND_LINES = 1 << 13 };
enum { ROUND_CALLS = 1 << 19, LAG_NS = 120000000, LONG_CALL_NS = 10000000 };

#define NO_LINE UINT64_MAX

struct frame {
    uint64_t line; /* its number in the lane, or NO_LINE */
    uint64_t callees_ns, callees_waiting_ns, callees_stall_ns;
    uint32_t depth; /* that its callees have */
    bool is_focused, is_removed, is_unwound;
};

/* The lines of one stack on one thread, in order. Lines are numbered from the lane's start. */
struct lane {
    struct sequence_place place;
    struct buffer frames, lines;
    uint64_t first, next; /* the numbers of the first line that is kept, and the first to yield */
};

/* The values of most calls fit in so many bytes. Such blocks are used again. */
enum { SMALL_VALUES_BYTES = 88 };

struct spare_values {
    struct spare_values *next;
};

struct call_sequence {
    struct profile *profile;
    struct sequence_options options;
    struct event_cursor *cursor;
    struct keyed_table lanes;
    struct lane *lane;               /* of the latest step, or NULL */
    struct keyed_table long_calls;   /* struct profile_span, by long_call_key */
    struct buffer due;               /* a heap of the lanes that have a line to yield */
    const struct profile_span *held; /* the first step of the next trace */
    uint32_t process;
    uint64_t newest_ns, limit_ns;
    struct spare_values *spare_values;
    struct sequence_line line; /* the one that the caller has */
    struct sequence_place place;
    bool has_ended, lacks_memory, has_failed;
    struct profile_error error;
};

static uint64_t end_of(const struct lane *lane)
{
    return lane->first + lane->lines.bytes / sizeof(struct sequence_line);
}

static struct sequence_line *line_at(const struct lane *lane, uint64_t number)
{
    return (struct sequence_line *)(void *)lane->lines.data + (number - lane->first);
}

static struct frame *frames_of(const struct lane *lane, size_t *count)
{
    *count = lane->frames.bytes / sizeof(struct frame);
    return (struct frame *)(void *)lane->frames.data;
}

static void give_back(struct call_sequence *sequence, struct call_values *values)
{
    if (!values || call_values_bytes(values) > SMALL_VALUES_BYTES) {
        free(values);
        return;
    }
    struct spare_values *spare = (struct spare_values *)values;
    spare->next = sequence->spare_values;
    sequence->spare_values = spare;
}

static struct call_values *keep_values(struct call_sequence *sequence,
                                       const struct call_values *values)
{
    size_t bytes = call_values_bytes(values);
    void *room = bytes <= SMALL_VALUES_BYTES ? sequence->spare_values : NULL;
    if (room)
        sequence->spare_values = sequence->spare_values->next;
    else
        room = malloc(bytes < SMALL_VALUES_BYTES ? SMALL_VALUES_BYTES : bytes);
    sequence->lacks_memory |= !room;
    return room ? memcpy(room, values, bytes) : NULL;
}

static void cut_lines(struct call_sequence *sequence, struct lane *lane, uint64_t end)
{
    for (uint64_t i = end; i < end_of(lane); i++)
        give_back(sequence, line_at(lane, i)->values);
    lane->lines.bytes = (end - lane->first) * sizeof(struct sequence_line);
}

static void *push(struct call_sequence *sequence, struct buffer *array, size_t bytes)
{
    if (array->capacity - array->bytes < bytes && !buffer_reserve(array, bytes)) {
        sequence->lacks_memory = true;
        return NULL;
    }
    array->bytes += bytes;
    return array->data + array->bytes - bytes;
}

static struct sequence_line *add_line(struct call_sequence *sequence, enum line_kind kind,
                                      uint64_t start_ns, uint32_t depth)
{
    struct sequence_line *line = push(sequence, &sequence->lane->lines, sizeof *line);
    if (line)
        *line = (struct sequence_line){
            .start_ns = start_ns, .calls = 1, .depth = depth, .kind = (uint8_t)kind};
    return line;
}

static void describe(struct call_sequence *sequence, struct sequence_line *line,
                     const struct profile_span *call)
{
    line->function = call->function;
    line->has_start = call->has_start;
    line->has_end = call->has_end;
    line->untimed_calls = call->is_untimed;
    line->inclusive_ns = line->longest_ns = call->is_untimed ? 0 : call->inclusive_ns;
    if (!call->values)
        return;
    give_back(sequence, line->values);
    line->values = keep_values(sequence, call->values);
}

static void drop_line(struct call_sequence *sequence, struct lane *lane, uint64_t number)
{
    if (number == NO_LINE || number < lane->next)
        return;
    line_at(lane, number)->is_dropped = true;
    if (number + 1 == end_of(lane))
        cut_lines(sequence, lane, number);
}

static void enter(struct call_sequence *sequence, const struct profile_span *step)
{
    const struct load_state *state = sequence->profile->load_state;
    struct lane *lane = sequence->lane;
    size_t count;
    struct frame *frames = frames_of(lane, &count);
    /* The cursor forgets, without a step, the frames of a thread that stops before the window. */
    for (; count > step->depth; lane->frames.bytes -= sizeof *frames)
        drop_line(sequence, lane, frames[--count].line);
    struct frame frame = {.line = NO_LINE,
                          .depth = count ? frames[count - 1].depth : 0,
                          .is_focused = !state->is_focused || state->is_focused[step->function] ||
                                        (count && frames[count - 1].is_focused),
                          .is_removed = state->is_removed[step->function]};
    uint32_t levels = sequence->options.levels;
    if (frame.is_focused && !frame.is_removed) {
        bool is_shown = !step->is_unselected && (!levels || frame.depth < levels);
        struct sequence_line *line =
            is_shown ? add_line(sequence, LINE_CALL, step->start_ns, frame.depth) : NULL;
        if (line) {
            describe(sequence, line, step);
            line->is_open = true;
            frame.line = end_of(lane) - 1;
        }
        frame.depth++;
    }
    struct frame *top = push(sequence, &lane->frames, sizeof frame);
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
static void fold(struct call_sequence *sequence, struct lane *lane, uint64_t start)
{
    uint64_t count = end_of(lane) - start;
    if (start - lane->next < count)
        return;
    struct sequence_line *earlier = line_at(lane, start - count), *later = earlier + count;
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
    cut_lines(sequence, lane, start);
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

static void leave(struct call_sequence *sequence, const struct profile_span *call)
{
    struct lane *lane = sequence->lane;
    size_t count;
    struct frame *frames = frames_of(lane, &count);
    if (!count)
        return;
    const struct frame *frame = &frames[count - 1];
    lane->frames.bytes -= sizeof *frame;
    if (count > 1)
        pass_time_up(&frames[count - 2], frame, call);
    bool was_yielded = frame->line < lane->next;
    if (frame->line == NO_LINE || (was_yielded && !sequence->options.for_people))
        return;
    struct sequence_line *line =
        was_yielded ? add_line(sequence, LINE_CLOSING, call->end_ns, frame->depth - 1)
                    : line_at(lane, frame->line);
    if (!line)
        return;
    describe(sequence, line, call);
    line->is_open = false;
    line->is_unwound = frame->is_unwound;
    line->has_exclusive = !call->is_untimed;
    if (line->has_exclusive) {
        line->exclusive_ns = less(call->inclusive_ns, frame->callees_ns);
        line->waiting_ns = less(call->waiting_ns, frame->callees_waiting_ns);
        line->stall_ns = less(call->stall_ns, frame->callees_stall_ns);
    }
    uint64_t ns = call->is_untimed ? frame->callees_ns : call->inclusive_ns;
    if (call->is_unselected || ns < sequence->options.min_ns ||
        (!call->has_start && !call->inclusive_ns))
        drop_line(sequence, lane, frame->line);
    else if (sequence->options.for_people && !was_yielded)
        fold(sequence, lane, frame->line);
}

static void note(struct call_sequence *sequence, const struct profile_span *step)
{
    const struct sequence_options *options = &sequence->options;
    size_t count;
    struct frame *frames = frames_of(sequence->lane, &count);
    for (size_t i = 0; i < step->depth && i < count; i++)
        frames[count - 1 - i].is_unwound = true;
    bool is_catch = step->kind == SPAN_UNWINDING && !step->depth && count;
    if (is_catch)
        frames[count - 1].is_unwound = false;
    bool has_place = is_catch && frames[count - 1].line != NO_LINE && !options->min_ns &&
                     (!options->levels || frames[count - 1].depth < options->levels);
    if (options->for_people && (has_place || step->kind == SPAN_GAP))
        add_line(sequence, is_catch ? LINE_EXCEPTION : LINE_GAP, step->start_ns,
                 is_catch ? frames[count - 1].depth : 0);
}

static void take_step(struct call_sequence *sequence, const struct profile_span *step)
{
    struct lane *lane = sequence->lane;
    if (!lane || lane->place.thread != step->thread || lane->place.stack != step->stack) {
        const uint64_t key[] = {step->thread, step->stack};
        lane = sequence->lane = keyed_table_put(&sequence->lanes, (struct span){key, sizeof key});
        sequence->lacks_memory |= !lane;
        if (!lane)
            return;
        lane->place = (struct sequence_place){step->thread, step->stack};
    }
    if (step->kind == SPAN_ENTRY)
        enter(sequence, step);
    else if (step->kind == SPAN_CALL)
        leave(sequence, step);
    else if (step->kind == SPAN_UNWINDING || step->kind == SPAN_GAP)
        note(sequence, step);
}

#define LONG_CALL_KEY(place, function, start_ns)                                                   \
    ((struct span){(const uint64_t[]){(place).thread, (place).stack, function, start_ns},          \
                   4 * sizeof(uint64_t)})

/* Whether the line of a call that is still open can be yielded, which may complete it. If not, it
 * holds back the later lines of all lanes. */
static bool settle_open_line(struct call_sequence *sequence, const struct lane *lane,
                             struct sequence_line *line)
{
    if (sequence->options.for_people)
        return less(sequence->newest_ns, line->start_ns) >= sequence->options.min_ns &&
               !sequence->profile->load_state->takes_call;
    struct sequence_line *whole = keyed_table_find(
        &sequence->long_calls, LONG_CALL_KEY(lane->place, line->function, line->start_ns));
    if (!whole)
        return line->untimed_calls && !sequence->options.min_ns;
    line->inclusive_ns = whole->inclusive_ns;
    line->has_end = whole->has_end;
    line->is_dropped = whole->inclusive_ns < sequence->options.min_ns;
    if (whole->values) {
        give_back(sequence, line->values);
        line->values = whole->values;
        whole->values = NULL;
    }
    return true;
}

static bool is_due(struct call_sequence *sequence, struct lane *lane)
{
    if (lane->next == end_of(lane))
        return false;
    struct sequence_line *line = line_at(lane, lane->next);
    return line->start_ns < sequence->limit_ns &&
           (!line->is_open || line->is_dropped || sequence->limit_ns == UINT64_MAX ||
            settle_open_line(sequence, lane, line));
}

static bool is_before(const struct lane *a, const struct lane *b)
{
    uint64_t a_ns = line_at(a, a->next)->start_ns, b_ns = line_at(b, b->next)->start_ns;
    return a_ns != b_ns ? a_ns < b_ns : a < b;
}

static void sift_down(struct lane **heap, size_t count, size_t place)
{
    struct lane *moving = heap[place];
    for (size_t child; (child = 2 * place + 1) < count; place = child) {
        child += child + 1 < count && is_before(heap[child + 1], heap[child]);
        if (!is_before(heap[child], moving))
            break;
        heap[place] = heap[child];
    }
    heap[place] = moving;
}

static void list_due_lanes(struct call_sequence *sequence)
{
    for (size_t i = 0; i < sequence->lanes.count; i++) {
        struct lane *lane = keyed_table_item(&sequence->lanes, i);
        if (lane->next < end_of(lane))
            buffer_put(&sequence->due, (const void *)&lane, sizeof(void *));
    }
    sequence->lacks_memory |= sequence->due.failed;
    size_t count = sequence->due.bytes / sizeof(void *);
    for (size_t i = count / 2; i-- > 0;)
        sift_down((struct lane **)(void *)sequence->due.data, count, i);
}

static void forget_yielded_lines(struct lane *lane)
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

static void read_round(struct call_sequence *sequence)
{
    enum { MOST_LINES = 4 * ROUND_CALLS };
    uint64_t lines = 0, earlier_ns = sequence->newest_ns;
    for (size_t i = 0; i < sequence->lanes.count; i++) {
        struct lane *lane = keyed_table_item(&sequence->lanes, i);
        forget_yielded_lines(lane);
        lines += end_of(lane) - lane->next;
    }
    sequence->limit_ns = UINT64_MAX;
    for (uint32_t calls = 0; !sequence->lacks_memory;) {
        const struct profile_span *step =
            sequence->held ? sequence->held : event_cursor_next(sequence->cursor);
        uint32_t process = step ? sequence->profile->threads[step->thread].process : 0;
        sequence->has_ended = !step;
        sequence->held = process != sequence->process ? step : NULL;
        sequence->process = process;
        if (!step || sequence->held) {
            sequence->newest_ns = 0;
            break;
        }
        take_step(sequence, step);
        if (step->kind != SPAN_ENTRY || !step->has_start)
            continue;
        if (sequence->newest_ns < step->start_ns)
            sequence->newest_ns = step->start_ns;
        bool is_alone = sequence->profile->processes[process].thread_count == 1;
        const struct lane *lane = sequence->lane;
        if (++calls < ROUND_CALLS && !(is_alone && sequence->options.for_people && lane &&
                                       end_of(lane) - lane->next >= lines + SHORT_ROUND_LINES))
            continue;
        uint64_t lag_ns = less(sequence->newest_ns, is_alone || lines > MOST_LINES ? 0 : LAG_NS);
        sequence->limit_ns = earlier_ns < lag_ns ? earlier_ns : lag_ns;
        break;
    }
    list_due_lanes(sequence);
}

const struct sequence_line *call_sequence_next(struct call_sequence *sequence)
{
    while (sequence && !sequence->lacks_memory && !sequence->has_failed) {
        struct lane **heap = (struct lane **)(void *)sequence->due.data;
        if (!sequence->due.bytes || !is_due(sequence, heap[0])) {
            sequence->due.bytes = 0;
            if (sequence->has_ended)
                break;
            read_round(sequence);
            continue;
        }
        struct lane *lane = heap[0];
        give_back(sequence, sequence->line.values);
        sequence->line = *line_at(lane, lane->next++);
        sequence->place = lane->place;
        size_t count = sequence->due.bytes / sizeof(void *);
        if (lane->next == end_of(lane))
            heap[0] = heap[--count];
        sequence->due.bytes = count * sizeof(void *);
        if (count > 1)
            sift_down(heap, count, 0);
        if (sequence->line.is_open && sequence->options.for_people)
            sequence->line.kind = LINE_OPENING;
        if (!sequence->line.is_dropped)
            return &sequence->line;
    }
    return NULL;
}

struct sequence_place call_sequence_place(const struct call_sequence *sequence)
{
    return sequence->place;
}

/* Finds the ends of the calls that may outlast the reading ahead. */
static void find_long_calls(struct call_sequence *sequence)
{
    struct profile *profile = sequence->profile;
    bool is_long = false;
    for (size_t i = 0; i < profile->process_count; i++)
        is_long |= profile->processes[i].events >= ROUND_CALLS;
    if (!is_long)
        return;
    struct event_cursor *cursor = event_cursor_open(profile, NULL, LONG_CALL_NS);
    for (const struct profile_span *span;
         !sequence->lacks_memory && (span = event_cursor_next(cursor));) {
        if (span->kind != SPAN_CALL)
            continue;
        struct sequence_line *line = keyed_table_put(
            &sequence->long_calls, LONG_CALL_KEY(*span, span->function, span->start_ns));
        sequence->lacks_memory = !line;
        if (line)
            describe(sequence, line, span);
    }
    sequence->has_failed = !event_cursor_close(cursor, &sequence->error);
}

struct call_sequence *call_sequence_open(struct profile *profile, struct sequence_options options)
{
    struct call_sequence *sequence = calloc(1, sizeof *sequence);
    if (!sequence)
        return NULL;
    sequence->profile = profile;
    sequence->options = options;
    sequence->lanes = KEYED_TABLE_OF(struct lane);
    sequence->long_calls = KEYED_TABLE_OF(struct sequence_line);
    if (!options.for_people)
        find_long_calls(sequence);
    sequence->cursor = event_cursor_open_steps(profile);
    return sequence;
}

bool call_sequence_close(struct call_sequence *sequence, struct profile_error *error)
{
    if (!sequence)
        return profile_fail(error, PROFILE_NO_MEMORY, "out of memory");
    bool is_whole =
        event_cursor_close(sequence->cursor, error) && !sequence->has_failed &&
        (!sequence->lacks_memory || profile_fail(error, PROFILE_NO_MEMORY, "out of memory"));
    if (sequence->has_failed)
        *error = sequence->error;
    for (size_t i = 0; i < sequence->lanes.count; i++) {
        struct lane *lane = keyed_table_item(&sequence->lanes, i);
        cut_lines(sequence, lane, lane->next);
        buffer_deinit(&lane->lines);
        buffer_deinit(&lane->frames);
    }
    for (size_t i = 0; i < sequence->long_calls.count; i++)
        free(((struct sequence_line *)keyed_table_item(&sequence->long_calls, i))->values);
    keyed_table_deinit(&sequence->lanes);
    keyed_table_deinit(&sequence->long_calls);
    buffer_deinit(&sequence->due);
    free(sequence->line.values);
    for (struct spare_values *spare; (spare = sequence->spare_values); free(spare))
        sequence->spare_values = spare->next;
    free(sequence);
    return is_whole;
}
