#include "tools/analysis/output/exports/call_tree.h"

#include <errno.h>
#include <stdlib.h>

#include "tools/analysis/output/base/numbers.h"
#include "tools/analysis/report/values/usage.h"

void costs_add(struct costs *sum, const struct costs *costs)
{
    for (size_t i = 0; i < MEASURE_COUNT; i++)
        sum->of[i] += costs->of[i];
}

const char *call_tree_time_name(const struct report *report, enum measure time)
{
    if (time == MEASURE_RUNNING)
        return report->selection.raw ? "raw running time" : "net running time";
    return report->selection.raw ? "raw wall time" : "net wall time";
}

static struct costs costs_of(const struct report *report, const struct row *row)
{
    const struct profile_usage *usage =
        report->selection.weighs_bytes ? row_allocations(report, row) : NULL;
    if (usage)
        return (struct costs){{usage->count, usage->bytes, usage->live_bytes}};
    struct selection wall = {.raw = report->selection.raw}, running = wall;
    running.running = true;
    return (struct costs){
        {row->calls, selected_ns(&wall, &row->inclusive), selected_ns(&running, &row->inclusive)}};
}

static bool add_node(struct call_tree *tree, const struct report *report, const struct row *row)
{
    uint32_t parent = (uint32_t)tree->count - 1;
    struct call_node caller;
    for (; parent != PROFILE_NONE; parent = caller.parent) {
        packed_array_get(&tree->nodes, parent, &caller);
        if (caller.depth < row->depth)
            break;
    }
    struct call_node node = {
        .parent = parent,
        .function = row->function,
        .depth = row->depth,
        .labels = PATH_AT(report->profile, row->subject)->labels,
        .own = costs_of(report, row),
    };
    if (tree->places[row->function] == PROFILE_NONE) {
        tree->places[row->function] = (uint32_t)tree->function_count;
        tree->functions[tree->function_count++] = row->function;
    }
    for (enum measure measure = report->selection.weighs_bytes ? MEASURE_CALLS : MEASURE_WALL;
         parent != PROFILE_NONE && measure < MEASURE_COUNT; measure++)
        caller.own.of[measure] -= node.own.of[measure];
    return packed_array_put(&tree->nodes, tree->count++, &node) &&
           (parent == PROFILE_NONE || packed_array_put(&tree->nodes, parent, &caller));
}

static bool add_up(struct call_tree *tree)
{
    bool ok = true;
    for (size_t i = tree->count; ok && i-- > 0;) {
        struct call_node *node = NODE_AT(tree, i), *caller = NODE_AT(tree, node->parent);
        costs_add(&node->whole, &node->own);
        costs_add(node->parent == PROFILE_NONE ? &tree->total : &caller->whole, &node->whole);
        ok = packed_array_put(&tree->nodes, i, node) &&
             (node->parent == PROFILE_NONE || packed_array_put(&tree->nodes, node->parent, caller));
    }
    return ok;
}

static bool warn_of_lost_bytes(const struct call_tree *tree, struct profile *profile)
{
    size_t count;
    uint64_t bytes = 0;
    for (const struct profile_usage *usage = profile_usage(profile, &count); count--; usage++)
        bytes += usage->kind == USAGE_ALLOCATIONS ? usage->bytes : 0;
    bytes -= tree->total.of[MEASURE_WALL];
    return !bytes ||
           profile_warn(profile, "the export leaves out %s that none of its functions allocated",
                        number_size(bytes).text);
}

static bool warn_of_cuts(const struct call_tree *tree, const struct report *report, uint32_t levels)
{
    struct profile *profile = report->profile;
    if (report->selection.weighs_bytes)
        return warn_of_lost_bytes(tree, profile);
    if (tree->count == profile->path_count)
        return true;
    struct costs all = costs_of(report, &report->total);
    uint64_t lost_ns = all.of[tree->time] - tree->total.of[tree->time];
    uint64_t lost_calls = all.of[MEASURE_CALLS] - tree->total.of[MEASURE_CALLS];
    struct buffer text = {0};
    append(&text, "the export leaves out ");
    put_counted(&text, profile->path_count - tree->count, "path", "paths");
    if (lost_calls) {
        append(&text, " with ");
        put_counted(&text, lost_calls, "call", "calls");
    }
    append(&text, "; the time stays with the callers");
    if (lost_ns)
        append_format(&text, ", but for %s that has no caller", number_duration(lost_ns).text);
    if (tree->count < report->row_count)
        append_format(&text, "; it stops at %s levels unless --depth says otherwise",
                      number_count(levels).text);
    bool warned = profile_warn(profile, "%s", terminated(&text)) && !text.failed;
    buffer_deinit(&text);
    return warned;
}

static bool warn_of_overflow(const struct call_tree *tree, struct profile *profile)
{
    for (size_t i = 0; i < tree->function_count; i++)
        if (profile->functions[tree->functions[i]].flags & FUNCTION_OVERFLOW)
            return profile_warn(profile,
                                "the export shows the paths that a summary had no room for as "
                                "one function, " OVERFLOW_NAME "; --by-function tells them apart");
    return true;
}

static bool build(struct call_tree *tree, struct report *report, uint32_t levels)
{
    struct profile *profile = report->profile;
    tree->nodes = PACKED_ARRAY_OF(struct call_node);
    tree->functions = calloc(profile->function_count + 1, sizeof *tree->functions);
    tree->places = calloc(profile->function_count + 1, sizeof *tree->places);
    if (!tree->functions || !tree->places)
        return false;
    for (size_t i = 0; i < profile->function_count; i++)
        tree->places[i] = PROFILE_NONE;
    for (size_t i = 0; i < report->row_count; i++) {
        const struct row *row = ROW_AT(report, i);
        bool is_shown = report->selection.depth || !levels || row->depth < levels;
        if (is_shown && !add_node(tree, report, row))
            return false;
    }
    return add_up(tree) && warn_of_cuts(tree, report, levels) && warn_of_overflow(tree, profile);
}

bool call_tree_init(struct call_tree *tree, struct report *report, uint32_t levels,
                    struct output *output)
{
    *tree = (struct call_tree){.time = report->selection.running ? MEASURE_RUNNING : MEASURE_WALL};
    bool built = build(tree, report, levels);
    if (!built)
        output->error = ENOMEM;
    return built;
}

void call_tree_deinit(struct call_tree *tree)
{
    packed_array_deinit(&tree->nodes);
    free(tree->functions);
    free(tree->places);
    *tree = (struct call_tree){0};
}
