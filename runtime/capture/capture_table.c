#include "runtime/capture/capture_table.h"

#include "runtime/capture/capture_names.h"
#include "runtime/platform/text.h"
#include "runtime/state/heap.h"

/* Deeper rows give their depth as a number, or a long recursion would take quadratic room. */
enum { COLUMN_BYTES = 10, INDENTED_LEVELS = 32 };

struct links {
    uint32_t first_child, next_sibling;
};

static void put_spaces(size_t count, struct buffer *out)
{
    while (count--)
        buffer_put(out, " ", 1);
}

/* Empties the cell. */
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

static void put_row(const struct path_tree *tree, uint32_t node, const struct path_time *time,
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
    uint64_t level = tree->details[node].depth - 1;
    put_spaces(2 * (level < INDENTED_LEVELS ? level : INDENTED_LEVELS), out);
    if (level >= INDENTED_LEVELS)
        text_append(out, "[%zu] ", level + 1);
    capture_names_append(tree->nodes[node].frame / 2, out);
    buffer_put(out, "\n", 1);
}

void capture_table_append(const struct path_tree *tree, const struct path_time *times,
                          struct buffer *out)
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
        put_row(tree, node, &times[node], &cell, out);
        uint32_t next = links[node].first_child;
        for (; next == PATH_EMPTY && node != PATH_EMPTY; node = tree->nodes[node].parent)
            next = links[node].next_sibling;
        node = next;
    }
    buffer_deinit(&cell);
    heap_free(links, tree->count * sizeof *links);
}
