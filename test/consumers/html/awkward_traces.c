/* Traces on which a page could easily say something false, or hide what the user looks for. */
#include <stdio.h>

#include "core/base/array.h"
#include "test/consumers/html/traces.h"

static struct hook_costs costs_of(uint32_t inner, uint32_t outer, uint32_t untimed)
{
    return (struct hook_costs){inner * COST_UNITS_PER_TICK, outer * COST_UNITS_PER_TICK,
                               untimed * COST_UNITS_PER_TICK, inner * COST_UNITS_PER_TICK / 2};
}

static uint32_t flagged_function(struct trace_builder *b, const char *name, uint32_t flags)
{
    return builder_function_record(
        b, (struct function_record){.module = 1,
                                    .offset = 16 * (b->function_count + 1ull),
                                    .flags = flags,
                                    .symbol = span_of_text(name)});
}

/* Nearly all the time of `quick` is that of its hooks, except in one call of 20 ms. */
static void build_spike(struct trace_builder *b)
{
    uint32_t quick = builder_function(b, "quick"), request = builder_function(b, "request");
    b->costs = costs_of(1000, 0, 0);
    builder_enter(b, request);
    for (unsigned i = 0; i < 80000; i++)
        builder_call(b, quick, 1000);
    builder_exit(b);
    builder_enter(b, request);
    builder_call(b, quick, 20 * MS);
    builder_call(b, builder_function(b, "steady"), 10 * MS);
    builder_exit(b);
}

/* 300 threads wait for 20 ms each, but one of the least busy for 300 ms. */
static void build_requests(struct trace_builder *b)
{
    uint32_t serve = builder_function(b, "serve");
    b->ring_slots = 64;
    builder_call(b, builder_function(b, "accept_all"), 50 * MS);
    for (uint32_t thread = 2; thread <= 301; thread++) {
        builder_thread(b, thread);
        builder_enter(b, serve);
        builder_spend(b, (uint64_t)(400 - thread) * 100);
        builder_wait(b, thread == 290 ? 300 * MS : 20 * MS);
        builder_exit(b);
    }
}

/* Three calls of 10 ms: one runs, the tracer stalls one, and one waits. */
static void build_thirds(struct trace_builder *b)
{
    builder_call(b, builder_function(b, "runs"), 10 * MS);
    builder_enter(b, builder_function(b, "stalled"));
    builder_stall(b, 10 * MS);
    builder_exit(b);
    builder_enter(b, builder_function(b, "waits"));
    builder_wait(b, 10 * MS);
    builder_exit(b);
}

/* Long names that differ only at the end, a chain of 60 calls, and frames too narrow to draw. */
static void build_maze(struct trace_builder *b)
{
    static const char *const METHODS[] = {"open", "read", "seek", "shut"};
    uint32_t needle = builder_function(b, "needle");
    char name[128];
    builder_enter(b, builder_function(b, "main"));
    for (size_t i = 0; i < COUNT_OF(METHODS); i++) {
        snprintf(name, sizeof name, "ReplicatedTransactionJournalSegmentWriterWithChecksums_%s",
                 METHODS[i]);
        builder_enter(b, builder_function(b, name));
        builder_wait_as(b, MS, WAIT_PREEMPTED);
        builder_spend(b, (9 - i) * MS);
        builder_call(b, needle, (1 + i) * US);
        builder_exit(b);
    }
    for (unsigned level = 2; level <= 60; level++) {
        snprintf(name, sizeof name, "level_%u", level);
        builder_enter(b, builder_function(b, name));
    }
    builder_spend(b, 40 * MS);
    builder_call(b, builder_zone(b, "a zone"), MS);
    while (b->current->depth)
        builder_exit(b);
}

enum { STEADY_FUNCTIONS = 150 };

/* The newer run calls `added` once more, and `skipped` has lost its hooks. Every other function has
 * moved by more time than that, but within its range. */
static void build_version(struct trace_builder *b, bool is_newer)
{
    b->costs = costs_of(1000, 0, 0);
    for (unsigned i = 0; i < STEADY_FUNCTIONS; i++) {
        char name[32];
        snprintf(name, sizeof name, "steady_%u", i);
        builder_call(b, builder_function(b, name), 50 * US + 10 * i + (is_newer ? 300 : 0));
    }
    uint32_t added = builder_function(b, "added");
    uint32_t skipped = flagged_function(b, "skipped", is_newer ? FUNCTION_SKIPPED : 0);
    for (unsigned i = 0; i < 1u + is_newer; i++)
        builder_call(b, added, 1000);
    for (unsigned i = 0; i < (is_newer ? 20 : 3500); i++)
        builder_call(b, skipped, 1000);
}

static void build_before(struct trace_builder *b)
{
    build_version(b, false);
}

static void build_after(struct trace_builder *b)
{
    build_version(b, true);
}

enum { MEDLEY_FUNCTIONS = 8, FIRST_UNTIMED = 6, MEDLEY_DEPTH = 3 };

static void play_calls(struct trace_builder *b, uint64_t *random, uint32_t caller, unsigned depth)
{
    for (uint32_t count = next_random(random) % 4; depth < MEDLEY_DEPTH && count--;) {
        uint32_t choice = caller ? caller - 1 + next_random(random) % 3 * 3 : next_random(random);
        uint32_t function = 1 + choice % MEDLEY_FUNCTIONS, dice = next_random(random);
        bool is_untimed = function >= FIRST_UNTIMED && dice % 8;
        (is_untimed ? builder_enter_untimed : builder_enter)(b, function);
        builder_spend(b, next_random(random) % (function % 2 ? 90 : 9000));
        if (dice % 37 == 0)
            builder_stall(b, 4ull * (next_random(random) % 9000));
        if (dice % 23 == 0)
            builder_wait_as(b, 4ull * (next_random(random) % 20000),
                            dice % 2 ? WAIT_BLOCKED : WAIT_PREEMPTED);
        play_calls(b, random, function, depth + 1 + function % 2);
        (is_untimed ? builder_exit_untimed : builder_exit)(b);
    }
}

static void play_fiber(struct trace_builder *b, uint64_t *random, uint32_t root)
{
    builder_switch(b, b->current->record.id);
    builder_enter(b, 2);
    play_calls(b, random, 2, 1);
    builder_exit(b);
    builder_switch(b, 0);
    builder_resume(b, root, false);
}

/* Random calls with every mark: untimed, skipped, recursive and unfinished ones, with stalls,
 * waits, fibers and labels, and with hooks whose cost changes. */
static void build_medley_from(struct trace_builder *b, uint64_t random)
{
    static const char *const NAMES[MEDLEY_FUNCTIONS] = {"ant", "bee", "cat", "dog",
                                                        "eel", "fox", "gnu", "hen"};
    b->process.tiny_ns = 200;
    b->process.pid = b->process.trace_id = random;
    b->ticks_per_us = 2700;
    for (size_t i = 0; i < MEDLEY_FUNCTIONS; i++)
        flagged_function(b, NAMES[i], i == 4 ? FUNCTION_SKIPPED : 0);
    uint32_t root = builder_function(b, "loop");
    uint32_t labels = builder_labels(b, (const char *const[]){"kind", "big order", NULL});
    for (unsigned round = 0; round < 600; round++) {
        if (!builder_thread(b, 1 + round % 3)->depth)
            builder_enter(b, root);
        builder_use_labels(b, round % 7 < 3 ? labels : 0);
        play_calls(b, &random, 0, 0);
        if (round % 11 == 0)
            play_fiber(b, &random, root);
        if (round % 50 == 0) {
            b->costs = costs_of(30 + next_random(&random) % 30, 40, 3 + round % 4);
            builder_flush(b);
        }
    }
    builder_exit(b);
}

static void build_medley(struct trace_builder *b)
{
    build_medley_from(b, 1);
}

static void build_other_medley(struct trace_builder *b)
{
    build_medley_from(b, 2);
}

static uint32_t declared(struct trace_builder *b, const char *name, uint32_t flags, uint32_t line)
{
    return builder_function_record(b, (struct function_record){.offset = line,
                                                               .flags = flags,
                                                               .symbol = span_of_text(name),
                                                               .unit = span_of_text("hot.c")});
}

/* Samples find `crunch` on line 3 of hot.c for 300 ms, and on line 4 for 100 ms. `rare` has two. */
static void build_samples(struct trace_builder *b)
{
    b->process.sample_ns = MS;
    b->process.run_id++; /* so that no other trace here is its sibling */
    uint32_t crunch = declared(b, "crunch", FUNCTION_DECLARED, 1);
    uint32_t lines[] = {declared(b, "", FUNCTION_ZONE | FUNCTION_LINE, 3),
                        declared(b, "", FUNCTION_ZONE | FUNCTION_LINE, 4)};
    builder_mark(b);
    builder_resume(b, crunch, false);
    for (unsigned i = 0; i < 40; i++) {
        builder_resume(b, lines[i % 4 == 3], false);
        builder_spend(b, 10 * MS);
        builder_exit(b);
    }
    builder_resume(b, builder_function(b, "rare"), false);
    builder_spend(b, 2 * MS);
    builder_exit(b);
    builder_exit(b);
}

const struct named_trace AWKWARD_TRACES[] = {
    {"spike", build_spike},     {"requests", build_requests},
    {"thirds", build_thirds},   {"maze", build_maze},
    {"before", build_before},   {"after", build_after},
    {"medley", build_medley},   {"other-medley", build_other_medley},
    {"samples", build_samples}, {0},
};
