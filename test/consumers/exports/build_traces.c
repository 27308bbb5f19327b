/* Writes traces into the current folder with times that no real run gives on demand. */
#include "test/support/trace_builder.h"

static void save(struct trace_builder *builder, const char *path)
{
    builder_end(builder);
    builder_write_file(path, buffer_span(&builder->writer.out));
    builder_destroy(builder);
}

/* Calls that start together, end together, or take no time, before, between and after others. */
static void write_ties(void)
{
    struct trace_builder *b = builder_create();
    uint32_t outer = builder_function(b, "outer"), middle = builder_function(b, "middle");
    uint32_t inner = builder_function(b, "inner"), instant = builder_function(b, "instant");
    for (int round = 0; round < 2; round++) {
        builder_enter(b, outer);
        builder_call(b, instant, 0);
        builder_enter(b, middle);
        builder_call(b, inner, 10);
        builder_call(b, instant, 0);
        builder_exit(b);
        builder_call(b, instant, 0);
        builder_enter(b, middle);
        builder_enter(b, inner);
        builder_wait(b, 20);
        builder_exit(b);
        builder_exit(b);
        builder_exit(b);
    }
    save(b, "ties.trc");
}

static void write_deep(void)
{
    struct trace_builder *b = builder_create();
    uint32_t down = builder_function(b, "down");
    for (int i = 0; i < 300; i++) {
        builder_enter(b, down);
        builder_spend(b, 1);
    }
    builder_wait(b, 100);
    for (int i = 0; i < 300; i++) {
        builder_exit(b);
        builder_spend(b, 1);
    }
    save(b, "deep.trc");
}

static void write_gap(void)
{
    struct trace_builder *b = builder_create();
    uint32_t work = builder_function(b, "work");
    builder_call(b, work, 10);
    builder_suspend(b);
    builder_spend(b, 50);
    builder_switch(b, 0);
    builder_gap(b, 8);
    builder_call(b, work, 10);
    save(b, "gap.trc");
}

/* The same process and thread ids on two hosts. The later rank starts later, and has a faster
 * clock. */
static void write_twin(const char *host, uint64_t rank, const char *path)
{
    struct trace_builder *b = builder_create();
    b->process.host = span_of_text(host);
    b->process.pid = 7;
    b->process.rank = span_of_text(rank ? "1" : "0");
    b->start_wall_ns += 5000 * rank;
    b->ticks_per_us *= 1 + rank;
    builder_call(b, builder_zone(b, host), 100 * (1 + rank));
    save(b, path);
}

int main(void)
{
    write_ties();
    write_deep();
    write_gap();
    write_twin("east", 0, "east.trc");
    write_twin("west", 1, "west.trc");
    return 0;
}
