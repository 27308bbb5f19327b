/* Takes the spans of each trace in turn from its reader, and translates them from the trace's ticks
 * and ids to the profile's times and indexes. */
#include "tools/analysis/cursor/event_cursor.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/arithmetic.h"
#include "tools/analysis/cursor/held_calls.h"
#include "tools/analysis/model/failure.h"

struct event_cursor {
    struct span_query query;
    struct task_queue readers; /* of the next few traces */
    size_t next_trace;         /* the first that has had no reader */
    struct row_lookup rows;
    struct held_calls held;
    bool has_failed;
    struct profile_error error;

    /* The trace that is being read. */
    struct span_reader *reader;
    struct timing timing;
    uint64_t offset_ns; /* from the start of the profile to the start of the trace */
    struct buffer
        functions_by_id; /* for each id, 1 more than its index once it has been looked up */

    /* The thread and labels of the latest span, as the trace's ids and as the profile's indexes,
     * and its latest time. They seldom change from one span to the next. */
    uint32_t thread_id, labels_id, thread, labels;
    uint64_t known_ticks, known_ns;

    struct usage_event usage;
    struct profile_span span; /* the one that the caller has */
};

static void look_up_ids(struct event_cursor *cursor, uint32_t thread_id, uint32_t labels_id)
{
    const struct loaded_trace *trace = cursor->reader->trace;
    uint32_t labels = labels_id ? profile_index_of(&trace->labels_of_id, labels_id) : 0;
    cursor->thread_id = thread_id;
    cursor->labels_id = labels_id;
    cursor->thread = pass_thread_index(cursor->query.profile, trace, thread_id);
    cursor->labels = labels == PROFILE_NONE ? 0 : labels;
}

/* A call that has no callees starts when the latest step did. */
static uint64_t ns_at(struct event_cursor *cursor, uint64_t ticks)
{
    uint64_t first_ticks = cursor->reader->trace->file.catalog.first_clock.ticks;
    if (ticks != cursor->known_ticks) {
        cursor->known_ticks = ticks;
        cursor->known_ns = timing_ns(&cursor->timing, less(ticks, first_ticks));
    }
    return cursor->offset_ns + cursor->known_ns;
}

static uint32_t function_of(struct event_cursor *cursor, uint32_t id)
{
    struct buffer *table = &cursor->functions_by_id;
    uint32_t *known = id < table->bytes / sizeof *known ? (uint32_t *)(void *)table->data + id
                                                        : buffer_item(table, id, sizeof *known);
    if (known && !*known)
        *known = profile_index_of(&cursor->reader->trace->function_of_id, id) + 1;
    return known ? *known - 1 : PROFILE_NONE;
}

static bool describe_usage(struct event_cursor *cursor, const struct timed_span *timed,
                           struct profile_span *span)
{
    struct usage_event *usage = &cursor->usage;
    if (timed->kind != TIMED_VALUES || !usage_event_read(&timed->values, usage))
        return false;
    usage->duration = call_timer_ns(&cursor->reader->rate, usage->duration);
    usage->holder = usage->holder ? function_of(cursor, usage->holder) + 1 : 0;
    span->kind = SPAN_USAGE;
    span->usage = usage;
    span->process = cursor->reader->trace->process;
    span->is_unselected |=
        span->path == PROFILE_NONE && cursor->query.profile->load_state->is_focused;
    return true;
}

/* Returns false if the span is too short, or if the profile has no place for it. */
static bool describe(struct event_cursor *cursor, const struct timed_span *timed,
                     struct profile_span *span)
{
    const struct load_state *state = cursor->query.profile->load_state;
    bool has_path =
        !cursor->query.yields_steps && timed->kind != TIMED_LABELS && timed->kind != TIMED_GAP;
    uint32_t row = has_path ? row_lookup_find(&cursor->rows, cursor->reader->trace,
                                              &cursor->reader->pass.tally, timed->node)
                            : PATH_EMPTY;
    uint64_t start_ns = ns_at(cursor, timed->start_ticks);
    /* With every member named, the compiler does not clear the span first, which is slow. */
    *span = (struct profile_span){
        .kind = SPAN_GAP,
        .is_preempted = false,
        .values = NULL,
        .usage = NULL,
        .process = 0,
        .thread = cursor->thread,
        .labels = cursor->labels,
        .path = state->path_of_row[row],
        .stack = timed->stack_id,
        .function = timed->frame ? function_of(cursor, timed->frame / 2) : PROFILE_NONE,
        .start_ns = start_ns,
        .end_ns = ns_at(cursor, timed->end_ticks),
        .inclusive_ns = call_timer_ns(&cursor->reader->rate, timed->ticks),
        .running_ns = call_timer_ns(&cursor->reader->rate, timed_span_running_ticks(timed)),
        .waiting_ns = call_timer_ns(&cursor->reader->rate, timed->wait_ticks),
        .stall_ns = call_timer_ns(&cursor->reader->rate, timed->stall_ticks),
        .has_start = timed->has_start,
        .has_end = timed->has_end,
        .depth = timed->depth,
        .is_untimed = timed->frame & 1,
        .is_unselected = timed->is_unselected,
        .skipped_ns = timed->skipped_ns,
        .place = {timed->start_ticks, timed->end_ticks, row, timed->thread},
    };
    if (cursor->query.yields_usage)
        return describe_usage(cursor, timed, span);
    if (span->thread == PROFILE_NONE || span->inclusive_ns < cursor->query.min_ns)
        return false;
    switch (timed->kind) {
    case TIMED_ENTRY:
    case TIMED_CALL:
        span->kind = timed->kind == TIMED_CALL ? SPAN_CALL : SPAN_ENTRY;
        span->values = timed->values.count ? held_calls_values(&cursor->held, cursor->reader->trace,
                                                               cursor->thread, &timed->values)
                                           : NULL;
        span->is_unselected |= state->takes_call && !span->values;
        return span->function != PROFILE_NONE &&
               (cursor->query.yields_steps || (span->path != PROFILE_NONE && !span->is_unselected &&
                                               !state->is_removed[span->function]));
    case TIMED_WAIT:
        span->kind = SPAN_WAIT;
        span->is_preempted = timed->wait_kind == WAIT_PREEMPTED;
        return span->path != PROFILE_NONE;
    case TIMED_LABELS:
        span->kind = SPAN_LABELS;
        return span->labels != 0;
    case TIMED_VALUES:
        span->kind = SPAN_UNWINDING;
        span->depth = timed->values.count ? (uint32_t)timed->values.words[0] : 0;
        return timed->values.kind == VALUES_UNWINDING && !timed->is_unselected &&
               (span->depth || !state->takes_call);
    default:
        span->kind = SPAN_GAP;
        return true;
    }
}

static void fail_for_memory(struct event_cursor *cursor, const struct loaded_trace *trace)
{
    cursor->has_failed = !profile_fail_for_memory(&cursor->error, trace->file.name);
}

static void open_readers(struct event_cursor *cursor)
{
    size_t count;
    struct loaded_trace **traces = load_state_traces(cursor->query.profile->load_state, &count);
    while (cursor->next_trace < count && !task_queue_is_full(&cursor->readers) &&
           !cursor->has_failed) {
        struct loaded_trace *trace = traces[cursor->next_trace++];
        struct span_reader *reader = trace ? span_reader_create(&cursor->query, trace) : NULL;
        if (reader)
            task_queue_put(&cursor->readers, &reader->task);
        else if (trace)
            fail_for_memory(cursor, trace);
    }
}

/* Returns false after the last trace. */
static bool turn_to_next_trace(struct event_cursor *cursor)
{
    span_reader_destroy(cursor->reader);
    open_readers(cursor);
    cursor->reader = (struct span_reader *)task_queue_take(&cursor->readers);
    if (!cursor->reader)
        return false;
    const struct loaded_trace *trace = cursor->reader->trace;
    uint64_t start_ns = cursor->query.profile->processes[trace->process].start_wall_ns;
    cursor->offset_ns = start_ns ? start_ns - cursor->query.earliest_ns : 0;
    cursor->timing = catalog_timing(&trace->file.catalog);
    cursor->functions_by_id.bytes = 0;
    cursor->known_ticks = cursor->known_ns = 0;
    look_up_ids(cursor, 0, 0); /* ids of the last trace mean something else in this one */
    row_lookup_restart(&cursor->rows);
    span_reader_begin(cursor->reader);
    return true;
}

/* Goes on by one chunk or to the next trace, which need not queue any span. Returns false after the
 * last trace. */
static bool advance(struct event_cursor *cursor)
{
    if (cursor->reader && cursor->reader->pass.is_running)
        span_reader_advance(cursor->reader, !task_queue_is_busy(&cursor->readers));
    else if (!turn_to_next_trace(cursor))
        return false;
    if (cursor->reader->has_failed) {
        cursor->has_failed = true;
        cursor->error = cursor->reader->error;
    }
    return true;
}

struct event_cursor *event_cursor_open(struct profile *profile, const bool *functions,
                                       uint64_t min_ns)
{
    struct event_cursor *cursor = calloc(1, sizeof *cursor);
    if (!cursor)
        return NULL;
    cursor->query = (struct span_query){profile, functions, min_ns,
                                        .value_kinds = 1 << VALUES_ARGUMENTS | 1 << VALUES_RESULT,
                                        .earliest_ns = profile_start_wall_ns(profile)};
    task_queue_init(&cursor->readers, profile->load_state ? profile->load_state->workers : 1);
    bool ok = pass_is_possible(profile, &cursor->error) &&
              (row_lookup_init(&cursor->rows, profile->load_state) ||
               profile_fail(&cursor->error, PROFILE_NO_MEMORY, "out of memory"));
    cursor->has_failed = !ok;
    return cursor;
}

struct event_cursor *event_cursor_open_timeline(struct profile *profile, struct slicing *slicing)
{
    struct event_cursor *cursor = event_cursor_open(profile, NULL, 0);
    if (cursor) {
        cursor->query.slicing = slicing;
        slicing->profile = profile;
        slicing->rows = &cursor->rows;
        if (profile->process_count > 1 &&
            !call_limits_init_shared(&cursor->query.limits, profile->function_count))
            cursor->has_failed = !profile_fail(&cursor->error, PROFILE_NO_MEMORY, "out of memory");
    }
    return cursor;
}

/* A frame that is removed or outside the focus is no level. */
static bool is_each_frame_a_level(const struct profile *profile)
{
    const struct load_state *state = profile->load_state;
    return !state->is_focused && !memchr(state->is_removed, true, profile->function_count);
}

struct event_cursor *event_cursor_open_steps(struct profile *profile, uint64_t min_ns,
                                             uint32_t levels)
{
    /* Below this limit so many calls remain that skipping the others does not pay. */
    enum { LEAST_SKIPPING_NS = 200 };
    struct event_cursor *cursor = event_cursor_open(profile, NULL, 0);
    if (!cursor || cursor->has_failed)
        return cursor;
    cursor->query.yields_steps = true;
    cursor->query.value_kinds |= 1 << VALUES_UNWINDING;
    if (min_ns >= LEAST_SKIPPING_NS) {
        cursor->query.skipped_below_ns = min_ns;
    } else if (levels && is_each_frame_a_level(profile)) {
        cursor->query.skipped_below_ns = UINT64_MAX;
        cursor->query.skipping_depth = levels;
    }
    return cursor;
}

struct event_cursor *event_cursor_open_usage(struct profile *profile, uint32_t kinds)
{
    struct event_cursor *cursor = event_cursor_open(profile, NULL, 0);
    if (cursor) {
        cursor->query.yields_usage = true;
        cursor->query.value_kinds = kinds;
    }
    return cursor;
}

/* Returns the next span of the queue without taking it, or NULL if the queue is empty. */
static const struct timed_span *peek(struct event_cursor *cursor)
{
    const struct span_reader *reader = cursor->reader;
    if (!reader || reader->taken_bytes == reader->queue.bytes)
        return NULL;
    struct timed_span *timed = (void *)(reader->queue.data + reader->taken_bytes);
    timed->values.words = (const uint64_t *)(timed + 1);
    if (timed->thread != cursor->thread_id || timed->labels != cursor->labels_id)
        look_up_ids(cursor, timed->thread, timed->labels);
    return timed;
}

/* A condition on values may yet refuse a call, and the call must then raise no limit. */
static bool note_call(struct event_cursor *cursor, const struct timed_span *timed)
{
    return !cursor->query.slicing || timed->kind != TIMED_CALL ||
           cursor->query.profile->load_state->takes_call ||
           span_reader_note_call(cursor->reader, timed, cursor->span.function);
}

/* Returns whether the span is to be yielded now. */
static bool take(struct event_cursor *cursor, const struct timed_span *timed)
{
    cursor->reader->taken_bytes += queued_bytes(timed);
    /* The limit may have risen since the span was queued. */
    bool is_wanted = (cursor->query.yields_steps || cursor->query.yields_usage ||
                      timed->ticks >= cursor->reader->timer.min_ticks) &&
                     describe(cursor, timed, &cursor->span);
    if (cursor->rows.places.failed || cursor->functions_by_id.failed ||
        cursor->held.by_thread.failed || (is_wanted && !note_call(cursor, timed))) {
        fail_for_memory(cursor, cursor->reader->trace);
        return false;
    }
    if (!is_wanted || cursor->span.kind != SPAN_CALL || !cursor->span.values)
        return is_wanted;
    held_calls_hold(&cursor->held, &cursor->span);
    return false;
}

static bool meets_conditions(const struct event_cursor *cursor, struct profile_span *call)
{
    const struct load_state *state = cursor->query.profile->load_state;
    call->is_unselected |= state->takes_call && !state->takes_call(state->takes_context, call);
    return cursor->query.yields_steps || !call->is_unselected;
}

const struct profile_span *event_cursor_next(struct event_cursor *cursor)
{
    while (cursor && !cursor->has_failed) {
        const struct timed_span *timed = peek(cursor);
        struct profile_span *held =
            cursor->held.count && (timed || !cursor->reader->pass.is_running)
                ? held_calls_release(&cursor->held, cursor->reader, cursor->thread, timed)
                : NULL;
        if (held) {
            if (meets_conditions(cursor, held))
                return held;
        } else if (timed) {
            if (take(cursor, timed))
                return &cursor->span;
        } else if (!advance(cursor)) {
            break;
        }
    }
    return NULL;
}

void event_cursor_raise_min_ns(struct event_cursor *cursor, uint64_t min_ns)
{
    if (!cursor || min_ns <= cursor->query.min_ns)
        return;
    cursor->query.min_ns = min_ns;
    if (cursor->reader)
        span_reader_follow_min_ns(cursor->reader);
}

bool event_cursor_close(struct event_cursor *cursor, struct profile_error *error)
{
    if (!cursor)
        return profile_fail(error, PROFILE_NO_MEMORY, "out of memory");
    bool has_failed = cursor->has_failed;
    if (has_failed)
        *error = cursor->error;
    span_reader_destroy(cursor->reader);
    while (cursor->readers.count)
        span_reader_destroy((struct span_reader *)task_queue_take(&cursor->readers));
    task_queue_deinit(&cursor->readers);
    if (cursor->next_trace)
        load_state_show_progress(cursor->query.profile->load_state, PROGRESS_PAUSED, NULL, 0);
    if (cursor->query.slicing)
        slicing_deinit(cursor->query.slicing);
    call_limits_deinit(&cursor->query.limits);
    row_lookup_deinit(&cursor->rows);
    held_calls_deinit(&cursor->held);
    buffer_deinit(&cursor->functions_by_id);
    free(cursor);
    return !has_failed;
}
