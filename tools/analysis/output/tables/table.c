#include "tools/analysis/output/tables/table.h"

#include <string.h>

#include "tools/analysis/output/base/escape.h"
#include "tools/analysis/output/base/numbers.h"

void table_emphasize(struct output *output, enum emphasis emphasis)
{
    static const char *const CODES[] = {
        [EMPHASIS_NONE] = "\033[0m", [EMPHASIS_STRONG] = "\033[1m",   [EMPHASIS_FAINT] = "\033[2m",
        [EMPHASIS_BAR] = "\033[36m", [EMPHASIS_WARNING] = "\033[33m",
    };
    if (output->style.color)
        append(&output->text, CODES[emphasis]);
}

/* When a name is too long, the standard library's namespace is the part that can best be spared. */
static const char *without_library_scope(const char *name)
{
    const char *rest = name + strcspn(name, ":<( ");
    bool is_library = strncmp(name, "std:", 4) == 0 || strncmp(name, "__gnu_cxx:", 10) == 0;
    return is_library && strncmp(rest, "::", 2) == 0 ? rest + 2 : name;
}

void table_put_name(struct output *output, const char *name, size_t used_columns)
{
    size_t columns = output->style.columns;
    if (!columns) {
        escape_for_terminal(&output->text, name);
        return;
    }
    columns =
        columns > used_columns + LEAST_NAME_COLUMNS ? columns - used_columns : LEAST_NAME_COLUMNS;
    struct buffer escaped = {0};
    escape_for_terminal(&escaped, name);
    const char *text = terminated(&escaped);
    text_put_fitted(&output->text,
                    text_columns(text) > columns ? without_library_scope(text) : text, columns);
    output_release(output, &escaped);
}

void table_put_sentence(struct output *output, enum emphasis emphasis, struct buffer *text)
{
    size_t columns = output->style.columns;
    const char *rest = terminated(text);
    if (emphasis != EMPHASIS_NONE)
        table_emphasize(output, emphasis);
    for (const char *space;
         columns && strlen(rest) > columns && (space = memrchr(rest, ' ', columns + 1));
         rest = space + strspn(space, " ")) {
        buffer_put(&output->text, rest, (size_t)(space - rest));
        output_end_line(output);
    }
    append(&output->text, rest);
    if (emphasis != EMPHASIS_NONE)
        table_emphasize(output, EMPHASIS_NONE);
    output_end_line(output);
    output_release(output, text);
}

void table_put_note(struct output *output, const char *text)
{
    struct buffer note = {0};
    append(&note, text);
    table_put_sentence(output, EMPHASIS_FAINT, &note);
}

void table_put_named(struct report *report, struct buffer *out)
{
    const struct row *total = &report->total;
    escape_for_terminal(out, total->function == PROFILE_NONE
                                 ? total->name
                                 : display_name(&report->display_names, total->function));
}

unsigned stand_in_bit(const struct report *report, uint32_t function)
{
    if (function == PROFILE_NONE)
        return 0;
    return report->profile->functions[function].flags &
           (FUNCTION_MISSING | FUNCTION_OVERFLOW | FUNCTION_OUTSIDE);
}

const char *stand_in_note(unsigned bit)
{
    switch (bit) {
    case FUNCTION_MISSING:
        return MISSING_FRAMES_NAME
            ": callers entered before the hooks were armed, or that a sample could not reach";
    case FUNCTION_OVERFLOW:
        return OVERFLOW_NAME ": all the paths there that a summary had no room for";
    case FUNCTION_OUTSIDE:
        return OUTSIDE_NAME ": threads ran with no traced call open; see --by-thread";
    default:
        return NULL;
    }
}

void table_explain_stand_ins(struct output *output, unsigned bits)
{
    for (unsigned bit = 1; bit <= bits; bit <<= 1)
        if (bits & bit)
            table_put_note(output, stand_in_note(bit));
}

void table_put_omissions(const struct report *report, struct output *output, const char *prefix)
{
    struct buffer *out = &output->text;
    const struct view *view = report->view;
    const struct selection *selection = &report->selection;
    if (report->cut_rows) {
        append_format(out, "%sShowing %s of ", prefix, number_count(report->row_count).text);
        put_counted(out, report->row_count + report->cut_rows, view->row_noun, view->rows_noun);
        append(out, "; --top N or --top all shows more.");
        output_end_line(output);
    }
    if (report->filtered_rows) {
        append_format(out, "%sLeft out by %s%s%s: ", prefix, selection->depth ? "--depth" : "",
                      selection->depth && selection->min_time_ns ? " and " : "",
                      selection->min_time_ns ? "--min-time" : "");
        put_counted(out, report->filtered_rows, view->row_noun, view->rows_noun);
        append(out, ".");
        output_end_line(output);
    }
}

void table_put_overhead(const struct report *report, struct output *output)
{
    if (!report->overhead_warning)
        return;
    struct buffer note = {0};
    append_format(&note, "Note: %s.", report->overhead_warning);
    table_put_sentence(output, EMPHASIS_WARNING, &note);
}

void table_write(struct report *report, struct output *output, table_layout *layout)
{
    enum view_shape shape = report->view->shape;
    /* With --full-names, a long name wraps and is never shortened. */
    if (report->selection.full_names)
        output->style.columns = 0;
    layout(report, output);

    /* Stacks and usage have no net times to distort, and patterns are the note's own remedy. */
    if (shape != SHAPE_STACKS && shape != SHAPE_PATTERNS && shape != SHAPE_USAGE)
        table_put_overhead(report, output);
}
