/* Replay reports spans through a callback, a whole chunk at a time. The cursor queues the spans of
 * one chunk, and replays the next chunk only once the caller has taken them all. The nodes that
 * queued spans name therefore stay valid, since a tally is spilled only before a chunk. */
#include "tools/analysis/cursor/event_cursor.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/arithmetic.h"
#include "tools/analysis/cursor/pass.h"
#include "tools/analysis/cursor/read_ahead.h"
#include "tools/analysis/cursor/row_lookup.h"
#include "tools/analysis/cursor/slices.h"
#include "tools/analysis/model/failure.h"

/* A thread's latest call that has values. A result comes after the exit of its call, and perhaps in
 * the next chunk, so the call is held until the thread's next span. */
struct valued_call {
    bool is_held;
    struct profile_span span;
    struct call_values *values;
};

enum { VALUES_BYTES = sizeof(struct call_values) + sizeof(uint64_t) * 2 * MOST_VALUE_WORDS };

struct event_cursor {
    struct profile *profile;
    const bool *functions;
    uint64_t min_ns;
    bool yields_steps, yields_usage;
    struct slicing *slicing; /* if it is for a timeline */
    uint64_t earliest_ns;    /* profile_start_wall_ns, which is too slow to ask for each trace */
    struct row_lookup rows;
    size_t next_trace;
    bool has_failed;
    struct profile_error error;

    /* The trace that is being read. */
    struct loaded_trace *trace;
    struct pass pass;
    struct filter filter;
    struct trace_steps steps;
    struct call_limits limits; /* unless the pass reads kept digests, which have their own */
    struct value_reader reader;
    struct call_timer timer;
    struct read_ahead ahead; /* of steps, which need nothing more of the pass */
    struct call_timer rate;  /* only converts ticks: a rate would make `timer` keep histograms */
    uint64_t offset_ns;      /* from the start of the profile to the start of the trace */

    /* The thread and labels of the latest span, as the trace's ids and as the profile's indexes.
     * They seldom change from one span to the next. */
    uint32_t thread_id, labels_id, thread, labels;

    struct timing timing;
    uint64_t known_ticks, known_ns;
    struct buffer
        functions_by_id; /* for each id, 1 more than its index once it has been looked up */
    /* The function and the calling module of the latest values, which seldom change either. */
    uint32_t valued_id, site_module_id, site_module;
    const struct function_record *valued;
    struct usage_event usage;
    struct buffer valued_calls; /* by thread */
    size_t held_count;

    struct buffer queue; /* each a struct timed_span, followed by the words of its values */
    size_t taken_bytes;
    struct profile_span span; /* the one that the caller has */
};

static void look_up_ids(struct event_cursor *cursor, uint32_t thread_id, uint32_t labels_id)
{
    uint32_t labels = labels_id ? profile_index_of(&cursor->trace->labels_of_id, labels_id) : 0;
    cursor->thread_id = thread_id;
    cursor->labels_id = labels_id;
    cursor->thread = pass_thread_index(cursor->profile, cursor->trace, thread_id);
    cursor->labels = labels == PROFILE_NONE ? 0 : labels;
}

/* Converts a limit on durations to ticks. The result is a little too low, so that rounding loses no
 * span: describe() makes the exact test, in nanoseconds. */
static uint64_t ticks_below(const struct event_cursor *cursor, uint64_t ns)
{
    uint64_t ns_per_tick = cursor->rate.ns_per_tick;
    __uint128_t ticks = ns > 1 && ns_per_tick ? ((__uint128_t)(ns - 1) << 32) / ns_per_tick : 0;
    return ticks < UINT64_MAX ? (uint64_t)ticks : UINT64_MAX;
}

/* A call that has no callees starts when the latest step did. */
static uint64_t ns_at(struct event_cursor *cursor, uint64_t ticks)
{
    uint64_t first_ticks = cursor->trace->file.catalog.first_clock.ticks;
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
        *known = profile_index_of(&cursor->trace->function_of_id, id) + 1;
    return known ? *known - 1 : PROFILE_NONE;
}

static inline struct valued_call *valued_call_of(struct event_cursor *cursor, uint32_t thread)
{
    struct buffer *calls = &cursor->valued_calls;
    struct valued_call *call = thread < calls->bytes / sizeof *call
                                   ? (struct valued_call *)(void *)calls->data + thread
                                   : buffer_item(calls, thread, sizeof *call);
    if (call && !call->values)
        call->values = malloc(VALUES_BYTES);
    cursor->valued_calls.failed |= call && !call->values;
    return cursor->valued_calls.failed ? NULL : call;
}

static const struct call_values *values_of(struct event_cursor *cursor,
                                           const struct value_event *arguments)
{
    uint64_t site = arguments->words[0];
    uint32_t module_id = (uint16_t)(site >> SITE_MODULE_SHIFT);
    if (cursor->valued_id != arguments->function || cursor->site_module_id != module_id) {
        cursor->valued_id = arguments->function;
        cursor->valued = keyed_table_find(&cursor->trace->file.catalog.functions,
                                          KEY_OF_ID(arguments->function));
        cursor->site_module_id = module_id;
        cursor->site_module = profile_index_of(&cursor->trace->module_of_id, module_id);
    }
    struct valued_call *call = cursor->valued ? valued_call_of(cursor, cursor->thread) : NULL;
    if (!call)
        return NULL;
    struct call_values *values = call->values;
    *values = (struct call_values){cursor->valued->parameters, cursor->site_module, (uint32_t)site,
                                   arguments->count, 0};
    memcpy(values->words, arguments->words, arguments->count * sizeof site);
    values->words[0] = site >> UNREAD_SHIFT;
    return values;
}

static bool describe_usage(struct event_cursor *cursor, const struct timed_span *timed,
                           struct profile_span *span)
{
    struct usage_event *usage = &cursor->usage;
    if (timed->kind != TIMED_VALUES || !usage_event_read(&timed->values, usage))
        return false;
    usage->duration = call_timer_ns(&cursor->rate, usage->duration);
    usage->holder = usage->holder ? function_of(cursor, usage->holder) + 1 : 0;
    span->kind = SPAN_USAGE;
    span->usage = usage;
    span->process = cursor->trace->process;
    span->is_unselected |= span->path == PROFILE_NONE && cursor->profile->load_state->is_focused;
    return true;
}

/* Translates a span from its trace's ticks and ids to the profile's times and indexes. Returns
 * false if the span is too short, or if the profile has no place for it. */
static bool describe(struct event_cursor *cursor, const struct timed_span *timed,
                     struct profile_span *span)
{
    const struct load_state *state = cursor->profile->load_state;
    bool has_path =
        !cursor->yields_steps && timed->kind != TIMED_LABELS && timed->kind != TIMED_GAP;
    uint32_t row =
        has_path ? row_lookup_find(&cursor->rows, cursor->trace, &cursor->pass.tally, timed->node)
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
        .inclusive_ns = call_timer_ns(&cursor->rate, timed->ticks),
        .running_ns = call_timer_ns(&cursor->rate, timed_span_running_ticks(timed)),
        .waiting_ns = call_timer_ns(&cursor->rate, timed->wait_ticks),
        .stall_ns = call_timer_ns(&cursor->rate, timed->stall_ticks),
        .has_start = timed->has_start,
        .has_end = timed->has_end,
        .depth = timed->depth,
        .is_untimed = timed->frame & 1,
        .is_unselected = timed->is_unselected,
        .place = {timed->start_ticks, timed->end_ticks, row, timed->thread},
    };
    if (cursor->yields_usage)
        return describe_usage(cursor, timed, span);
    if (span->thread == PROFILE_NONE || span->inclusive_ns < cursor->min_ns)
        return false;
    switch (timed->kind) {
    case TIMED_ENTRY:
    case TIMED_CALL:
        span->kind = timed->kind == TIMED_CALL ? SPAN_CALL : SPAN_ENTRY;
        span->values = timed->values.count ? values_of(cursor, &timed->values) : NULL;
        span->is_unselected |= state->takes_call && !span->values;
        return span->function != PROFILE_NONE &&
               (cursor->yields_steps || (span->path != PROFILE_NONE && !span->is_unselected &&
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

static void choose_functions(struct event_cursor *cursor)
{
    const bool *is_removed = cursor->profile->load_state->is_removed;
    for (uint32_t id = 0; id < cursor->limits.id_count; id++) {
        if (!cursor->limits.chosen[id])
            continue;
        uint32_t function = profile_index_of(&cursor->trace->function_of_id, id);
        cursor->limits.chosen[id] =
            cursor->functions ? cursor->functions[function] : !is_removed[function];
    }
}

static size_t queued_bytes(const struct timed_span *timed)
{
    return sizeof *timed + timed->values.count * sizeof(uint64_t);
}

static bool enqueue(struct call_timer *timer, const struct timed_span *timed)
{
    struct event_cursor *cursor = timer->context;
    struct buffer *queue = cursor->ahead.is_running ? &cursor->ahead.filling : &cursor->queue;
    const struct kept_digests *kept = cursor->pass.digests;
    /* A call with values is always queued, or its result would be taken for an earlier call's. */
    if (cursor->slicing && timed->kind == TIMED_CALL && !timed->values.count &&
        !call_limits_take(kept ? &kept->limits : &cursor->limits, timed))
        return true;
    /* This runs for every span, and nearly always the queue has room already. */
    size_t bytes = queued_bytes(timed);
    if (queue->capacity - queue->bytes < bytes && !buffer_reserve(queue, bytes))
        return false;
    struct timed_span *queued = (void *)(queue->data + queue->bytes);
    queue->bytes += bytes;
    *queued = *timed;
    if (timed->values.count)
        memcpy(queued + 1, timed->values.words, bytes - sizeof *timed);
    return queue->bytes < READ_AHEAD_BLOCK_BYTES - sizeof *timed || !cursor->ahead.is_running ||
           read_ahead_give(&cursor->ahead);
}

static void close_trace(struct event_cursor *cursor)
{
    read_ahead_stop(&cursor->ahead);
    pass_deinit(&cursor->pass);
    call_limits_deinit(&cursor->limits);
    call_timer_deinit(&cursor->timer);
}

static bool plan_slices(struct event_cursor *cursor)
{
    const struct loaded_trace *trace = cursor->trace;
    const struct load_state *state = cursor->profile->load_state;
    if (!cursor->slicing || !trace->timing.span_ticks || !trace->timing.span_ns)
        return true;
    cursor->steps =
        (struct trace_steps){cursor->slicing->steps, &trace->file.catalog, cursor->earliest_ns};
    cursor->pass.chunks.steps = &cursor->steps;
    cursor->pass.on_slice = slicing_add;
    cursor->pass.context = cursor->slicing;
    if (!state->is_cut && !state->takes_call && kept_digests_suit(trace->digests, &cursor->steps))
        cursor->pass.digests = trace->digests;
    return slicing_begin(cursor->slicing, trace);
}

static bool set_limits(struct event_cursor *cursor)
{
    bool chooses = cursor->functions || cursor->slicing;
    if (!call_limits_init(&cursor->limits, &cursor->trace->file.catalog))
        return false;
    if (chooses)
        choose_functions(cursor);
    call_limits_give(&cursor->limits, &cursor->timer, chooses);
    return call_limits_update(&cursor->limits, &cursor->timer);
}

static bool open_trace(struct event_cursor *cursor, struct loaded_trace *trace)
{
    uint64_t start_ns = cursor->profile->processes[trace->process].start_wall_ns;
    cursor->trace = trace;
    cursor->rate.ns_per_tick = loaded_trace_ns_per_tick(trace);
    cursor->offset_ns = start_ns ? start_ns - cursor->earliest_ns : 0;
    cursor->timer = (struct call_timer){.min_ticks = ticks_below(cursor, cursor->min_ns),
                                        .on_span = enqueue,
                                        .context = cursor,
                                        .values = &cursor->reader,
                                        .reports_steps = cursor->yields_steps};
    cursor->timing = catalog_timing(&trace->file.catalog);
    cursor->functions_by_id.bytes = 0;
    cursor->known_ticks = cursor->known_ns = 0;
    cursor->valued_id = 0;
    cursor->valued = NULL;
    look_up_ids(cursor, 0, 0); /* ids of the last trace mean something else in this one */
    row_lookup_restart(&cursor->rows);
    cursor->filter = trace->filter;
    if (cursor->yields_usage)
        cursor->filter.thread_bits = cursor->timer.min_ticks = UINT64_MAX;
    /* Steps are printed as they come, so they leave no room for a progress bar. */
    cursor->pass = (struct pass){cursor->profile->load_state,
                                 {trace, &cursor->filter, .timer = &cursor->timer},
                                 .is_silent = cursor->yields_steps};
    if (!set_limits(cursor) || !plan_slices(cursor))
        return profile_fail_for_memory(&cursor->error, trace->file.name);
    if (!pass_start(&cursor->pass, &cursor->error))
        return false;
    if (cursor->yields_steps && trace->is_indexed)
        read_ahead_start(&cursor->ahead, &cursor->pass);
    return true;
}

/* Goes on by one chunk or to the next trace, which need not queue any span. Returns false after the
 * last trace. */
static bool advance(struct event_cursor *cursor)
{
    cursor->queue.bytes = cursor->taken_bytes = 0;
    if (cursor->ahead.is_running) {
        if (read_ahead_take(&cursor->ahead, &cursor->queue))
            return true;
        read_ahead_stop(&cursor->ahead);
        cursor->has_failed = !pass_finish(&cursor->pass, &cursor->error);
        return true;
    }
    if (cursor->pass.is_running) {
        if (!cursor->pass.digests && !call_limits_update(&cursor->limits, &cursor->timer))
            cursor->has_failed = !profile_fail_for_memory(&cursor->error, cursor->trace->file.name);
        else if (!pass_step(&cursor->pass))
            cursor->has_failed = !pass_finish(&cursor->pass, &cursor->error);
        return true;
    }
    close_trace(cursor);
    size_t count;
    struct loaded_trace **traces = load_state_traces(cursor->profile->load_state, &count);
    if (cursor->next_trace == count)
        return false;
    struct loaded_trace *trace = traces[cursor->next_trace++];
    cursor->has_failed = trace && !open_trace(cursor, trace);
    return true;
}

struct event_cursor *event_cursor_open(struct profile *profile, const bool *functions,
                                       uint64_t min_ns)
{
    struct event_cursor *cursor = calloc(1, sizeof *cursor);
    if (!cursor)
        return NULL;
    cursor->profile = profile;
    cursor->functions = functions;
    cursor->min_ns = min_ns;
    cursor->reader.kinds = 1 << VALUES_ARGUMENTS | 1 << VALUES_RESULT;
    cursor->earliest_ns = profile_start_wall_ns(profile);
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
        cursor->slicing = slicing;
        slicing->profile = profile;
        slicing->tally = &cursor->pass.tally;
        slicing->rows = &cursor->rows;
    }
    return cursor;
}

struct event_cursor *event_cursor_open_steps(struct profile *profile)
{
    struct event_cursor *cursor = event_cursor_open(profile, NULL, 0);
    if (cursor) {
        cursor->yields_steps = true;
        cursor->reader.kinds |= 1 << VALUES_UNWINDING;
    }
    return cursor;
}

struct event_cursor *event_cursor_open_usage(struct profile *profile, uint32_t kinds)
{
    struct event_cursor *cursor = event_cursor_open(profile, NULL, 0);
    if (cursor) {
        cursor->yields_usage = true;
        cursor->reader.kinds = kinds;
    }
    return cursor;
}

/* Finds a held call that is complete: that of the thread whose span comes next, or any at the end
 * of a trace. */
static struct valued_call *find_held(const struct event_cursor *cursor, bool is_at_end)
{
    struct valued_call *calls = (struct valued_call *)(void *)cursor->valued_calls.data;
    size_t count = cursor->valued_calls.bytes / sizeof *calls;
    for (size_t i = 0; is_at_end && i < count; i++)
        if (calls[i].is_held)
            return &calls[i];
    return cursor->thread < count && calls[cursor->thread].is_held ? &calls[cursor->thread] : NULL;
}

static bool is_result(const struct timed_span *timed)
{
    return timed->kind == TIMED_VALUES && timed->values.kind == VALUES_RESULT;
}

/* Returns whether the call is to be yielded. `next` may be NULL. The thread may have waited between
 * the call's exit and its result. */
static bool release(struct event_cursor *cursor, struct valued_call *call,
                    const struct timed_span *next)
{
    const struct load_state *state = cursor->profile->load_state;
    const struct timed_span *result = next;
    const uint8_t *end = cursor->queue.data + cursor->queue.bytes;
    while (result && result->kind == TIMED_WAIT && (const uint8_t *)(result + 1) < end)
        result++;
    if (result && is_result(result) && result->thread == next->thread) {
        call->values->result_words = result->values.count;
        memcpy(call->values->words + call->values->argument_words, result + 1,
               result->values.count * sizeof(uint64_t));
        cursor->taken_bytes += result == next ? queued_bytes(result) : 0;
    }
    call->is_held = false;
    cursor->held_count--;
    call->span.is_unselected |=
        state->takes_call && !state->takes_call(state->takes_context, &call->span);
    return cursor->yields_steps || !call->span.is_unselected;
}

/* Returns the next span of the queue without taking it, or NULL if the queue is empty. */
static const struct timed_span *peek(struct event_cursor *cursor)
{
    if (cursor->taken_bytes == cursor->queue.bytes)
        return NULL;
    struct timed_span *timed = (void *)(cursor->queue.data + cursor->taken_bytes);
    timed->values.words = (const uint64_t *)(timed + 1);
    if (timed->thread != cursor->thread_id || timed->labels != cursor->labels_id)
        look_up_ids(cursor, timed->thread, timed->labels);
    return timed;
}

/* A condition on values may yet refuse a call, and the call must then raise no limit. */
static bool note_call(struct event_cursor *cursor, const struct timed_span *timed)
{
    return !cursor->slicing || timed->kind != TIMED_CALL ||
           cursor->profile->load_state->takes_call || call_limits_note(&cursor->limits, timed);
}

const struct profile_span *event_cursor_next(struct event_cursor *cursor)
{
    while (cursor && !cursor->has_failed) {
        const struct timed_span *timed = peek(cursor);
        struct valued_call *held = cursor->held_count && (timed || !cursor->pass.is_running)
                                       ? find_held(cursor, !timed)
                                       : NULL;
        if (held && release(cursor, held, timed))
            return &held->span;
        if (held)
            continue;
        if (!timed && !advance(cursor))
            break;
        if (!timed)
            continue;
        cursor->taken_bytes += queued_bytes(timed);
        /* The limit may have risen since the span was queued. */
        bool is_wanted = (cursor->yields_steps || cursor->yields_usage ||
                          timed->ticks >= cursor->timer.min_ticks) &&
                         describe(cursor, timed, &cursor->span);
        if (cursor->rows.places.failed || cursor->functions_by_id.failed ||
            cursor->valued_calls.failed || (is_wanted && !note_call(cursor, timed))) {
            profile_fail_for_memory(&cursor->error, cursor->trace->file.name);
            cursor->has_failed = true;
        } else if (is_wanted && cursor->span.kind == SPAN_CALL && cursor->span.values) {
            held = valued_call_of(cursor, cursor->thread);
            held->span = cursor->span;
            held->is_held = true;
            cursor->held_count++;
        } else if (is_wanted) {
            return &cursor->span;
        }
    }
    return NULL;
}

void event_cursor_raise_min_ns(struct event_cursor *cursor, uint64_t min_ns)
{
    if (!cursor || min_ns <= cursor->min_ns)
        return;
    cursor->min_ns = min_ns;
    cursor->timer.min_ticks = ticks_below(cursor, min_ns);
}

bool event_cursor_close(struct event_cursor *cursor, struct profile_error *error)
{
    if (!cursor)
        return profile_fail(error, PROFILE_NO_MEMORY, "out of memory");
    bool has_failed = cursor->has_failed;
    if (has_failed)
        *error = cursor->error;
    close_trace(cursor);
    if (cursor->trace)
        load_state_show_progress(cursor->profile->load_state, PROGRESS_PAUSED, NULL, 0);
    if (cursor->slicing)
        slicing_deinit(cursor->slicing);
    row_lookup_deinit(&cursor->rows);
    for (size_t at = 0; at < cursor->valued_calls.bytes; at += sizeof(struct valued_call))
        free(((struct valued_call *)(void *)(cursor->valued_calls.data + at))->values);
    buffer_deinit(&cursor->valued_calls);
    buffer_deinit(&cursor->functions_by_id);
    buffer_deinit(&cursor->queue);
    free(cursor);
    return !has_failed;
}
