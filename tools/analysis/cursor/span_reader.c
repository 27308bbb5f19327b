#include "tools/analysis/cursor/span_reader.h"

#include <stdlib.h>
#include <string.h>

#include "tools/analysis/model/failure.h"

/* Converts a limit on durations to ticks. The result is a little too low, so that rounding loses no
 * span: the cursor makes the exact test, in nanoseconds. */
static uint64_t ticks_below(const struct span_reader *reader, uint64_t ns)
{
    uint64_t ns_per_tick = reader->rate.ns_per_tick;
    __uint128_t ticks = ns > 1 && ns_per_tick ? ((__uint128_t)(ns - 1) << 32) / ns_per_tick : 0;
    return ticks < UINT64_MAX ? (uint64_t)ticks : UINT64_MAX;
}

static void choose_functions(struct span_reader *reader)
{
    const bool *is_removed = reader->query->profile->load_state->is_removed;
    for (uint32_t id = 0; id < reader->limits.id_count; id++) {
        if (!reader->limits.chosen[id])
            continue;
        uint32_t function = profile_index_of(&reader->trace->function_of_id, id);
        reader->limits.chosen[id] =
            reader->query->functions ? reader->query->functions[function] : !is_removed[function];
    }
}

static bool enqueue(struct call_timer *timer, const struct timed_span *timed)
{
    struct span_reader *reader = timer->context;
    struct buffer *queue = reader->ahead.is_running ? &reader->ahead.filling : &reader->queue;
    const struct kept_digests *kept = reader->pass.digests;
    /* A call with values is always queued, or its result would be taken for an earlier call's. */
    if (reader->query->slicing && timed->kind == TIMED_CALL && !timed->values.count &&
        !call_limits_take(kept ? &kept->limits : &reader->limits, timed))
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
    return queue->bytes < READ_AHEAD_BLOCK_BYTES - sizeof *timed || !reader->ahead.is_running ||
           read_ahead_give(&reader->ahead);
}

static void fail_for_memory(struct span_reader *reader)
{
    reader->has_failed = !profile_fail_for_memory(&reader->error, reader->trace->file.name);
}

static void plan_slices(struct span_reader *reader)
{
    const struct loaded_trace *trace = reader->trace;
    const struct load_state *state = reader->query->profile->load_state;
    if (!reader->query->slicing || !trace->timing.span_ticks || !trace->timing.span_ns)
        return;
    reader->steps = (struct trace_steps){reader->query->slicing->steps, &trace->file.catalog,
                                         reader->query->earliest_ns};
    reader->pass.chunks.steps = &reader->steps;
    reader->pass.on_slice = slicing_add;
    reader->pass.context = reader->query->slicing;
    if (!state->is_cut && !state->takes_call && kept_digests_suit(trace->digests, &reader->steps))
        reader->pass.digests = trace->digests;
}

/* A call matters only if it can compete with those of earlier traces. */
static bool inherit_limits(struct span_reader *reader)
{
    struct call_limits *earlier = &reader->query->limits, *limits = &reader->limits;
    if (!earlier->slowest)
        return true;
    for (uint32_t id = 0; id < limits->id_count; id++) {
        if (!limits->chosen[id])
            continue;
        const uint64_t *ns = earlier->slowest[profile_index_of(&reader->trace->function_of_id, id)];
        call_limits_raise(limits, id, ticks_below(reader, ns[SLOWEST_CALLS_OF_FUNCTION - 1]));
    }
    bool has_memory = call_limits_find_longest(earlier);
    limits->longest_ticks = ticks_below(reader, earlier->longest_ticks);
    return has_memory;
}

static bool update_limits(struct span_reader *reader)
{
    return reader->query->yields_steps || call_limits_update(&reader->limits, &reader->timer);
}

/* A removed function keeps its steps, because its own time stays with its caller. */
static void skip_short_steps(struct span_reader *reader)
{
    choose_functions(reader);
    call_limits_skip_below(&reader->limits, ticks_below(reader, reader->query->skipped_below_ns));
    reader->timer.skipping_rate = &reader->rate;
    reader->timer.skipping_depth = reader->query->skipping_depth;
}

static bool set_limits(struct span_reader *reader)
{
    bool chooses = reader->query->functions || reader->query->slicing;
    if (!call_limits_init(&reader->limits, &reader->trace->file.catalog))
        return false;
    if (chooses)
        choose_functions(reader);
    if (reader->query->skipped_below_ns)
        skip_short_steps(reader);
    call_limits_give(&reader->limits, &reader->timer, chooses);
    return inherit_limits(reader) && update_limits(reader);
}

static bool step_ahead(struct task *task)
{
    struct span_reader *reader = (struct span_reader *)task;
    return reader->pass.is_running && !reader->pass.digests &&
           workers_step_ahead(&reader->pass.workers);
}

struct span_reader *span_reader_create(struct span_query *query, struct loaded_trace *trace)
{
    struct span_reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return NULL;
    reader->task.step = step_ahead;
    reader->query = query;
    reader->trace = trace;
    reader->rate.ns_per_tick = loaded_trace_ns_per_tick(trace);
    reader->values.kinds = query->value_kinds;
    reader->timer = (struct call_timer){.min_ticks = ticks_below(reader, query->min_ns),
                                        .on_span = enqueue,
                                        .context = reader,
                                        .values = &reader->values,
                                        .reports_steps = query->yields_steps};
    reader->filter = trace->filter;
    if (query->yields_usage)
        reader->filter.thread_bits = reader->timer.min_ticks = UINT64_MAX;
    reader->pass = (struct pass){query->profile->load_state,
                                 .chunks = {trace, &reader->filter, .timer = &reader->timer}};
    plan_slices(reader);
    if (set_limits(reader))
        reader->has_failed = !pass_start(&reader->pass, &reader->error);
    else
        fail_for_memory(reader);
    return reader;
}

void span_reader_destroy(struct span_reader *reader)
{
    if (!reader)
        return;
    read_ahead_stop(&reader->ahead);
    pass_deinit(&reader->pass);
    call_limits_deinit(&reader->limits);
    call_timer_deinit(&reader->timer);
    buffer_deinit(&reader->queue);
    free(reader);
}

void span_reader_follow_min_ns(struct span_reader *reader)
{
    if (!reader->query->yields_usage)
        reader->timer.min_ticks = ticks_below(reader, reader->query->min_ns);
}

void span_reader_begin(struct span_reader *reader)
{
    if (reader->has_failed)
        return;
    span_reader_follow_min_ns(reader);
    if (!inherit_limits(reader) ||
        (reader->pass.on_slice &&
         !slicing_begin(reader->query->slicing, reader->trace, &reader->pass.tally)))
        fail_for_memory(reader);
    else if (reader->query->yields_steps && !reader->timer.skipping_rate &&
             reader->trace->is_indexed)
        read_ahead_start(&reader->ahead, &reader->pass);
}

void span_reader_advance(struct span_reader *reader, bool may_start_workers)
{
    struct pass *pass = &reader->pass;
    reader->queue.bytes = reader->taken_bytes = 0;
    bool has_more;
    if (reader->ahead.is_running) {
        has_more = read_ahead_take(&reader->ahead, &reader->queue);
    } else if (pass->digests || update_limits(reader)) {
        pass->workers.starts_no_more = !may_start_workers;
        has_more = pass_step(pass);
    } else {
        fail_for_memory(reader);
        return;
    }
    pass_show_progress(pass);
    if (!has_more) {
        read_ahead_stop(&reader->ahead);
        reader->has_failed = !pass_finish(pass, &reader->error);
    }
}

bool span_reader_note_call(struct span_reader *reader, const struct timed_span *call,
                           uint32_t function)
{
    struct call_limits *shared = &reader->query->limits;
    if (!call_limits_note(&reader->limits, call))
        return false;
    if (!shared->slowest)
        return true;
    struct timed_span in_ns = {.frame = function * 2,
                               .ticks = call_timer_ns(&reader->rate, call->ticks)};
    in_ns.wait_ticks = in_ns.ticks - call_timer_ns(&reader->rate, timed_span_running_ticks(call));
    return call_limits_note(shared, &in_ns);
}
