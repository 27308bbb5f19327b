/* The table of --slowest. Each call gets its facts, one to a line, and then the tree that explains
 * its time. */
#include <inttypes.h>
#include <stdio.h>

#include "core/base/path.h"
#include "tools/analysis/cursor/event_cursor.h"
#include "tools/analysis/output/base/escape.h"
#include "tools/analysis/output/base/numbers.h"
#include "tools/analysis/output/tables/table.h"
#include "tools/analysis/report/execution.h"
#include "tools/analysis/report/selection/moment.h"
#include "tools/analysis/report/values/lock_holders.h"
#include "tools/analysis/views/single_calls/contrast.h"

enum {
    TITLE_COLUMNS = 8,
    END_FRAMES = 6, /* without --full-names, a stack shows this many frames from each end */
    LEAST_HIDDEN_FRAMES = 3,
    MAX_INDENT_LEVELS = 12,
    TREE_COLUMNS = 6,
};

static void put_fact(struct output *output, const char *title, struct buffer *text)
{
    table_emphasize(output, EMPHASIS_FAINT);
    append_format(&output->text, "  %-*s", TITLE_COLUMNS, title);
    table_emphasize(output, EMPHASIS_NONE);
    escape_for_terminal(&output->text, terminated(text));
    output_end_line(output);
    output_release(output, text);
}

static bool is_mostly_tracer(const struct times *times)
{
    return times->net_ns < times->raw_ns / 2;
}

static void put_title(struct report *report, struct output *output, const struct row *row)
{
    const struct call_facts *facts = row_call_facts(report, row);
    bool cut = !facts->span.has_start || !facts->span.has_end;
    struct buffer line = {0};
    append_format(&line, "%td. %s%s in ", row - report->rows + 1, cut ? "at least " : "",
                  number_duration(facts->span.inclusive_ns).text);
    escape_for_terminal(&line, display_name(&report->display_names, row->function));
    if (facts->typical.known)
        append_format(&line, ", typically %s", number_duration(facts->typical.inclusive_ns).text);
    if (report->selection.running)
        append_format(&line, "; it ran for %s", number_duration(facts->span.running_ns).text);
    uint64_t preempted_ns = row->inclusive.waiting_parts.preempted;
    if (preempted_ns && preempted_ns >= row->inclusive.raw_ns / 10)
        append_format(&line, "; it was preempted for %s", number_duration(preempted_ns).text);
    uint64_t tracer_ns = row->inclusive.raw_ns - row->inclusive.net_ns;
    if (tracer_ns && tracer_ns >= row->inclusive.raw_ns / 10)
        append_format(&line, "; the tracer took %s of it", number_duration(tracer_ns).text);
    table_put_sentence(output, EMPHASIS_STRONG, &line);
}

static void put_moment(const struct report *report, struct output *output, const char *title,
                       uint64_t ns, const char *remark)
{
    struct buffer text = {0};
    moment_put(&text, report->profile, ns);
    append(&text, remark);
    put_fact(output, title, &text);
}

static void put_stack(struct report *report, struct output *output, const struct row *row)
{
    struct buffer text = {0};
    bool shortened = !report->selection.full_names && row->depth > 2 * END_FRAMES + 1;
    for (size_t i = 0; i < row->depth; i++) {
        append(&text, i ? " > " : "");
        if (shortened && i == END_FRAMES) {
            i = row->depth - END_FRAMES;
            append_format(&text, "(%s frames) > ", number_count(i - END_FRAMES).text);
        }
        append(&text, display_name(&report->display_names, row_members(report, row)[i]));
    }
    put_fact(output, "stack", &text);
}

static void put_word(struct buffer *out, const char *word)
{
    bool is_plain = !word[strspn(word, "%+,-./0123456789:=@ABCDEFGHIJKLMNOPQRSTUVWXYZ_"
                                       "abcdefghijklmnopqrstuvwxyz")];
    append(out, is_plain ? " " : " '");
    append_replacing(out, word, '\'', "'\\''");
    append(out, is_plain ? "" : "'");
}

/* A window leaves out its end, so it ends a nanosecond after the call. */
static void put_command(const struct report *report, struct output *output,
                        const struct profile_span *span)
{
    const struct profile *profile = report->profile;
    const struct profile_thread *thread = &profile->threads[span->thread];
    struct buffer text = {0};
    append(&text, "trace-analyze");
    put_word(&text, profile->processes[thread->process].file);
    append_format(&text, " --calls --thread %" PRIu64 " --from ", thread->os_id);
    moment_put(&text, profile, span->start_ns);
    append(&text, " --to ");
    moment_put(&text, profile, span->end_ns + 1);
    put_fact(output, "calls", &text);
}

static void put_values(struct report *report, struct output *output,
                       const struct call_values *values)
{
    struct buffer text = {0};
    call_values_put(&text, values);
    const char *site =
        symbolizer_site(report->symbolizer, values->site_module, values->site_offset);
    if (site)
        append_format(&text, ", called at %s",
                      report->selection.full_names ? site : path_base_name(site));
    put_fact(output, "values", &text);
}

static void put_lock(struct report *report, struct output *output, const struct profile_usage *wait)
{
    struct buffer text = {0};
    append_format(&text, "waited %s for %s", number_duration(wait->ns).text, wait->name);
    put_lock_holder(report, wait, &text);
    put_fact(output, "lock", &text);
}

static void put_facts(struct report *report, struct output *output, const struct row *row)
{
    const struct profile_span *span = &row_call_facts(report, row)->span;
    put_moment(report, output, "from", span->start_ns,
               span->has_start ? "" : "  (it had begun before)");
    put_moment(report, output, "to", span->end_ns, span->has_end ? "" : "  (it had not returned)");
    struct buffer thread = {0}, pairs = {0};
    put_thread_label(report->profile, span->thread, &thread);
    put_fact(output, "thread", &thread);
    const struct profile_labels *labels = &report->profile->labels[span->labels];
    for (size_t i = 0; i < labels->count; i++)
        append_format(&pairs, "%s%s=%s", i ? ", " : "", labels->keys[i], labels->values[i]);
    if (labels->count)
        put_fact(output, "labels", &pairs);
    if (row->values)
        put_values(report, output, row->values);
    if (row->usage)
        put_lock(report, output, row->usage);
    put_stack(report, output, row);
    put_command(report, output, span);
}

static struct number typical_calls(double calls)
{
    if (calls >= 99.5 || calls == (double)(uint64_t)calls)
        return number_count((uint64_t)(calls + 0.5));
    struct number number = {"<0.01"};
    if (calls >= 0.01)
        snprintf(number.text, sizeof number.text, calls < 1 ? "%.2f" : "%.1f", calls);
    return number;
}

/* Returns how many columns it has written. */
static size_t put_cells(struct output *output, const struct number cells[TREE_COLUMNS])
{
    static const int WIDTHS[TREE_COLUMNS] = {10, 8, 10, 8, 7, 8};
    size_t start = output->text.bytes;
    for (size_t i = 0; i < TREE_COLUMNS; i++)
        append_format(&output->text, " %*s", WIDTHS[i], cells[i].text);
    append(&output->text, "  ");
    return output->text.bytes - start;
}

static void put_inner_row(struct report *report, struct output *output, const struct row *row,
                          size_t level, bool is_cause)
{
    static const struct number NONE = {"-"};
    const struct typical *typical = &row_call_facts(report, row)->typical;
    size_t used_columns = put_cells(
        output, (struct number[]){
                    number_duration(row->inclusive.raw_ns),
                    typical->known ? number_duration(typical->inclusive_ns) : NONE,
                    number_duration(row->exclusive.raw_ns),
                    row->inclusive.waiting_ns ? number_duration(row->inclusive.waiting_ns) : NONE,
                    number_count(row->calls),
                    typical->known ? typical_calls(typical->calls) : NONE,
                });
    size_t start = output->text.bytes;
    append_repeated(&output->text, " ", level % MAX_INDENT_LEVELS);
    if (level >= MAX_INDENT_LEVELS)
        append_format(&output->text, "[%u] ", (unsigned)row->depth + 1);
    const char *mark = is_mostly_tracer(&row->exclusive) ? " <- tracer" : " <-";
    used_columns += output->text.bytes - start + (is_cause ? strlen(mark) : 0);
    table_put_name(output, display_name(&report->display_names, row->function), used_columns);
    if (is_cause) {
        table_emphasize(output, EMPHASIS_WARNING);
        append(&output->text, mark);
        table_emphasize(output, EMPHASIS_NONE);
    }
    output_end_line(output);
}

/* Whether an inner row has a single child, which takes nearly all of its time. */
static bool passes_on(const struct report *report, const struct row *call, size_t index)
{
    const struct row *inner = &row_inner_rows(report, call)[index];
    size_t children = 0;
    for (size_t i = 1; index + i < call->inner_count; i++)
        children += inner[i].parent == inner->subject;
    return children == 1 && inner->subject != row_call_facts(report, call)->cause &&
           inner[1].inclusive.raw_ns >= inner->inclusive.raw_ns - inner->inclusive.raw_ns / 4;
}

/* In a long chain of rows that only pass their time on, just the first is shown, unless the user
 * gave --full-names. */
static void put_inner_rows(struct report *report, struct output *output, const struct row *call)
{
    static const struct number BLANKS[TREE_COLUMNS];
    const struct row *inner = row_inner_rows(report, call);
    size_t levels[CONTRAST_MAX_ROWS] = {0};
    for (size_t i = 0; i < call->inner_count; i++) {
        size_t level = levels[i] = i ? levels[inner[i].parent - call->subject] + 1 : 0;
        put_inner_row(report, output, &inner[i], level,
                      inner[i].subject == row_call_facts(report, call)->cause);
        size_t chain = 0;
        while (i && !report->selection.full_names && passes_on(report, call, i + chain))
            chain++;
        if (chain <= LEAST_HIDDEN_FRAMES)
            continue;
        i += chain - 1;
        levels[i] = level + 1;
        put_cells(output, BLANKS);
        append_repeated(&output->text, " ", levels[i] % MAX_INDENT_LEVELS);
        append_format(&output->text, "(%zu frames)", chain - 1);
        output_end_line(output);
    }
}

static void put_tree(struct report *report, struct output *output, const struct row *row)
{
    static const struct number TITLES[TREE_COLUMNS] = {
        {"inclusive"}, {"typical"}, {"exclusive"}, {"waiting"}, {"calls"}, {"typical"},
    };
    const struct call_facts *facts = row_call_facts(report, row);
    table_emphasize(output, EMPHASIS_FAINT);
    put_cells(output, TITLES);
    append(&output->text, facts->is_slower ? "its extra time" : "most of its time");
    table_emphasize(output, EMPHASIS_NONE);
    output_end_line(output);
    put_inner_rows(report, output, row);
    if (facts->is_cut_short)
        table_put_note(output, "  More stands out; --by-path with its --thread, --from and --to "
                               "shows all.");
}

void table_write_calls(struct report *report, struct output *output)
{
    struct buffer line = {0};
    append(&line, report->row_count ? "The slowest calls of " : "No timed call of ");
    table_put_named(report, &line);
    append(&line, report->row_count ? ", in raw time" : " is selected.");
    append(&line,
           report->row_count && report->selection.running ? ", ranked by how long they ran" : "");
    table_put_sentence(output, EMPHASIS_NONE, &line);

    unsigned stand_ins = 0;
    bool blames_tracer = false;
    for (size_t i = 0; i < report->row_count && !output->error; i++) {
        const struct row *row = &report->rows[i];
        output_end_line(output);
        put_title(report, output, row);
        put_facts(report, output, row);
        put_tree(report, output, row);
        blames_tracer |= is_mostly_tracer(&row->inclusive);
        stand_ins |= stand_in_bit(report, row_members(report, row)[0]);
    }
    if (report->row_count || report->filtered_rows)
        output_end_line(output);
    table_put_omissions(report, output, "");
    if (report->row_count)
        table_put_note(output, "typical: the mean of the function's other calls   <- where most "
                               "of that time was spent");
    if (blames_tracer)
        table_put_note(output,
                       "The tracer made calls slow. Record fewer (--suggest-exclusions), or "
                       "never wait for the writer (TRACE_BACKLOG=drop).");
    table_explain_stand_ins(output, stand_ins);
}
