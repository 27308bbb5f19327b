// The project's own tables, held to their costs by the assertions of <trace/criterion.h>.
#include "core/replay/path_tree.h"
#include "tools/analysis/base/keyed_table.h"

#include <trace/criterion.h>

static void fill_table(size_t items)
{
    struct keyed_table table = KEYED_TABLE_OF(int);
    for (uint64_t id = 0; id < items; id++)
        cr_assert_not_null(keyed_table_put(&table, KEY_OF_ID(id << 32)));
    keyed_table_deinit(&table);
}

static void fill_tree(size_t paths)
{
    struct path_tree tree;
    cr_assert(path_tree_init(&tree));
    for (uint32_t i = 0; i < paths; i++)
        cr_assert_neq(path_tree_child(&tree, i / 4, 2 * (i % 4 + 1)), PATH_EMPTY);
    path_tree_deinit(&tree);
}

// The sizes are at the same point between two doublings.
Test(keyed_table, compares_keys_a_linear_number_of_times)
{
    cr_assert_growth(fill_table, "slot_of/span_equal", TRACE_O_N, (1500, 6000, 24000));
}

Test(path_tree, is_searched_a_linear_number_of_times)
{
    cr_assert_growth(fill_tree, "path_tree_slot", TRACE_O_N, (1500, 6000, 24000));
}

Test(path_tree, grows_by_doubling)
{
    cr_assert_growth(fill_tree, "memory_resize", TRACE_O_LOG_N, (1500, 6000, 24000),
                     "it must not copy itself often");
}

Test(path_tree, finds_a_known_stack_without_searching)
{
    struct path_tree tree;
    cr_assert(path_tree_init(&tree));
    for (uint32_t depth = 0; depth < 100; depth++)
        path_tree_child(&tree, depth, 2);

    trace_capture *capture = trace_capture_begin();
    for (uint32_t depth = 0; depth < 100; depth++)
        path_tree_child(&tree, depth, 2);
    trace_capture_end(capture);

    cr_expect_calls_eq(capture, "path_tree_child", 100);
    cr_expect_not_called(capture, "path_tree_find");
    cr_expect_not_called(capture, "memory_resize");
    trace_capture_destroy(capture);
    path_tree_deinit(&tree);
}
