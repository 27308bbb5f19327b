/* The parts that exports are built from: the wire format, the spool and nesting. */
#include <criterion/criterion.h>
#include <errno.h>
#include <stdlib.h>

#include "tools/analysis/base/append.h"
#include "tools/analysis/output/exports/nesting.h"
#include "tools/analysis/output/exports/protobuf.h"

Test(export_parts, protobuf_fields)
{
    struct buffer out = {0};
    protobuf_put_number(&out, 1, 150);
    size_t opened = protobuf_open(&out, 60);
    protobuf_put_text(&out, 2, "é\xff");
    protobuf_close(&out, opened);
    static const char EXPECTED[] = "\x08\x96\x01\xe2\x03\x08\x12\x06é\\xff";
    cr_expect(span_equal(buffer_span(&out), span_of_text(EXPECTED)));
    buffer_deinit(&out);
}

Test(export_parts, a_long_value_moves_to_make_room_for_its_length)
{
    struct buffer out = {0}, expected = {0};
    size_t outer = protobuf_open(&out, 1), inner = protobuf_open(&out, 2);
    append_repeated(&out, "abc", 5461);
    protobuf_close(&out, inner);
    protobuf_close(&out, outer);
    append(&expected, "\x0a\x82\x80\x01\x12\xff\x7f");
    append_repeated(&expected, "abc", 5461);
    cr_expect(span_equal(buffer_span(&out), buffer_span(&expected)));
    buffer_deinit(&out);
    buffer_deinit(&expected);
}

Test(export_parts, a_spool_gives_back_more_than_it_keeps_in_memory)
{
    enum { COUNT = 400000 };
    struct spool spool = {0};
    bool same = true;
    for (uint64_t i = 0; i < COUNT; i++)
        same &= spool_push(&spool, (uint64_t[]){i, ~i, i}, 8 + i % 17);
    cr_expect(spool.file_bytes > 2 * spool.top.capacity);
    for (uint64_t i = COUNT, item[3]; same && i-- > 0;)
        same = spool_pop(&spool, item, 8 + i % 17) &&
               memcmp(item, (uint64_t[]){i, ~i, i}, 8 + i % 17) == 0;
    cr_expect(same);
    cr_expect(!spool_pop(&spool, &same, 1) && spool.error == 0);
    spool_deinit(&spool);
}

Test(export_parts, a_spool_without_a_folder_fails)
{
    setenv("TMPDIR", "/nonexistent", 1);
    struct spool spool = {0};
    uint64_t item = 0;
    while (item < 1000000 && spool_push(&spool, &item, sizeof item))
        item++;
    cr_expect(spool.error == ENOENT);
    cr_expect(!spool_pop(&spool, &item, sizeof item));
    spool_deinit(&spool);
}

#define SLICE(name, on, level, start, end)                                                         \
    {                                                                                              \
        .function = (name), .track = (on), .depth = (level), .start_ns = (start), .end_ns = (end)  \
    }

static void expect_edges(const struct slice *slices, size_t count, uint32_t track,
                         const char *expected)
{
    struct nesting nesting = {0};
    for (size_t i = 0; i < count; i++)
        cr_assert(nesting_add(&nesting, &slices[i]));
    cr_assert(nesting_sort(&nesting, 2));
    struct buffer text = {0};
    struct slice slice;
    for (bool begins; nesting_next(&nesting, &slice, &begins);) {
        if (slice.track == track && begins)
            append_format(&text, "(%c%d", (int)slice.function, (int)slice.start_ns);
        else if (slice.track == track)
            append_format(&text, " %d)", (int)slice.end_ns);
    }
    cr_expect_str_eq(terminated(&text), expected);
    buffer_deinit(&text);
    nesting_deinit(&nesting);
}

Test(export_parts, nesting_follows_depth_where_times_are_equal)
{
    static const struct slice SLICES[] = {
        SLICE('z', 0, 1, 0, 0), SLICE('c', 0, 2, 0, 5), SLICE('y', 1, 1, 2, 3),
        SLICE('z', 0, 2, 5, 5), SLICE('b', 0, 1, 0, 5), SLICE('x', 1, 0, 2, 3),
        SLICE('z', 0, 1, 5, 5), SLICE('a', 0, 0, 0, 5), SLICE('a', 0, 0, 5, 9),
    };
    expect_edges(SLICES, 9, 0, "(a0(z0 0)(b0(c0 5)(z5 5) 5)(z5 5) 5)(a5 9)");
    expect_edges(SLICES, 9, 1, "(x2(y2 3) 3)");
}

Test(export_parts, a_slice_whose_caller_is_missing_stays_out_of_the_next_one)
{
    static const struct slice SLICES[] = {SLICE('b', 0, 3, 1, 2), SLICE('a', 0, 0, 4, 6)};
    expect_edges(SLICES, 2, 0, "(b1 2)(a4 6)");
}
