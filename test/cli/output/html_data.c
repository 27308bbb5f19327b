/* The data inside the HTML report, without a browser. test/consumers/html/ tests the page itself.
 */
#include <stdlib.h>
#include <zlib.h>

#include "core/base/array.h"
#include "test/support/cli_harness.h"
#include "tools/analysis/output/html/pruning.h"

CLI_SUITE(html_data);

enum { NODE_NUMBERS = 26, EXCLUSIVE_RAW = 8, EXCLUSIVE_PREEMPTED = 12 };
enum { CELL_NUMBERS = 4, CELL_TICKS = 3, DETAIL_NUMBERS = 7, DETAIL_PREEMPTED = 4 };

static json_t *data_of(const char *arguments)
{
    cli_must(cli_text("$ANALYZE %s -o report.html && sed -e '1,/id=\"data\"/d' -e '/^</d' "
                      "report.html | base64 -d >data",
                      arguments));
    static uint8_t deflated[1 << 16], text[1 << 20];
    FILE *file = fopen("data", "rb");
    cr_assert(file);
    size_t deflated_bytes = fread(deflated, 1, sizeof deflated, file);
    fclose(file);
    uLongf bytes = sizeof text;
    cr_assert(uncompress(text, &bytes, deflated, deflated_bytes) == Z_OK);
    json_t *data = json_loadb((const char *)text, bytes, 0, NULL);
    cr_assert(data);
    return data;
}

static json_int_t sum_of(const json_t *list, size_t first, size_t stride)
{
    json_int_t sum = 0;
    for (size_t i = first; i < json_array_size(list); i += stride)
        sum += json_integer_value(json_array_get(list, i));
    return sum;
}

static json_int_t sum_of_steps(const json_t *data, const char *key, size_t first, size_t stride)
{
    const json_t *steps = json_object_get(json_object_get(data, "timeline"), key);
    json_int_t sum = 0;
    for (size_t i = 0; i < json_array_size(steps); i++)
        sum += sum_of(json_array_get(steps, i), first, stride);
    return sum;
}

Test(html_data, pruned_paths_keep_their_time_in_the_tree_and_in_the_steps)
{
    cli_save(cli_sample(), "out.trc");
    json_t *data = data_of("--depth 2");
    const json_t *tree = json_object_get(data, "tree");
    cr_expect(sum_of(tree, EXCLUSIVE_RAW, NODE_NUMBERS) == 1850);
    cr_expect(json_array_size(json_object_get(data, "functions")) == 4);
    cr_expect(sum_of_steps(data, "steps", CELL_TICKS, CELL_NUMBERS) == 1850);
    json_decref(data);
}

Test(html_data, preemption_is_in_the_tree_and_in_the_steps)
{
    struct trace_builder *builder = cli_letters();
    cli_play(builder, "a 100");
    builder_wait_as(builder, 400, WAIT_BLOCKED);
    builder_wait_as(builder, 800, WAIT_PREEMPTED);
    cli_play(builder, "100 .");
    cli_save(builder, "out.trc");
    json_t *data = data_of("");
    cr_expect(sum_of(json_object_get(data, "tree"), EXCLUSIVE_PREEMPTED, NODE_NUMBERS) == 800);
    cr_expect(sum_of_steps(data, "details", DETAIL_PREEMPTED, DETAIL_NUMBERS) == 800);
    json_decref(data);
}

Test(html_data, a_pipe_gives_a_timeline_too)
{
    cli_save(cli_sample(), "sample");
    cli_must("mkfifo pipe && (cat sample >pipe &)");
    json_t *data = data_of("pipe");
    cr_expect(json_object_get(data, "timeline"));
    json_decref(data);
}

Test(html_data, the_earlier_of_equal_weights_is_kept)
{
    static const double WEIGHTS[] = {1, 2, NEVER_KEPT, 1, 3, 1};
    static const char *const KEPT[] = {"......", "....x.", ".x..x.", "xx..x.",
                                       "xx.xx.", "xx.xxx", "xx.xxx", "xx.xxx"};
    for (size_t limit = 0; limit < COUNT_OF(KEPT); limit++) {
        bool *kept = keep_heaviest(WEIGHTS, strlen(KEPT[limit]), limit);
        cr_assert(kept);
        for (size_t i = 0; KEPT[limit][i]; i++)
            cr_expect(kept[i] == (KEPT[limit][i] == 'x'), "item %zu of %zu", i, limit);
        free(kept);
    }
}

Test(html_data, ranks_are_named_and_lined_up_by_the_wall_clock)
{
    enum { CALL_NUMBERS = 9, CALL_START = 3, LATE_NS = 5000 };
    for (uint64_t rank = 0; rank < 2; rank++) {
        struct trace_builder *builder = cli_letters();
        builder->process.rank = span_of_text(rank ? "1" : "0");
        builder->start_wall_ns += LATE_NS * rank;
        cli_play(builder, "a 1000 .");
        cli_save(builder, cli_text("%d.trc", (int)rank));
    }
    json_t *data = data_of(".");
    const json_t *timeline = json_object_get(data, "timeline");
    const json_t *lane = json_array_get(json_object_get(timeline, "lanes"), 1);
    cli_expect_text(json_string_value(json_object_get(lane, "name")), "rank 1: main [1001]");
    cr_expect(json_integer_value(json_object_get(lane, "rank")) == 1);
    const json_t *calls = json_object_get(json_object_get(timeline, "calls"), "numbers");
    cr_expect(json_array_size(calls) == 2 * (size_t)CALL_NUMBERS);
    cr_expect(sum_of(calls, CALL_START, CALL_NUMBERS) == LATE_NS);
    json_decref(data);
}
