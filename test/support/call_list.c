#include "test/support/call_list.h"

#include <stdlib.h>
#include <string.h>

#include "tools/analysis/cursor/event_cursor.h"

/* Thread 3 sleeps through the middle, and thread 4 has its last event early. */
static bool is_awake(uint32_t thread, size_t step)
{
    return thread < 2 || step < STEPS / 10 || (thread == 2 && step > STEPS - STEPS / 10);
}

void build_model(struct model *model, bool omits_spans)
{
    struct trace_builder *builder = model->builder = builder_create();
    builder->omits_spans = omits_spans;
    for (char name[] = "a"; name[0] < 'a' + FUNCTIONS; name[0]++)
        builder_function(builder, name);
    size_t open[MODEL_THREADS][DEEPEST];
    size_t depths[MODEL_THREADS] = {0};
    uint64_t state = 7;
    model->count = model->end_ns = 0;
    for (size_t step = 0; step < STEPS; step++) {
        uint32_t thread = (uint32_t)random_below(&state, MODEL_THREADS);
        if (step % 40 == 39)
            builder_flush(builder);
        if (!is_awake(thread, step))
            continue;
        model->end_ns += 1 + random_below(&state, 300);
        builder_thread(builder, thread + 1)->ticks = BUILDER_START_TICKS + model->end_ns;
        size_t *depth = &depths[thread];
        if (*depth == DEEPEST || (*depth > (thread > 0) && random_below(&state, 2))) {
            struct call *call = &model->calls[open[thread][--*depth]];
            call->end_ns = model->end_ns;
            call->has_end = true;
            builder_exit(builder);
            continue;
        }
        uint32_t function = (uint32_t)random_below(&state, FUNCTIONS);
        open[thread][(*depth)++] = model->count;
        model->calls[model->count++] = (struct call){thread, function, model->end_ns, 0, false};
        builder_enter(builder, function + 1);
    }
    builder->current->ticks = BUILDER_START_TICKS + ++model->end_ns;
    for (size_t i = 0; i < model->count; i++)
        if (!model->calls[i].has_end)
            model->calls[i].end_ns = model->end_ns;
    builder_end(builder);
}

struct trace_builder *build_small(void)
{
    struct trace_builder *builder = builder_create();
    builder_enter(builder, builder_function(builder, "main"));
    builder_spend(builder, 100);
    builder_call(builder, builder_function(builder, "work"), 100);
    builder_spend(builder, 100);
    builder_exit(builder);
    struct thread_record *record = &builder_thread(builder, 2)->record;
    record->name = span_of_text("worker [1]");
    record->flags = THREAD_ENDED;
    builder_enter(builder, WORK);
    builder_spend(builder, 50);
    builder_mark(builder);
    builder_end(builder);
    return builder;
}

struct sums sums_of_model(const struct model *model, uint64_t from_ns, uint64_t to_ns,
                          uint32_t thread)
{
    struct sums sums = {0};
    for (size_t i = 0; i < model->count; i++) {
        const struct call *call = &model->calls[i];
        uint64_t start_ns = call->start_ns > from_ns ? call->start_ns : from_ns;
        uint64_t end_ns = call->end_ns < to_ns ? call->end_ns : to_ns;
        if (start_ns < end_ns && (thread == PROFILE_NONE || thread == call->thread)) {
            sums.calls[call->function] += call->start_ns >= from_ns;
            sums.inclusive_ns[call->function] += end_ns - start_ns;
        }
    }
    return sums;
}

struct sums sums_of_paths(const struct profile *profile)
{
    struct sums sums = {0};
    for (size_t i = 0; i < profile->path_count; i++) {
        const struct profile_path *path = PATH_AT(profile, i);
        sums.calls[path->function] += path->calls;
        sums.inclusive_ns[path->function] += path->inclusive.raw_ns;
    }
    return sums;
}

bool are_equal(struct sums a, struct sums b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

struct profile_span *take_spans(struct event_cursor *cursor, size_t *count)
{
    struct buffer spans = {0};
    for (const struct profile_span *span; (span = event_cursor_next(cursor));)
        buffer_put(&spans, span, sizeof *span);
    struct profile_error error;
    cr_assert(event_cursor_close(cursor, &error), "%s", error.message);
    *count = spans.bytes / sizeof(struct profile_span);
    return (void *)spans.data;
}

struct sums sums_of_walk(struct profile *profile)
{
    size_t count;
    struct profile_span *spans = take_spans(event_cursor_open(profile, NULL, 0), &count);
    struct sums sums = {0};
    for (size_t i = 0; i < count; i++) {
        uint32_t function = PATH_AT(profile, spans[i].path)->function;
        sums.calls[function] += spans[i].has_start;
        sums.inclusive_ns[function] += spans[i].end_ns - spans[i].start_ns;
    }
    free(spans);
    return sums;
}

struct profile *load_for_cursor(const char *name, struct profile_selection selection)
{
    return load_with(&name, 1,
                     (struct profile_options){.selection = selection, .for_cursor = true});
}
