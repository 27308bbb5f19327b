#include "test/support/journal_builder.h"

size_t written(const struct trace_builder *builder)
{
    return builder->writer.out.bytes;
}

void call_work(struct trace_builder *builder, uint64_t calls)
{
    for (uint64_t i = 0; i < calls; i++)
        builder_call(builder, WORK, 100);
}

struct buffer take_events(struct trace_builder *builder)
{
    size_t start = written(builder);
    builder_flush(builder);
    return builder_cut(builder, start);
}

void drop_events(struct trace_builder *builder)
{
    struct buffer events = take_events(builder);
    buffer_deinit(&events);
}
