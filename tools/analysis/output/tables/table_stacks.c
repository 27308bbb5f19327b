/* The table of --stacks. Like a debugger, it shows the innermost frame first. Frames that repeat
 * through recursion are folded. */
#include <inttypes.h>

#include "core/base/path.h"
#include "tools/analysis/output/base/escape.h"
#include "tools/analysis/output/base/numbers.h"
#include "tools/analysis/output/tables/table.h"
#include "tools/analysis/report/execution.h"

enum {
    NAMED_THREADS = 3,
    MAX_CYCLE_FRAMES = 32,
    LEAST_REPEATS = 3, /* folding fewer repetitions would save no line */
};

struct cycle {
    size_t frames, repeats;
};

/* Finds the repeating sequence of frames that covers most of the stack's top. If nothing repeats,
 * it returns a single frame. */
static struct cycle cycle_at_top(const uint32_t *stack, size_t depth)
{
    struct cycle best = {1, 1};
    for (size_t frames = 1; frames <= MAX_CYCLE_FRAMES && frames <= depth; frames++) {
        size_t covered = frames;
        while (covered < depth && stack[depth - 1 - covered] == stack[depth - 1 - covered + frames])
            covered++;
        size_t repeats = covered / frames;
        if (repeats >= LEAST_REPEATS && frames * repeats > best.frames * best.repeats)
            best = (struct cycle){frames, repeats};
    }
    return best;
}

static void put_frame(struct report *report, struct output *output, uint32_t function,
                      size_t number, int number_columns)
{
    const struct function_info *entry = symbolizer_locate(report->symbolizer, function);
    struct buffer place = {0};
    if (entry->file) {
        append(&place, "  ");
        escape_for_terminal(&place, path_base_name(entry->file));
        if (entry->line)
            append_format(&place, ":%" PRIu32, entry->line);
    }
    size_t start = output->text.bytes;
    append_format(&output->text, "  #%-*zu ", number_columns, number);
    table_put_name(output, display_name(&report->display_names, function),
                   output->text.bytes - start + text_columns(terminated(&place)));
    table_emphasize(output, EMPHASIS_FAINT);
    append(&output->text, terminated(&place));
    table_emphasize(output, EMPHASIS_NONE);
    output_end_line(output);
    output_release(output, &place);
}

static void put_frames(struct report *report, struct output *output, const struct row *row)
{
    const uint32_t *stack = row_members(report, row) + row->member_count;
    int number_columns = snprintf(NULL, 0, "%" PRIu32, row->depth - 1);
    for (size_t left = row->depth; left;) {
        struct cycle cycle = cycle_at_top(stack, left);
        for (size_t i = 0; i < cycle.frames; i++)
            put_frame(report, output, stack[left - 1 - i], row->depth - left + i, number_columns);
        left -= cycle.frames * cycle.repeats;
        if (cycle.repeats == 1)
            continue;
        append_format(&output->text, "   %*s ... ", number_columns, "");
        if (cycle.frames == 1)
            append(&output->text, "that frame");
        else
            append_format(&output->text, "those %zu frames", cycle.frames);
        append_format(&output->text, " %s more times", number_count(cycle.repeats - 1).text);
        output_end_line(output);
    }
}

static void put_threads(struct report *report, struct output *output, const struct row *row)
{
    struct buffer line = {0};
    put_counted(&line, row->member_count, "thread", "threads");
    for (size_t i = 0; i < row->member_count && i < NAMED_THREADS; i++) {
        append(&line, i ? ", " : ": ");
        put_thread_label(report->profile, row_members(report, row)[i], &line);
    }
    if (row->member_count > NAMED_THREADS)
        append_format(&line, " and %s more", number_count(row->member_count - NAMED_THREADS).text);
    if (report->view->put_label)
        report->view->put_label(report, row, &line);
    table_emphasize(output, EMPHASIS_STRONG);
    escape_for_terminal(&output->text, terminated(&line));
    table_emphasize(output, EMPHASIS_NONE);
    output_end_line(output);
    output_release(output, &line);
}

void table_write_stacks(struct report *report, struct output *output)
{
    unsigned stand_ins = 0;
    if (!report->row_count) {
        append(&output->text, "No thread had a stack at that point.");
        output_end_line(output);
    }
    for (size_t i = 0; i < report->row_count && !output->error; i++) {
        const struct row *row = &report->rows[i];
        if (i)
            output_end_line(output);
        put_threads(report, output, row);
        for (size_t frame = 0; frame < row->depth; frame++)
            stand_ins |= stand_in_bit(report, row_members(report, row)[row->member_count + frame]);
        if (row->depth) {
            put_frames(report, output, row);
        } else {
            append(&output->text, "  (not in an instrumented function)");
            output_end_line(output);
        }
    }
    if (report->cut_rows || stand_ins)
        output_end_line(output);
    table_put_omissions(report, output, "");
    table_explain_stand_ins(output, stand_ins);
}
