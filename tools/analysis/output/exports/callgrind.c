/* --format callgrind: the own costs of each function, and the costs of its calls to each other
 * function.
 *
 * Programs that read this format take a function's inclusive cost to be the sum of the calls to it.
 * That has two consequences. A call to a function that is already on the stack is counted, but
 * costs nothing. And a made-up function calls every root, because a root may also be called from
 * elsewhere. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "tools/analysis/base/keyed_table.h"
#include "tools/analysis/output/base/escape.h"
#include "tools/analysis/output/base/numbers.h"
#include "tools/analysis/output/exports/call_tree.h"
#include "tools/analysis/output/exports/credits.h"

static const char UNKNOWN[] = "???";
static const char *const EVENTS[MEASURE_COUNT] = {
    [MEASURE_CALLS] = "Calls", [MEASURE_WALL] = "Wall_ns", [MEASURE_RUNNING] = "Running_ns"};

/* A function of the call graph. The first vertex is the made-up caller of the roots, and the tree's
 * functions follow in their order. */
struct vertex {
    const char *name, *file, *object;
    uint32_t line;
    uint32_t open_nodes;
    bool named; /* the name has been written once, so its number is enough from now on */
    struct costs own;
};

struct edge {
    uint32_t caller, callee;
    uint64_t calls;
    struct costs costs;
};

struct callgrind {
    struct report *report;
    struct output *output;
    struct call_tree tree;
    struct vertex *vertices;
    struct keyed_table edges;
    struct keyed_table files, objects; /* the number that each name has in the output */
    enum measure events[MEASURE_COUNT];
    size_t event_count;
};

static uint32_t vertex_of(const struct call_tree *tree, uint32_t node)
{
    return node == PROFILE_NONE ? 0 : tree->places[NODE_AT(tree, node)->function] + 1;
}

static const char *or_unknown(const char *text)
{
    return text && text[0] ? text : UNKNOWN;
}

/* callgrind_annotate strips its current folder from the file of a caller, but not from the file of
 * a callee, which would split a function in two. An absolute path gets "/." in front, because no
 * current folder starts with "/./". */
static const char *file_of(struct symbolizer *symbolizer, uint32_t function)
{
    const char *path = or_unknown(symbolizer_source_path(symbolizer, function));
    if (path[0] != '/')
        return path;
    struct buffer text = {0};
    append_format(&text, "/.%s", path);
    return symbolizer_keep(symbolizer, &text);
}

static void describe_vertices(struct callgrind *graph)
{
    struct report *report = graph->report;
    graph->vertices[0] = (struct vertex){.name = "(all)", .file = UNKNOWN, .object = UNKNOWN};
    for (size_t i = 0; i < graph->tree.function_count; i++) {
        uint32_t function = graph->tree.functions[i];
        uint32_t module = report->profile->functions[function].module;
        graph->vertices[i + 1] = (struct vertex){
            .name = or_unknown(display_name(&report->display_names, function)),
            .file = file_of(report->symbolizer, function),
            .object =
                or_unknown(module == PROFILE_NONE ? NULL : report->profile->modules[module].path),
            .line = symbolizer_locate(report->symbolizer, function)->line,
        };
    }
}

static int compare_edges(const void *left, const void *right)
{
    const struct edge *a = left, *b = right;
    if (a->caller != b->caller)
        return a->caller < b->caller ? -1 : 1;
    return (a->callee > b->callee) - (a->callee < b->callee);
}

/* This sorts the edges, after which they can no longer be looked up by key. */
static bool build_graph(struct callgrind *graph)
{
    const struct call_tree *tree = &graph->tree;
    graph->vertices = calloc(tree->function_count + 1, sizeof *graph->vertices);
    if (!graph->vertices)
        return false;
    describe_vertices(graph);
    for (uint32_t i = 0, previous = PROFILE_NONE; i < tree->count; previous = i++) {
        const struct call_node *node = NODE_AT(tree, i);
        for (; previous != node->parent; previous = NODE_AT(tree, previous)->parent)
            graph->vertices[vertex_of(tree, previous)].open_nodes--;
        uint32_t caller = vertex_of(tree, node->parent), callee = vertex_of(tree, i);
        struct edge *edge =
            keyed_table_put(&graph->edges, KEY_OF_ID((uint64_t)caller << 32 | callee));
        if (!edge)
            return false;
        edge->caller = caller;
        edge->callee = callee;
        edge->calls += node->own.of[MEASURE_CALLS];
        if (graph->vertices[callee].open_nodes++ == 0)
            costs_add(&edge->costs, &node->whole);
        costs_add(&graph->vertices[callee].own, &node->own);
    }
    if (graph->edges.count)
        qsort(graph->edges.items.data, graph->edges.count, sizeof(struct edge), compare_edges);
    return true;
}

/* Every name is written with a number in front, so a name that itself starts like such a number is
 * not misread. */
static void put_name(struct callgrind *graph, const char *key, size_t number, const char *new_name)
{
    struct buffer *out = &graph->output->text;
    append_format(out, "%s=(%zu)", key, number);
    if (new_name) {
        append(out, " ");
        /* A reader would skip a space that follows the number. */
        if (new_name[0] == ' ') {
            append(out, "\\x20");
            new_name++;
        }
        escape_for_terminal(out, new_name);
    }
    output_end_line(graph->output);
}

static void put_path(struct callgrind *graph, const char *key, struct keyed_table *numbers,
                     const char *path)
{
    size_t *number = keyed_table_put(numbers, span_of_text(path));
    if (!number) {
        graph->output->error = ENOMEM;
        return;
    }
    bool is_new = *number == 0;
    if (is_new)
        *number = numbers->count;
    put_name(graph, key, *number, is_new ? path : NULL);
}

static void put_function(struct callgrind *graph, const char *key, uint32_t index)
{
    struct vertex *vertex = &graph->vertices[index];
    put_name(graph, key, index + 1, vertex->named ? NULL : vertex->name);
    vertex->named = true;
}

static void end_with_costs(struct callgrind *graph, const struct costs *costs)
{
    for (size_t i = 0; i < graph->event_count; i++) {
        append(&graph->output->text, " ");
        put_integer(&graph->output->text, costs->of[graph->events[i]]);
    }
    output_end_line(graph->output);
}

/* callgrind_annotate adds the cost of an edge with zero calls to the caller's own cost. A frame
 * that was entered before the recording or the window therefore counts as one call in the edge's
 * header, though not in the column of calls. */
static void put_edge(struct callgrind *graph, const struct edge *edge)
{
    const struct vertex *caller = &graph->vertices[edge->caller];
    const struct vertex *callee = &graph->vertices[edge->callee];
    if (strcmp(caller->object, callee->object) != 0)
        put_path(graph, "cob", &graph->objects, callee->object);
    if (strcmp(caller->file, callee->file) != 0)
        put_path(graph, "cfi", &graph->files, callee->file);
    put_function(graph, "cfn", edge->callee);
    append_format(&graph->output->text, "calls=%" PRIu64 " %" PRIu32 "\n%" PRIu32,
                  edge->calls ? edge->calls : 1, callee->line, caller->line);
    end_with_costs(graph, &edge->costs);
}

static void put_body(struct callgrind *graph)
{
    struct buffer *out = &graph->output->text;
    const struct edge *edges = (const void *)graph->edges.items.data;
    size_t next = 0;
    for (uint32_t i = 0; i <= graph->tree.function_count; i++) {
        const struct vertex *vertex = &graph->vertices[i];
        append(out, "\n");
        put_path(graph, "ob", &graph->objects, vertex->object);
        put_path(graph, "fl", &graph->files, vertex->file);
        put_function(graph, "fn", i);
        put_integer(out, vertex->line);
        end_with_costs(graph, &vertex->own);
        for (; next < graph->edges.count && edges[next].caller == i; next++)
            put_edge(graph, &edges[next]);
    }
    append(out, "\ntotals:");
    end_with_costs(graph, &graph->tree.total);
}

static void put_command(const struct profile_process *process, struct buffer *out)
{
    append(out, "cmd: ");
    escape_for_terminal(out, or_unknown(process->program));
    for (size_t i = 1; i < process->argument_count; i++) {
        append(out, " ");
        escape_for_terminal(out, process->arguments[i]);
    }
    append(out, "\n");
}

/* The selected time comes first, because viewers sort by the first column of costs. */
static void put_header(struct callgrind *graph)
{
    const struct profile *profile = graph->report->profile;
    struct buffer *out = &graph->output->text;
    graph->events[0] = graph->tree.time;
    graph->events[1] = graph->tree.time == MEASURE_WALL ? MEASURE_RUNNING : MEASURE_WALL;
    graph->events[2] = MEASURE_CALLS;
    graph->event_count = profile->is_sampled ? 2 : 3;

    append(out, "# callgrind format\nversion: 1\ncreator: " EXPORTER "\n");
    if (profile->process_count == 1)
        append_format(out, "pid: %" PRIu64 "\n", profile->processes->pid);
    put_command(profile->processes, out);
    const char *note;
    for (size_t i = 0; (note = report_warning(graph->report, i)); i++) {
        append(out, "desc: Warning: ");
        escape_for_terminal(out, note);
        output_end_line(graph->output);
    }
    append(out, "positions: line\n");
    for (enum measure time = MEASURE_WALL; time <= MEASURE_RUNNING; time++)
        append_format(out, "event: %s : %s in ns\n", EVENTS[time],
                      call_tree_time_name(graph->report, time));
    append(out, "events:");
    for (size_t i = 0; i < graph->event_count; i++)
        append_format(out, " %s", EVENTS[graph->events[i]]);
    append(out, "\nsummary:");
    end_with_costs(graph, &graph->tree.total);
}

static void write_callgrind(struct report *report, struct output *output)
{
    struct callgrind graph = {
        .report = report,
        .output = output,
        .edges = KEYED_TABLE_OF(struct edge),
        .files = KEYED_TABLE_OF(size_t),
        .objects = KEYED_TABLE_OF(size_t),
    };
    if (call_tree_init(&graph.tree, report, 0, output) && build_graph(&graph)) {
        put_header(&graph);
        put_body(&graph);
    } else {
        output->error = ENOMEM;
    }
    call_tree_deinit(&graph.tree);
    free(graph.vertices);
    keyed_table_deinit(&graph.edges);
    keyed_table_deinit(&graph.files);
    keyed_table_deinit(&graph.objects);
}

const struct format FORMAT_CALLGRIND = {.name = "callgrind",
                                        .extension = ".callgrind",
                                        .file_prefix = "callgrind.out",
                                        .is_export = true,
                                        .write = write_callgrind};
