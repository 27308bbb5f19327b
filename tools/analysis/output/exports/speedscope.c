/* --format speedscope: the call tree as an "evented" profile, in which each path opens once and
 * lasts as long as all its calls together. A "sampled" profile would repeat the whole stack for
 * each path. */
#include "tools/analysis/output/base/escape.h"
#include "tools/analysis/output/base/numbers.h"
#include "tools/analysis/output/exports/call_tree.h"
#include "tools/analysis/output/exports/credits.h"

struct events {
    const struct call_tree *tree;
    struct output *output;
    uint64_t at_ns;
    uint32_t open; /* the innermost open node, or PROFILE_NONE */
    bool begun;
};

static void put_frames(const struct call_tree *tree, struct report *report, struct output *output)
{
    struct buffer *out = &output->text;
    for (size_t i = 0; i < tree->function_count; i++) {
        uint32_t function = tree->functions[i];
        const char *file = symbolizer_source_path(report->symbolizer, function);
        append(out, i ? ",\n{\"name\":" : "\n{\"name\":");
        escape_for_json(out, display_name(&report->display_names, function));
        if (file) {
            append(out, ",\"file\":");
            escape_for_json(out, file);
            append(out, ",\"line\":");
            put_integer(out, symbolizer_locate(report->symbolizer, function)->line);
        }
        append(out, "}");
        output_flush_if_full(output);
    }
}

static void put_event(struct events *events, const char *type, const struct call_node *node)
{
    struct buffer *out = &events->output->text;
    append(out, events->begun ? ",\n{\"type\":\"" : "\n{\"type\":\"");
    events->begun = true;
    append(out, type);
    append(out, "\",\"frame\":");
    put_integer(out, events->tree->places[node->function]);
    append(out, ",\"at\":");
    put_integer(out, events->at_ns);
    append(out, "}");
    output_flush_if_full(events->output);
}

/* A path's exclusive time is placed after the time of its callees, as in a flame graph. */
static void close_down_to(struct events *events, uint32_t kept)
{
    while (events->open != kept) {
        const struct call_node *node = NODE_AT(events->tree, events->open);
        events->at_ns += node->own.of[events->tree->time];
        put_event(events, "C", node);
        events->open = node->parent;
    }
}

static void put_events(const struct call_tree *tree, struct output *output)
{
    struct events events = {.tree = tree, .output = output, .open = PROFILE_NONE};
    for (uint32_t i = 0; i < tree->count; i++) {
        if (NODE_AT(tree, i)->whole.of[tree->time] == 0)
            continue;
        close_down_to(&events, NODE_AT(tree, i)->parent);
        put_event(&events, "O", NODE_AT(tree, i));
        events.open = i;
    }
    close_down_to(&events, PROFILE_NONE);
}

static void put_title(const struct call_tree *tree, struct report *report, struct output *output)
{
    struct buffer title = {0};
    append_format(&title, "%s: %s by call path", export_program_name(report->profile->processes),
                  call_tree_time_name(report, tree->time));
    escape_for_json(&output->text, terminated(&title));
    output_release(output, &title);
}

static void put_file(const struct call_tree *tree, struct report *report, struct output *output)
{
    struct buffer *out = &output->text;
    append(out, "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\n"
                "\"exporter\":\"" EXPORTER "\",\n\"name\":");
    put_title(tree, report, output);
    append(out, ",\n\"shared\":{\"frames\":[");
    put_frames(tree, report, output);
    append(out, "]},\n\"profiles\":[{\"type\":\"evented\",\"name\":");
    put_title(tree, report, output);
    append(out, ",\"unit\":\"nanoseconds\",\"startValue\":0,\"endValue\":");
    put_integer(out, tree->total.of[tree->time]);
    append(out, ",\"events\":[");
    put_events(tree, output);
    append(out, "]}],\n\"warnings\":[");
    const char *note;
    for (size_t i = 0; (note = report_warning(report, i)); i++) {
        append(out, i ? "," : "");
        escape_for_json(out, note);
    }
    append(out, "]}\n");
}

static void write_speedscope(struct report *report, struct output *output)
{
    struct call_tree tree;
    if (call_tree_init(&tree, report, 0, output))
        put_file(&tree, report, output);
    call_tree_deinit(&tree);
}

const struct format FORMAT_SPEEDSCOPE = {.name = "speedscope",
                                         .extension = ".speedscope.json",
                                         .is_export = true,
                                         .write = write_speedscope};
