/* Random programs go through the real encoder and reader, and through a naive model that keeps a
 * stack and charges each tick as it passes. The two must agree exactly. */
#include <stdlib.h>

#include "core/base/array.h"
#include "test/support/reader_support.h"

enum { THREADS = 4, FUNCTIONS = 5, DEEPEST = 6, FIBERS = 6, PATH_CODES = 46656 };
enum { INNER = 3, OUTER = 5, UNTIMED = 2 };

/* The encoder takes the first set in groups. In the second, 8,193 has the cache entry of 1, and
 * 32,768 is too large for the cache. The last two of the third need the wide form of an entry. */
static const uint32_t ID_SETS[][FUNCTIONS] = {
    {1, 2, 3, 4, 5}, {1, 2, 8193, 32767, 32768}, {1, 2, 65503, 65504, LIMIT_ID}};

/* A path is coded by its functions, as the digits 1 to 5 of a number in base 6. */
struct model_path {
    bool exists;
    uint64_t calls, untimed_calls, ticks, cost_ticks, wait_ticks;
};

struct model_stack {
    uint32_t depth;
    uint32_t codes[DEEPEST];
    bool untimed[DEEPEST];
    bool is_running;
};

struct model_thread {
    struct model_stack *stack;
    uint64_t calls, ticks, wait_ticks, cost_ticks;
    uint64_t fence_ticks;
    uint64_t unstamped_ticks; /* since the last stamp, without stalls and waits */
};

struct model {
    uint64_t random;
    const uint32_t *function_ids;
    bool is_brisk; /* no gap is long enough to skip an epoch */
    struct trace_builder *builder;
    struct model_path paths[PATH_CODES];
    struct model_stack stacks[THREADS + FIBERS];
    struct model_thread threads[THREADS];
    struct model_thread *thread;
};

static uint32_t pick(struct model *model, uint32_t limit)
{
    return (uint32_t)random_below(&model->random, limit);
}

/* Code 0 takes what belongs to nobody. */
static uint32_t owner(const struct model_stack *stack)
{
    for (uint32_t i = stack->depth; i > 0; i--)
        if (!stack->untimed[i - 1])
            return stack->codes[i - 1];
    return 0;
}

static uint64_t charge(struct model *model, uint64_t ticks)
{
    uint32_t code = owner(model->thread->stack);
    model->paths[code].ticks += ticks;
    model->thread->ticks += code ? ticks : 0;
    return ticks;
}

/* Some are on either side of the largest that fits a time byte. */
static uint64_t random_ticks(struct model *model)
{
    static const uint64_t limits[] = {1, 20, 20, 20, 20, 300, 300, 100000, (uint64_t)1 << 36};
    uint32_t count = COUNT_OF(limits) - (model->is_brisk ? 2 : 0);
    return random_below(&model->random, limits[pick(model, count)]);
}

/* Counts ticks that have been charged as the tracer's own. */
static uint64_t deduct(struct model *model, uint64_t ticks)
{
    uint32_t code = owner(model->thread->stack);
    model->paths[code].cost_ticks += ticks;
    model->thread->cost_ticks += code ? ticks : 0;
    return ticks;
}

static void spend(struct model *model, uint64_t ticks)
{
    model->thread->unstamped_ticks += ticks;
    builder_spend(model->builder, charge(model, ticks));
}

static void run_hook(struct model *model, uint32_t cost)
{
    spend(model, deduct(model, cost / COST_UNITS_PER_TICK));
}

/* A fence may take less than it declares, but not where that would leave a hook's cost unpaid. */
static void stamp_call(struct model *model)
{
    struct model_thread *thread = model->thread;
    if (model->builder->costs.inner || pick(model, 2))
        spend(model, thread->fence_ticks);
    deduct(model, thread->fence_ticks < thread->unstamped_ticks ? thread->fence_ticks
                                                                : thread->unstamped_ticks);
    thread->unstamped_ticks = 0;
}

static void mark(struct model *model)
{
    model->thread->unstamped_ticks = 0;
    builder_mark(model->builder);
}

static void set_fence(struct model *model)
{
    model->thread->fence_ticks = pick(model, 2) ? 0 : pick(model, 300);
    builder_fence(model->builder, model->thread->fence_ticks);
}

static void enter(struct model *model)
{
    struct model_stack *stack = model->thread->stack;
    uint32_t function = pick(model, FUNCTIONS);
    bool untimed = pick(model, 4) == 0;
    uint32_t code = (stack->depth ? stack->codes[stack->depth - 1] * 6 : 0) + function + 1;
    struct hook_costs costs = model->builder->costs;
    run_hook(model, untimed ? costs.untimed : costs.outer);
    if (!untimed)
        stamp_call(model);
    model->thread->calls++;
    model->paths[code].exists = true;
    model->paths[code].calls++;
    model->paths[code].untimed_calls += untimed;
    stack->codes[stack->depth] = code;
    stack->untimed[stack->depth++] = untimed;
    (untimed ? builder_enter_untimed : builder_enter)(model->builder,
                                                      model->function_ids[function]);
    run_hook(model, untimed ? 0 : costs.inner);
}

static void leave(struct model *model)
{
    struct model_stack *stack = model->thread->stack;
    if (!stack->untimed[stack->depth - 1])
        stamp_call(model);
    (stack->untimed[--stack->depth] ? builder_exit_untimed : builder_exit)(model->builder);
}

static void switch_stack(struct model *model)
{
    uint32_t fiber = pick(model, FIBERS + 1);
    struct model_stack *stack =
        &model->stacks[fiber ? THREADS + fiber - 1 : (size_t)(model->thread - model->threads)];
    if (stack->is_running)
        return;
    model->thread->stack->is_running = false;
    model->thread->stack = stack;
    stack->is_running = true;
    model->thread->unstamped_ticks = 0;
    builder_switch(model->builder, fiber);
    for (uint32_t i = 0; i < stack->depth; i++)
        builder_resume(model->builder, model->function_ids[stack->codes[i] % 6 - 1],
                       stack->untimed[i]);
}

static void block(struct model *model)
{
    uint32_t code = owner(model->thread->stack);
    uint64_t ticks = charge(model, random_ticks(model));
    model->paths[code].wait_ticks += ticks;
    model->thread->wait_ticks += code ? ticks : 0;
    builder_wait(model->builder, ticks);
}

static void use_thread(struct model *model, uint32_t index)
{
    model->thread = &model->threads[index];
    builder_thread(model->builder, index + 1);
}

static void step(struct model *model)
{
    uint32_t choice = pick(model, 100);
    uint32_t depth = model->thread->stack->depth;
    if (choice < 30)
        spend(model, random_ticks(model));
    else if (choice < 32)
        builder_stall(model->builder, charge(model, deduct(model, random_ticks(model))));
    else if (choice < 34)
        block(model);
    else if (choice == 34)
        switch_stack(model);
    else if (choice == 35)
        mark(model);
    else if (choice == 36)
        use_thread(model, pick(model, THREADS));
    else if (choice == 37 && pick(model, 8) == 0)
        builder_flush(model->builder);
    else if (choice == 38)
        set_fence(model);
    else if (depth == 0 || (depth < DEEPEST && choice % 2))
        enter(model);
    else
        leave(model);
}

static void run_model(struct model *model, uint32_t steps)
{
    model->builder->ring_slots = 16u << pick(model, 8);
    for (uint32_t i = 0; i < FUNCTIONS; i++)
        builder_function_record(
            model->builder, (struct function_record){model->function_ids[i], 1, .offset = i + 1});
    for (uint32_t i = 0; i < THREADS; i++) {
        use_thread(model, i);
        model->thread->stack = &model->stacks[i];
        model->thread->stack->is_running = true;
        /* Positions wrap around during the run. */
        model->builder->current->cursor = model->builder->current->stream.position =
            UINT32_MAX - 50;
        builder_mark(model->builder);
    }
    for (uint32_t i = 0; i < steps; i++)
        step(model);

    uint64_t end_ticks = 0;
    for (uint32_t i = 0; i < THREADS; i++)
        if (model->builder->threads[i]->ticks > end_ticks)
            end_ticks = model->builder->threads[i]->ticks;
    for (uint32_t i = 0; i < THREADS; i++) {
        use_thread(model, i);
        charge(model, end_ticks - model->builder->current->ticks);
    }
    builder_end(model->builder);
}

static size_t count_differences(const struct model *model, const struct profile *profile)
{
    uint32_t *codes = calloc(profile->path_count + 1, sizeof *codes);
    if (!codes)
        abort();
    size_t wrong = 0;
    for (size_t i = 0; i < profile->path_count; i++) {
        const struct profile_path *path = PATH_AT(profile, i);
        codes[i] = (path->parent == PROFILE_NONE ? 0 : codes[path->parent] * 6) +
                   (uint32_t)profile->functions[path->function].offset;
        const struct model_path *expected = &model->paths[codes[i] % PATH_CODES];
        wrong += !expected->exists || path->calls != expected->calls ||
                 path->untimed_calls != expected->untimed_calls ||
                 path->exclusive.raw_ns != expected->ticks ||
                 path->exclusive.waiting_ns != expected->wait_ticks ||
                 path->exclusive.net_ns != expected->ticks - expected->cost_ticks;
    }
    for (size_t i = 0; i < THREADS; i++) {
        const struct model_thread *expected = &model->threads[i];
        const struct model_stack *stack = expected->stack;
        const struct profile_thread *thread = &profile->threads[i];
        wrong += thread->totals.calls != expected->calls ||
                 thread->totals.raw_ns != expected->ticks ||
                 thread->totals.waiting_ns != expected->wait_ticks ||
                 thread->totals.net_ns != expected->ticks - expected->cost_ticks ||
                 (thread->last_path == PROFILE_NONE ? 0 : codes[thread->last_path]) !=
                     (stack->depth ? stack->codes[stack->depth - 1] : 0);
    }
    size_t path_count = 0;
    for (size_t code = 0; code < PATH_CODES; code++)
        path_count += model->paths[code].exists;
    free(codes);
    return wrong + (path_count != profile->path_count);
}

static void compare(uint64_t seed, uint32_t steps)
{
    struct model *model = calloc(1, sizeof *model);
    if (!model)
        abort();
    model->random = seed;
    model->function_ids = ID_SETS[seed % 3];
    model->is_brisk = seed % 5 < 2;
    model->builder = builder_create();
    if (seed % 2)
        model->builder->costs =
            (struct hook_costs){INNER * COST_UNITS_PER_TICK, OUTER * COST_UNITS_PER_TICK,
                                UNTIMED * COST_UNITS_PER_TICK, 0};
    run_model(model, steps);
    const char *name = builder_save(model->builder);
    struct profile *profile = load_names(&name, 1, 1 + (unsigned)(seed / 2 % 4));
    cr_expect(profile->complete && profile->warning_count == 0, "seed %" PRIu64, seed);
    cr_expect_eq(count_differences(model, profile), 0, "seed %" PRIu64, seed);
    profile_destroy(profile);
    builder_destroy(model->builder);
    free(model);
}

Test(model, short_programs)
{
    for (uint64_t seed = 1; seed <= 100; seed++)
        compare(seed, 5000);
}

Test(model, long_programs)
{
    for (uint64_t seed = 1001; seed <= 1006; seed++)
        compare(seed, 300000);
}
