/* Builds the traces that the report's tests open, with exact times: html-traces NAME FILE. */
#include <stdio.h>
#include <string.h>

#include "test/consumers/html/traces.h"

static void recurse(struct trace_builder *b, uint32_t outer, uint32_t inner, unsigned depth)
{
    builder_enter(b, outer);
    builder_spend(b, 300 * US);
    builder_enter(b, inner);
    builder_spend(b, 200 * US);
    if (depth > 1)
        recurse(b, outer, inner, depth - 1);
    builder_exit(b);
    builder_exit(b);
}

/* The main thread parses for 4 ms, draws for 3 ms and sleeps for 3 ms. A worker hashes meanwhile.
 * The older version parses in half the time, and compresses instead of sleeping. */
static void build_shop(struct trace_builder *b, bool is_older)
{
    uint32_t start = builder_function(b, "main"), parse = builder_function(b, "parse");
    uint32_t token = builder_function(b, "token"), draw = builder_function(b, "draw");
    uint32_t layout = builder_function(b, "layout"), work = builder_function(b, "work");
    uint32_t rest = builder_function(b, is_older ? "compress" : "nap");
    b->costs =
        (struct hook_costs){.inner = 100 * COST_UNITS_PER_TICK, .outer = 200 * COST_UNITS_PER_TICK};
    builder_enter(b, start);
    builder_enter(b, parse);
    for (unsigned i = 0; i < 100; i++)
        builder_call(b, token, i == 50 ? 1020 * US : is_older ? 5 * US : 20 * US);
    builder_spend(b, is_older ? 485 * US : 1000 * US);
    builder_exit(b);
    recurse(b, draw, layout, 6);
    builder_enter(b, rest);
    if (is_older) {
        builder_spend(b, 3 * MS);
    } else {
        builder_wait_as(b, 2 * MS, WAIT_BLOCKED);
        builder_wait_as(b, 1 * MS, WAIT_PREEMPTED);
    }
    builder_exit(b);
    builder_exit(b);

    builder_thread(b, 2)->record.name = span_of_text("worker");
    builder_enter(b, work);
    builder_spend(b, 1500 * US);
    builder_call(b, token, 500 * US);
    builder_exit(b);
}

static void build_new_shop(struct trace_builder *b)
{
    build_shop(b, false);
}

static void build_old_shop(struct trace_builder *b)
{
    build_shop(b, true);
}

static void build_names(struct trace_builder *b)
{
    static const char *const NAMES[] = {
        "</script><script>document.title='broken'</script>",
        "<!--<script>",
        "<img src=x onerror=alert(1)>",
        "\"quoted\" 'twice' &amp; \\",
        "two\nlines\x1b[31m",
        "bad\xff\xc0utf8",
        "__proto__",
    };
    for (uint32_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++) {
        builder_thread(b, i + 1)->record.name = span_of_text(NAMES[i]);
        builder_call(b, builder_function(b, NAMES[i]), MS);
    }
    builder_note(b, NAMES[0]);
}

static void build_crowd(struct trace_builder *b)
{
    uint32_t serve = builder_function(b, "serve"), idle = builder_function(b, "idle");
    b->ring_slots = 64;
    builder_call(b, serve, 50 * MS);
    for (uint32_t thread = 2; thread <= 11001; thread++) {
        builder_thread(b, thread);
        builder_enter(b, idle);
        builder_spend(b, US);
        builder_wait(b, 40 * MS);
        builder_exit(b);
    }
}

uint32_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(*state >> 33);
}

static void branch(struct trace_builder *b, uint64_t *random, unsigned levels)
{
    enum { FUNCTIONS = 2000, FAN_OUT = 5 };
    uint32_t first = next_random(random);
    for (uint32_t i = 0; levels && i < FAN_OUT; i++) {
        builder_enter(b, 1 + (first + i) % FUNCTIONS);
        builder_spend(b, 100 + next_random(random) % 10000);
        branch(b, random, levels - 1);
        builder_exit(b);
    }
}

/* 488,280 paths with random times, which deflate badly. */
static void build_forest(struct trace_builder *b)
{
    for (unsigned i = 0; i < 2000; i++) {
        char name[32];
        snprintf(name, sizeof name, "step_%u", i);
        builder_function(b, name);
    }
    branch(b, &(uint64_t){1}, 8);
}

/* The names alone would deflate to more than a report may hold. */
static void build_verbose(struct trace_builder *b)
{
    uint64_t random = 1;
    for (unsigned i = 0; i < 25000; i++) {
        char name[256] = "";
        for (size_t at = 0; at + 1 < sizeof name; at++)
            name[at] = (char)('a' + next_random(&random) % 26);
        builder_call(b, builder_function(b, name), 100 + i);
    }
}

static void build_abyss(struct trace_builder *b)
{
    enum { DEPTH = 20000 };
    uint32_t descend = builder_function(b, "descend");
    for (unsigned i = 0; i < DEPTH; i++) {
        builder_enter(b, descend);
        builder_spend(b, 100);
    }
    for (unsigned i = 0; i < DEPTH; i++)
        builder_exit(b);
}

static void build_sliver(struct trace_builder *b)
{
    builder_call(b, builder_function(b, "bulk"), 10 * MS);
    builder_call(b, builder_function(b, "crumb"), 12 * US);
    builder_call(b, builder_function(b, "speck"), 4 * US);
}

/* The first call of `fetch` lasts longer, but mostly while another fiber runs. */
static void build_fibers(struct trace_builder *b)
{
    uint32_t fetch = builder_function(b, "fetch");
    builder_enter(b, fetch);
    builder_spend(b, 2 * MS);
    builder_switch(b, 1);
    builder_call(b, fetch, 5 * MS);
    builder_switch(b, 0);
    builder_resume(b, fetch, false);
    builder_spend(b, 1 * MS);
    builder_exit(b);
}

/* `steady` works for 6 ms. `dense` seems to take longer, but that is little beside the cost of its
 * hooks. `holder` has 4 ms, with 3,000 untimed calls of `tiny`. */
static void build_doubts(struct trace_builder *b)
{
    uint32_t dense = builder_function(b, "dense"), tiny = builder_function(b, "tiny");
    b->process.tiny_ns = US;
    b->costs = (struct hook_costs){.inner = 100 * COST_UNITS_PER_TICK,
                                   .uncertainty = 80 * COST_UNITS_PER_TICK};
    builder_enter(b, builder_function(b, "main"));
    builder_call(b, builder_function(b, "steady"), 6 * MS + 100);
    for (unsigned i = 0; i < 100000; i++)
        builder_call(b, dense, 100 + 80);
    builder_enter(b, builder_function(b, "holder"));
    for (unsigned i = 0; i < 3000; i++) {
        builder_enter_untimed(b, tiny);
        builder_exit_untimed(b);
    }
    builder_spend(b, 4 * MS + 100);
    builder_exit(b);
    builder_spend(b, 100);
    builder_exit(b);
}

static void build_early_rank(struct trace_builder *b)
{
    b->process.rank = span_of_text("0");
    builder_call(b, builder_function(b, "solve"), 2 * MS);
}

static void build_late_rank(struct trace_builder *b)
{
    b->process.rank = span_of_text("1");
    b->process.trace_id++;
    b->start_wall_ns += 3 * MS;
    builder_call(b, builder_function(b, "solve"), 5 * MS);
}

static void build_nothing(struct trace_builder *b)
{
    (void)b;
}

static const struct named_trace TRACES[] = {
    {"shop", build_new_shop},       {"old-shop", build_old_shop},
    {"names", build_names},         {"crowd", build_crowd},
    {"forest", build_forest},       {"abyss", build_abyss},
    {"sliver", build_sliver},       {"verbose", build_verbose},
    {"nothing", build_nothing},     {"fibers", build_fibers},
    {"doubts", build_doubts},       {"early-rank", build_early_rank},
    {"late-rank", build_late_rank}, {0},
};

static bool write_trace(const struct named_trace *trace, const char *name, const char *file)
{
    while (trace->name && strcmp(trace->name, name) != 0)
        trace++;
    if (!trace->name)
        return false;
    struct trace_builder *builder = builder_create();
    trace->build(builder);
    builder_end(builder);
    builder_write_file(file, buffer_span(&builder->writer.out));
    builder_destroy(builder);
    return true;
}

int main(int argc, char **argv)
{
    if (argc == 3 &&
        (write_trace(TRACES, argv[1], argv[2]) || write_trace(AWKWARD_TRACES, argv[1], argv[2])))
        return 0;
    fputs("usage: html-traces NAME FILE\n", stderr);
    return 2;
}
