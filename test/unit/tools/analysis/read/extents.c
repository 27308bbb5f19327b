/* Loading only some chunks of a trace, as `trace-ctl top` does. */
#include "test/support/reader_support.h"
#include "tools/analysis/merge/load.h"

enum { STRETCHES = 4 };

/* Stretch n has 2^n calls, so the total tells which stretches were read. */
static void expect_skips(size_t padding_bytes)
{
    struct trace_builder *builder = builder_create();
    uint32_t work = builder_function(builder, "work");
    builder_flush(builder);
    struct file_extent names = {0, builder->writer.out.bytes}, stretches[STRETCHES];
    for (int i = 0; i < STRETCHES; i++) {
        size_t start = builder->writer.out.bytes;
        for (int call = 0; call < 1 << i; call++)
            builder_call(builder, work, 100);
        builder_flush(builder);
        stretches[i] = (struct file_extent){start, builder->writer.out.bytes - start};
        for (size_t end = builder->writer.out.bytes;
             builder->writer.out.bytes < end + padding_bytes;)
            builder_note(builder, "padding");
    }
    builder_end(builder);

    struct file_extent kept[] = {names, stretches[1], stretches[1], stretches[3]};
    struct profile_excerpt excerpt = {kept, sizeof kept / sizeof *kept, ""};
    struct profile_error error;
    struct profile *profile = profile_load(&(const char *){builder_save(builder)}, 1,
                                           &(struct profile_options){.excerpt = &excerpt}, &error);
    cr_assert(profile, "%s", error.message);
    cr_expect_eq(profile->processes->totals.calls, 2 + 8);
    cr_expect_eq(profile->ended, ENDED_EXIT, "what follows the last extent is read");
    profile_destroy(profile);
    builder_destroy(builder);
}

Test(reader_extents, chunks_that_were_read_ahead_are_skipped)
{
    expect_skips(0);
}

Test(reader_extents, chunks_beyond_what_was_read_are_skipped)
{
    expect_skips(8 << 10);
}
