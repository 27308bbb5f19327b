#include "tools/analysis/cursor/call_sequence.h"

#include <stdlib.h>

#include "core/base/arithmetic.h"
#include "tools/analysis/cursor/sequence_lanes.h"
#include "tools/analysis/model/failure.h"

/* Reading and yielding alternate in rounds. A thread's events may reach the file later than those
 * of other threads, by the writer's period and more. So a round yields only the lines that are
 * older than the previous round's newest, and older than LAG_NS. A table of one thread
 * also ends a round after SHORT_ROUND_LINES, so that the lines stay in the cache. */
enum { SHORT_ROUND_LINES = 1 << 13 };
enum { ROUND_CALLS = 1 << 19, LAG_NS = 120000000, LONG_CALL_NS = 10000000 };

struct call_sequence {
    struct profile *profile;
    struct event_cursor *cursor;
    struct sequence_lanes lanes;
    struct keyed_table long_calls;   /* struct sequence_line, by LONG_CALL_KEY */
    struct buffer due;               /* a heap of the lanes that have a line to yield */
    const struct profile_span *held; /* the first step of the next trace */
    uint32_t process;
    uint64_t newest_ns, limit_ns;
    struct sequence_line line; /* the one that the caller has */
    struct sequence_place place;
    bool may_show_progress; /* which has to make way for the next line */
    bool has_ended, has_failed;
    struct profile_error error;
};

#define LONG_CALL_KEY(place, function, start_ns)                                                   \
    ((struct span){(const uint64_t[]){(place).thread, (place).stack, function, start_ns},          \
                   4 * sizeof(uint64_t)})

/* Whether the line of a call that is still open can be yielded, which may complete it. If not, it
 * holds back the later lines of all lanes. */
static bool settle_open_line(struct call_sequence *sequence, const struct lane *lane,
                             struct sequence_line *line)
{
    if (sequence->lanes.options.for_people)
        return less(sequence->newest_ns, line->start_ns) >= sequence->lanes.options.min_ns &&
               !sequence->profile->load_state->takes_call;
    struct sequence_line *whole = keyed_table_find(
        &sequence->long_calls, LONG_CALL_KEY(lane->place, line->function, line->start_ns));
    if (!whole)
        return line->untimed_calls && !sequence->lanes.options.min_ns;
    line->inclusive_ns = whole->inclusive_ns;
    line->has_end = whole->has_end;
    line->is_dropped = whole->inclusive_ns < sequence->lanes.options.min_ns;
    if (whole->values) {
        sequence_lanes_give_back(&sequence->lanes, line->values);
        line->values = whole->values;
        whole->values = NULL;
    }
    return true;
}

static bool is_due(struct call_sequence *sequence, struct lane *lane)
{
    if (lane->next == lane_end(lane))
        return false;
    struct sequence_line *line = lane_line(lane, lane->next);
    return line->start_ns < sequence->limit_ns &&
           (!line->is_open || line->is_dropped || sequence->limit_ns == UINT64_MAX ||
            settle_open_line(sequence, lane, line));
}

static bool is_before(const struct lane *a, const struct lane *b)
{
    uint64_t a_ns = lane_line(a, a->next)->start_ns, b_ns = lane_line(b, b->next)->start_ns;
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
    for (size_t i = 0; i < sequence->lanes.all.count; i++) {
        struct lane *lane = keyed_table_item(&sequence->lanes.all, i);
        if (lane->next < lane_end(lane))
            buffer_put(&sequence->due, (const void *)&lane, sizeof(void *));
    }
    sequence->lanes.lacks_memory |= sequence->due.failed;
    size_t count = sequence->due.bytes / sizeof(void *);
    for (size_t i = count / 2; i-- > 0;)
        sift_down((struct lane **)(void *)sequence->due.data, count, i);
}

static void read_round(struct call_sequence *sequence)
{
    enum { MOST_LINES = 4 * ROUND_CALLS };
    uint64_t lines = 0, earlier_ns = sequence->newest_ns;
    for (size_t i = 0; i < sequence->lanes.all.count; i++) {
        struct lane *lane = keyed_table_item(&sequence->lanes.all, i);
        lane_forget_yielded_lines(lane);
        lines += lane_end(lane) - lane->next;
    }
    sequence->limit_ns = UINT64_MAX;
    for (uint32_t calls = 0; !sequence->lanes.lacks_memory;) {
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
        sequence_lanes_take_step(&sequence->lanes, step);
        if (step->kind != SPAN_ENTRY || !step->has_start)
            continue;
        if (sequence->newest_ns < step->start_ns)
            sequence->newest_ns = step->start_ns;
        bool is_alone = sequence->profile->processes[process].thread_count == 1;
        const struct lane *lane = sequence->lanes.latest;
        if (++calls < ROUND_CALLS && !(is_alone && sequence->lanes.options.for_people && lane &&
                                       lane_end(lane) - lane->next >= lines + SHORT_ROUND_LINES))
            continue;
        uint64_t lag_ns = less(sequence->newest_ns, is_alone || lines > MOST_LINES ? 0 : LAG_NS);
        sequence->limit_ns = earlier_ns < lag_ns ? earlier_ns : lag_ns;
        break;
    }
    list_due_lanes(sequence);
}

const struct sequence_line *call_sequence_next(struct call_sequence *sequence)
{
    while (sequence && !sequence->lanes.lacks_memory && !sequence->has_failed) {
        struct lane **heap = (struct lane **)(void *)sequence->due.data;
        if (!sequence->due.bytes || !is_due(sequence, heap[0])) {
            sequence->due.bytes = 0;
            if (sequence->has_ended)
                break;
            read_round(sequence);
            sequence->may_show_progress = sequence->lanes.options.is_printed;
            continue;
        }
        struct lane *lane = heap[0];
        sequence_lanes_give_back(&sequence->lanes, sequence->line.values);
        sequence->line = *lane_line(lane, lane->next++);
        sequence->place = lane->place;
        size_t count = sequence->due.bytes / sizeof(void *);
        if (lane->next == lane_end(lane))
            heap[0] = heap[--count];
        sequence->due.bytes = count * sizeof(void *);
        if (count > 1)
            sift_down(heap, count, 0);
        if (sequence->line.is_open && sequence->lanes.options.for_people)
            sequence->line.kind = LINE_OPENING;
        if (sequence->line.is_dropped)
            continue;
        if (sequence->may_show_progress)
            load_state_show_progress(sequence->profile->load_state, PROGRESS_PRINTING, NULL, 0);
        sequence->may_show_progress = false;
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
         !sequence->lanes.lacks_memory && (span = event_cursor_next(cursor));) {
        if (span->kind != SPAN_CALL)
            continue;
        struct sequence_line *line = keyed_table_put(
            &sequence->long_calls, LONG_CALL_KEY(*span, span->function, span->start_ns));
        sequence->lanes.lacks_memory = !line;
        if (line)
            sequence_lanes_describe(&sequence->lanes, line, span);
    }
    sequence->has_failed = !event_cursor_close(cursor, &sequence->error);
}

struct call_sequence *call_sequence_open(struct profile *profile, struct sequence_options options)
{
    struct call_sequence *sequence = calloc(1, sizeof *sequence);
    if (!sequence)
        return NULL;
    sequence->profile = profile;
    sequence->lanes =
        (struct sequence_lanes){profile->load_state, options, .all = KEYED_TABLE_OF(struct lane)};
    sequence->long_calls = KEYED_TABLE_OF(struct sequence_line);
    if (!options.for_people)
        find_long_calls(sequence);
    sequence->cursor = event_cursor_open_steps(profile, options.min_ns, options.levels);
    return sequence;
}

bool call_sequence_close(struct call_sequence *sequence, struct profile_error *error)
{
    if (!sequence)
        return profile_fail(error, PROFILE_NO_MEMORY, "out of memory");
    bool is_whole =
        event_cursor_close(sequence->cursor, error) && !sequence->has_failed &&
        (!sequence->lanes.lacks_memory || profile_fail(error, PROFILE_NO_MEMORY, "out of memory"));
    if (sequence->has_failed)
        *error = sequence->error;
    for (size_t i = 0; i < sequence->long_calls.count; i++)
        free(((struct sequence_line *)keyed_table_item(&sequence->long_calls, i))->values);
    sequence_lanes_deinit(&sequence->lanes);
    keyed_table_deinit(&sequence->long_calls);
    buffer_deinit(&sequence->due);
    free(sequence->line.values);
    free(sequence);
    return is_whole;
}
