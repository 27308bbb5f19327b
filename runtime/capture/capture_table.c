#include "runtime/capture/capture_table.h"

#include "runtime/capture/capture_names.h"
#include "runtime/platform/text.h"
#include "runtime/state/heap.h"

/* Deeper rows give their depth as a number, or a long recursion would take quadratic room. */
enum { COLUMN_BYTES = 10, INDENTED_LEVELS = 32 };

/* A list of callers has to fit on a screen, beside the top of the tree. */
enum { LISTED_PATHS = 6, LINE_BYTES = 100 };

struct links {
    uint32_t first_child, next_sibling;
};

static void put_spaces(size_t count, struct buffer *out)
{
    while (count--)
        buffer_put(out, " ", 1);
}

/* Appends the cell's text, aligned to the right, and empties the cell. */
static void put_cell(struct buffer *cell, struct buffer *out)
{
    put_spaces(cell->bytes < COLUMN_BYTES ? COLUMN_BYTES - cell->bytes : 0, out);
    text_append(out, "%s  ", text_of(cell));
    out->failed |= cell->failed;
    cell->bytes = 0;
}

static void put_duration(uint64_t ns, struct buffer *cell)
{
    static const char *const units[] = {"us", "ms", "s "};
    if (ns < 1000) {
        text_append(cell, "%zu ns", ns);
        return;
    }
    size_t unit = 0;
    uint64_t hundredth_ns = 10;
    for (; unit < 2 && (ns + hundredth_ns / 2) / hundredth_ns >= 100000; unit++)
        hundredth_ns *= 1000;
    uint64_t hundredths = (ns + hundredth_ns / 2) / hundredth_ns;
    text_append(cell, "%zu.%zu%zu %s", hundredths / 100, hundredths / 10 % 10, hundredths % 10,
                units[unit]);
}

static void put_figures(const struct path_tree *tree, uint32_t node, const struct path_time *time,
                        struct buffer *cell, struct buffer *out)
{
    text_append(cell, "%zu", tree->nodes[node].calls);
    put_cell(cell, out);
    const uint64_t times_ns[] = {time->inclusive.net_ns, time->exclusive.net_ns};
    for (size_t i = 0; i < 2; i++) {
        if (path_node_is_timed(&tree->nodes[node]))
            put_duration(times_ns[i], cell);
        else
            text_append(cell, "untimed");
        put_cell(cell, out);
    }
}

static void put_row(struct catalogs *catalogs, const struct path_tree *tree, uint32_t node,
                    const struct path_time *time, struct buffer *cell, struct buffer *out)
{
    put_figures(tree, node, time, cell, out);
    uint64_t level = tree->details[node].depth - 1;
    put_spaces(2 * (level < INDENTED_LEVELS ? level : INDENTED_LEVELS), out);
    if (level >= INDENTED_LEVELS)
        text_append(out, "[%zu] ", level + 1);
    capture_names_append(catalogs, tree->nodes[node].frame / 2, out);
    buffer_put(out, "\n", 1);
}

void capture_table_append(struct catalogs *catalogs, const struct path_tree *tree,
                          const struct path_time *times, struct buffer *out)
{
    struct links *links = heap_allocate(tree->count * sizeof *links);
    if (!links) {
        out->failed = true;
        return;
    }
    for (uint32_t node = tree->count - 1; node > PATH_EMPTY; node--) {
        struct links *parent = &links[tree->nodes[node].parent];
        links[node].next_sibling = parent->first_child;
        parent->first_child = node;
    }
    text_append(out, "     calls   inclusive   exclusive  function\n");
    struct buffer cell = {0};
    for (uint32_t node = links[PATH_EMPTY].first_child; node != PATH_EMPTY;) {
        put_row(catalogs, tree, node, &times[node], &cell, out);
        uint32_t next = links[node].first_child;
        for (; next == PATH_EMPTY && node != PATH_EMPTY; node = tree->nodes[node].parent)
            next = links[node].next_sibling;
        node = next;
    }
    buffer_deinit(&cell);
    heap_free(links, tree->count * sizeof *links);
}

/* Names the function of a node and then its callers, innermost first, until the line is full. The
 * direct caller is named however long the line gets. */
static void put_callers(struct catalogs *catalogs, const struct path_tree *tree, uint32_t node,
                        size_t line_start, struct buffer *out)
{
    capture_names_append(catalogs, tree->nodes[node].frame / 2, out);
    uint32_t direct_caller = tree->nodes[node].parent;
    for (node = direct_caller; node != PATH_EMPTY; node = tree->nodes[node].parent) {
        text_append(out, " <- ");
        size_t name_start = out->bytes;
        capture_names_append(catalogs, tree->nodes[node].frame / 2, out);
        if (node != direct_caller && out->bytes - line_start > LINE_BYTES) {
            out->bytes = name_start;
            text_append(out, "...");
            break;
        }
    }
    buffer_put(out, "\n", 1);
}

/* The marked node with the most calls or the most time, or PATH_EMPTY if none is marked. */
static uint32_t heaviest(const struct path_tree *tree, const struct path_time *times,
                         const uint8_t *marks, bool by_calls)
{
    uint32_t found = PATH_EMPTY;
    for (uint32_t node = 1; node < tree->count; node++)
        if (marks[node] &&
            (found == PATH_EMPTY ||
             (by_calls ? tree->nodes[node].calls > tree->nodes[found].calls
                       : times[node].inclusive.net_ns > times[found].inclusive.net_ns)))
            found = node;
    return found;
}

void capture_table_append_callers(struct catalogs *catalogs, const struct path_tree *tree,
                                  const struct path_time *times, uint8_t *marks, struct buffer *out)
{
    if (heaviest(tree, times, marks, true) == PATH_EMPTY)
        return;
    text_append(out, "     calls   inclusive   exclusive  function <- its callers\n");
    struct buffer cell = {0};
    for (size_t row = 0; row < LISTED_PATHS; row++) {
        /* The reader may be after either a count or a time, so each gets half of the rows. */
        uint32_t node = heaviest(tree, times, marks, row < LISTED_PATHS / 2);
        if (node == PATH_EMPTY)
            break;
        marks[node] = false;
        size_t line_start = out->bytes;
        put_figures(tree, node, &times[node], &cell, out);
        put_callers(catalogs, tree, node, line_start, out);
    }
    buffer_deinit(&cell);

    uint64_t paths = 0, calls = 0;
    for (uint32_t node = 1; node < tree->count; node++) {
        paths += marks[node] != 0;
        calls += marks[node] ? tree->nodes[node].calls : 0;
    }
    if (paths)
        text_append(out, "(and %zu more call%s on %zu more path%s)\n", calls, calls == 1 ? "" : "s",
                    paths, paths == 1 ? "" : "s");
}
