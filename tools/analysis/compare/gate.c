#include "tools/analysis/compare/gate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/analysis/compare/amounts.h"
#include "tools/analysis/compare/measurements.h"

enum { SHOWN_CALLERS = 8 };

/* A noisy function gets a note only if it takes this share of the whole run's time. */
static const double NOTABLE_SHARE = 0.1;

/* Untimed calls do not matter if a range that covers them ends this near to the measured time. */
static const double NEGLIGIBLE_SHARE = 0.1;

/* Runs with different arguments still count as repetitions if their calls differ by less than this
 * factor. */
static const double LIKE_WORK = 1.1;

/* Why a row could not be checked against a rule, or why its check says little. */
enum obstacle {
    OBSTACLE_UNLISTED,
    OBSTACLE_SKIPPED,
    OBSTACLE_UNWATCHED,
    OBSTACLE_NEW_UNKNOWN,
    OBSTACLE_BASE_UNKNOWN,
    OBSTACLE_BASE_ONLY_RAW,
    OBSTACLE_UNTIMED, /* from here on, other rows may cover for the row */
    OBSTACLE_NO_WHOLE_CALL,
    OBSTACLE_APPEARED,
    DOUBT_NOISE, /* from here on, the row passed, but that proves less than it seems to */
    DOUBT_HOOK_COST,
    DOUBT_CALLEES,
    DOUBT_VARYING_CALLS,
    OBSTACLE_COUNT,
    OBSTACLE_NONE,
};

static const char *const OBSTACLE_TEXTS[OBSTACLE_COUNT] = {
    [OBSTACLE_UNLISTED] = "rows were cut, as by --top, and it is not among the rest",
    [OBSTACLE_SKIPPED] = "TRACE_TINY=skip left only a lower bound; record with TRACE_TINY=count",
    [OBSTACLE_UNWATCHED] = "a run has no allocations; record with TRACE_WATCH=allocations",
    [OBSTACLE_NEW_UNKNOWN] = "the trace does not have that figure, as a sampled one has no calls",
    [OBSTACLE_BASE_UNKNOWN] =
        "the baseline lacks that figure or its last digits; percentiles need --percentiles",
    [OBSTACLE_BASE_ONLY_RAW] = "the baseline has only raw times; compare those with --raw",
    [OBSTACLE_UNTIMED] = "TRACE_TINY left calls untimed, and their time is with the caller",
    [OBSTACLE_NO_WHOLE_CALL] = "no call was recorded from its start to its end",
    [OBSTACLE_APPEARED] = "it is new, so there is no time to compare with",
    [DOUBT_NOISE] = "it is over the limit, but within the noise; more runs would tell",
    [DOUBT_HOOK_COST] =
        "it is over the limit, but within the range of its net time; --raw would tell",
    [DOUBT_CALLEES] = "it is over the limit, but may have the time of callees that became untimed",
    [DOUBT_VARYING_CALLS] = "calls differ from run to run, so only growth beyond that fails",
};

struct judge {
    struct gate *gate;
    const struct comparison *comparison;
    struct buffer findings, notes, text;

    struct rule *rule;
    size_t matches, judged;
    struct {
        size_t count;
        const struct comparison_row *first;
    } obstacles[OBSTACLE_COUNT];
};

static const char *keep_text(struct judge *judge)
{
    const char *kept = arena_copy(judge->gate->arena, buffer_span(&judge->text));
    judge->text.bytes = 0;
    return kept ? kept : "";
}

static void put_subject(struct judge *judge, const struct comparison_row *row)
{
    const struct comparison_row *chain[SHOWN_CALLERS];
    size_t count = 0;
    for (; row && count < SHOWN_CALLERS; count++) {
        chain[count] = row;
        row = row->parent == PROFILE_NONE ? NULL : &judge->comparison->rows[row->parent];
    }
    append(&judge->text, !count ? "(total)" : row ? ".../" : "");
    while (count--)
        append_format(&judge->text, "%s%s", chain[count]->label, count ? "/" : "");
}

/* Makes a finding whose sentence is the text that the judge has collected so far. */
static struct finding finding_of(struct judge *judge, enum finding_kind kind)
{
    return (struct finding){kind, judge->rule ? judge->rule->text : NULL, .text = keep_text(judge)};
}

static void add(struct judge *judge, struct finding finding)
{
    enum gate_result result = finding.kind == FINDING_NOTE        ? GATE_PASSED
                              : finding.kind == FINDING_UNDECIDED ? GATE_UNDECIDED
                                                                  : GATE_FAILED;
    if (result > judge->gate->result)
        judge->gate->result = result;
    buffer_put(result == GATE_PASSED ? &judge->notes : &judge->findings, &finding, sizeof finding);
}

static void add_about(struct judge *judge, struct finding finding, const struct comparison_row *row)
{
    put_subject(judge, row);
    finding.subject = keep_text(judge);
    add(judge, finding);
}

static void add_breach(struct judge *judge, const struct comparison_row *row, struct change change)
{
    enum metric metric = judge->rule->metric;
    struct buffer *out = &judge->text;
    double difference = change.now - change.base;
    struct change_texts texts = amounts_of_change(metric, change);
    if (judge->rule->kind == LIMIT_ABSOLUTE) {
        append_format(out, "%s %s", METRIC_NAMES[metric], amount_of(metric, change.now).text);
    } else {
        append_format(out, "%s %s -> %s (%s, %s)", METRIC_NAMES[metric],
                      amount_of_side(metric, change.base, change.base_range).text,
                      amount_of_side(metric, change.now, change.now_range).text,
                      texts.difference.text, texts.percent.text[0] ? texts.percent.text : "new");
        if (fabs(change.growth - difference) > change.growth / 4)
            append_format(out, ", or %s apart from the machine's load and speed",
                          amount_signed(metric, change.growth).text);
        if (change.noise > 0)
            append_format(out, "; noise %s", amount_of(metric, change.noise).text);
    }
    struct finding finding = finding_of(judge, FINDING_BREACH);
    finding.excess = judge->rule->kind == LIMIT_ABSOLUTE ? change.now : change.growth;
    add_about(judge, finding, row);
}

static bool has_figure(const struct judge *judge, const struct comparison_row *row,
                       enum figure figure, enum side side)
{
    return comparison_range(judge->comparison, row, figure, side).high > 0;
}

/* The range of a sum of times on one side. Its ends are NAN if the rule cannot use one. */
static struct range bounds_of(const struct judge *judge, const struct comparison_row *row,
                              enum side side)
{
    enum metric metric = judge->rule->metric;
    if (!row || judge->comparison->measurements->selection.raw ||
        (metric != METRIC_INCLUSIVE && metric != METRIC_EXCLUSIVE) ||
        has_figure(judge, row, FIGURE_LOWER_BOUND, side))
        return (struct range){NAN, NAN};
    return comparison_bounds(judge->comparison, row, metric, side);
}

/* Whether the range shows that the untimed calls of a row cannot matter to the rule. */
static bool bounds_untimed_calls(const struct judge *judge, const struct comparison_row *row,
                                 enum side side, double value)
{
    double high = bounds_of(judge, row, side).high;
    return high <= (judge->rule->kind == LIMIT_ABSOLUTE ? judge->rule->limit
                                                        : value * (1 + NEGLIGIBLE_SHARE));
}

/* Tells why one side's figure is not the whole truth, if it is not. Such a figure may still serve
 * as a lower bound. */
static enum obstacle obstacle_of(const struct judge *judge, const struct comparison_row *row,
                                 enum side side, double value)
{
    enum metric metric = judge->rule->metric;
    bool is_sum = metric != METRIC_MEAN && metric < METRIC_MIN;
    bool skipped = has_figure(judge, row, FIGURE_LOWER_BOUND, side);
    bool untimed = skipped || has_figure(judge, row, FIGURE_UNTIMED_CALLS, side);
    if (metric == METRIC_CALLS && skipped)
        return OBSTACLE_SKIPPED;
    if (!metric_is_count(metric) && row && untimed && (is_sum || isnan(value)) &&
        !bounds_untimed_calls(judge, row, side, value))
        return OBSTACLE_UNTIMED;
    if (!isnan(value))
        return OBSTACLE_NONE;
    if (row && row->match == ROW_UNLISTED && side == SIDE_BASE)
        return OBSTACLE_UNLISTED;
    if (row && row->match == ROW_APPEARED && side == SIDE_BASE)
        return OBSTACLE_APPEARED;
    if (metric == METRIC_ALLOCATIONS || metric == METRIC_BYTES)
        return OBSTACLE_UNWATCHED;
    if (!is_sum && comparison_range(judge->comparison, row, FIGURE_CALLS, side).high >= 0 &&
        (side == SIDE_NEW || !has_figure(judge, row, FIGURE_CALLS, side)))
        return OBSTACLE_NO_WHOLE_CALL;
    if (side == SIDE_NEW)
        return OBSTACLE_NEW_UNKNOWN;
    return isnan(comparison_value(judge->comparison, row, metric, side, true))
               ? OBSTACLE_BASE_UNKNOWN
               : OBSTACLE_BASE_ONLY_RAW;
}

static bool exceeds(const struct rule *rule, double growth, double growth_base)
{
    return rule->kind == LIMIT_RELATIVE ? 100 * growth > rule->limit * growth_base
                                        : growth > rule->limit;
}

static enum obstacle doubt_about(const struct judge *judge, const struct comparison_row *row,
                                 struct change change)
{
    const struct comparison *comparison = judge->comparison;
    const struct rule *rule = judge->rule;
    if (!row)
        return OBSTACLE_NONE;
    if (rule->kind == LIMIT_ABSOLUTE)
        return change.now > rule->limit ? DOUBT_HOOK_COST : OBSTACLE_NONE;
    if (metric_is_count(rule->metric))
        return change.noise > 0 ? DOUBT_VARYING_CALLS : OBSTACLE_NONE;
    if (change.verdict != VERDICT_NOISE || !exceeds(rule, change.now - change.base, change.base))
        return OBSTACLE_NONE;
    double ns = comparison_value(comparison, row, METRIC_INCLUSIVE, SIDE_NEW, false);
    double total_ns = comparison_value(comparison, NULL, METRIC_INCLUSIVE, SIDE_NEW, false);
    if (!rule->patterns.count && ns <= NOTABLE_SHARE * total_ns)
        return OBSTACLE_NONE;
    if (change.now - change.base > change.uncertainty)
        return DOUBT_NOISE;
    bool has_moved = rule->metric == METRIC_EXCLUSIVE &&
                     comparison->measurements->moved_ns[SIDE_NEW] > (change.now - change.base) / 2;
    return has_moved || comparison->measurements->selection.raw ? DOUBT_CALLEES : DOUBT_HOOK_COST;
}

static void judge_row(struct judge *judge, const struct comparison_row *row)
{
    const struct rule *rule = judge->rule;
    bool is_absolute = rule->kind == LIMIT_ABSOLUTE;
    struct change change = comparison_change_among(judge->comparison, row, rule->metric,
                                                   rule->patterns.count ? judge->matches : 0);
    /* A count is exact, so a single run that exceeds the limit breaches the rule. */
    if (is_absolute && metric_is_count(rule->metric) && !isnan(change.now))
        change.now =
            comparison_range(judge->comparison, row, figure_of_count(rule->metric), SIDE_NEW).high;

    enum obstacle obstacle =
        is_absolute ? OBSTACLE_NONE : obstacle_of(judge, row, SIDE_BASE, change.base);
    if (obstacle == OBSTACLE_NONE && row && row->match == ROW_APPEARED &&
        rule->kind == LIMIT_RELATIVE && !metric_is_count(rule->metric))
        obstacle = OBSTACLE_APPEARED;
    double least = is_absolute && !metric_is_count(rule->metric)
                       ? fmin(change.now_range.low, bounds_of(judge, row, SIDE_NEW).low)
                       : change.now;
    bool breached = obstacle == OBSTACLE_NONE && !isnan(change.now) &&
                    exceeds(rule, is_absolute ? least : change.growth, change.growth_base);
    /* A function that was untimed may have grown beyond all that it can have taken. */
    if (obstacle == OBSTACLE_UNTIMED && change.growth > 0) {
        double most = bounds_of(judge, row, SIDE_BASE).high;
        breached = exceeds(rule, change.now_range.low - most, most);
        obstacle = breached ? OBSTACLE_NONE : obstacle;
    }
    if (breached)
        add_breach(judge, row, change);
    else if (obstacle == OBSTACLE_NONE)
        obstacle = obstacle_of(judge, row, SIDE_NEW, change.now);
    judge->judged += obstacle == OBSTACLE_NONE;
    if (obstacle == OBSTACLE_NONE && !breached)
        obstacle = doubt_about(judge, row, change);
    if (obstacle != OBSTACLE_NONE && judge->obstacles[obstacle].count++ == 0)
        judge->obstacles[obstacle].first = row;
}

/* Decides which obstacles leave the gate undecided, and which only get a note. A rule for all
 * functions covers a new or untimed function through that function's callers. A rule with a pattern
 * does not, but a new function that happens to match the pattern is no reason to stop a build. */
static void report_obstacles(struct judge *judge)
{
    for (enum obstacle i = 0; i < OBSTACLE_COUNT; i++) {
        size_t count = judge->obstacles[i].count;
        if (!count)
            continue;
        bool is_fatal = i < OBSTACLE_UNTIMED || (i < DOUBT_NOISE && !judge->judged) ||
                        (i == OBSTACLE_UNTIMED && judge->rule->patterns.count);
        append_format(&judge->text, "%s%s", i < DOUBT_NOISE ? "cannot tell: " : "",
                      OBSTACLE_TEXTS[i]);
        if (count > 1)
            append_format(&judge->text, " (likewise %s more)", number_count(count - 1).text);
        add_about(judge, finding_of(judge, is_fatal ? FINDING_UNDECIDED : FINDING_NOTE),
                  judge->obstacles[i].first);
    }
}

/* This row has no calls. It comes and goes with its size, and older baselines never have it. */
static bool is_outside(const struct comparison_row *row)
{
    return strcmp(row->name, OUTSIDE_NAME) == 0;
}

static bool matches(struct rule *rule, const struct comparison_row *row)
{
    bool is_time = rule->metric == METRIC_INCLUSIVE || rule->metric == METRIC_EXCLUSIVE;
    if (is_outside(row) && !(is_time && (rule->patterns.count || row->match == ROW_IN_BOTH)))
        return false;
    struct pattern_subject subject = {span_of_text(row->name), span_of_text(row->module_path),
                                      span_of_text(row->file), span_of_text(row->symbol)};
    return !rule->patterns.count || pattern_list_match(&rule->patterns, &subject);
}

static bool is_on_new_side(const struct comparison *comparison, const struct comparison_row *row)
{
    return row->match != ROW_VANISHED &&
           (row->match != ROW_UNLISTED || row->path != PROFILE_NONE || !comparison->by_path);
}

static void report_unmatched(struct judge *judge)
{
    const struct pattern_list *patterns = &judge->rule->patterns;
    for (size_t i = 0; i < patterns->count; i++) {
        struct pattern pattern = pattern_list_at(patterns, i);
        if (pattern.matched)
            continue;
        append_format(&judge->text, "'%.*s' matches no function that was called",
                      (int)pattern.text.bytes, (const char *)pattern.text.data);
        add(judge, finding_of(judge, FINDING_UNDECIDED));
    }
    if (!patterns->count && !judge->matches) {
        append(&judge->text, "no calls were recorded");
        add(judge, finding_of(judge, FINDING_UNDECIDED));
    }
}

static int compare_excesses(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    return a->excess != b->excess ? (a->excess < b->excess) - (a->excess > b->excess)
                                  : strcmp(a->subject, b->subject);
}

static void judge_rule(struct judge *judge, struct rule *rule)
{
    const struct comparison *comparison = judge->comparison;
    const struct comparison_row *end = comparison->rows + comparison->row_count;
    judge->rule = rule;
    judge->matches = judge->judged = 0;
    memset(judge->obstacles, 0, sizeof judge->obstacles);
    for (const struct comparison_row *row = comparison->rows; row < end; row++)
        judge->matches += is_on_new_side(comparison, row) && matches(rule, row);

    size_t start = judge->findings.bytes;
    bool any_appeared = false;
    for (const struct comparison_row *row = comparison->rows; row < end; row++) {
        if (is_on_new_side(comparison, row) && matches(rule, row))
            judge_row(judge, row);
        any_appeared |= row->match == ROW_APPEARED && !is_outside(row);
    }
    /* A new function has no baseline of its own. If it is a root, or if the rule is about exclusive
     * time, no caller shows its time either, so the total is checked too. */
    bool is_summed_time = rule->metric == METRIC_INCLUSIVE || rule->metric == METRIC_EXCLUSIVE ||
                          rule->metric == METRIC_WAITING;
    if (any_appeared && is_summed_time && rule->kind == LIMIT_RELATIVE && !rule->patterns.count &&
        judge->judged && comparison_change(comparison, NULL, rule->metric).verdict)
        judge_row(judge, NULL);
    if (judge->findings.bytes > start)
        qsort(judge->findings.data + start,
              (judge->findings.bytes - start) / sizeof(struct finding), sizeof(struct finding),
              compare_excesses);
    report_obstacles(judge);
    report_unmatched(judge);
}

/* Checks that the runs of a side repeat the same work. If they had different inputs, the difference
 * would count as noise, and the median would reflect only one input. */
static void judge_repetitions(struct judge *judge, enum side side)
{
    const struct runs *runs = judge->comparison->measurements->runs;
    const struct run *first = runs->all + (side == SIDE_BASE ? 0 : runs->base_count);
    bool differ = false;
    for (size_t i = 1; i < (side == SIDE_BASE ? runs->base_count : runs->new_count); i++)
        differ |= first[i].arguments != first->arguments;
    struct range calls = comparison_range(judge->comparison, NULL, FIGURE_CALLS, side);
    if (!differ || !(calls.high > LIKE_WORK * calls.low))
        return;
    append_format(&judge->text,
                  "cannot tell: the %s runs do not repeat each other, with different arguments "
                  "and from %s to %s calls; check each input by itself",
                  side == SIDE_BASE ? "old" : "new", amount_of(METRIC_CALLS, calls.low).text,
                  amount_of(METRIC_CALLS, calls.high).text);
    add(judge, finding_of(judge, FINDING_UNDECIDED));
}

static void judge_paths(struct judge *judge)
{
    const struct runs *runs = judge->comparison->measurements->runs;
    bool is_cut = false;
    for (size_t i = 0; i < runs->new_count; i++)
        is_cut |= runs->all[runs->base_count + i].by_path.is_cut;
    if (!is_cut)
        return;
    append(&judge->text, "cannot tell: a summary had no room for some paths; raise "
                         "TRACE_MAX_PATHS, or check --by-function");
    add(judge, finding_of(judge, FINDING_UNDECIDED));
}

static void judge_runs(struct judge *judge)
{
    const struct runs *runs = judge->comparison->measurements->runs;
    judge->rule = NULL;
    if (judge->comparison->by_path)
        judge_paths(judge);
    for (size_t i = 0; i < runs->base_count + runs->new_count; i++) {
        if (!runs->all[i].incomplete)
            continue;
        append_format(&judge->text, "%s, and an incomplete run does not pass",
                      runs->all[i].incomplete);
        add(judge, finding_of(judge, FINDING_INCOMPLETE));
    }
    bool compares_times = false, takes_medians = false;
    for (size_t i = 0; i < judge->gate->rule_count; i++) {
        bool is_time = !metric_is_count(judge->gate->rules[i].metric);
        bool compares = judge->gate->rules[i].kind != LIMIT_ABSOLUTE;
        compares_times |= is_time && compares;
        takes_medians |= is_time || compares;
    }
    for (enum side side = SIDE_BASE; takes_medians && side <= SIDE_NEW; side++)
        judge_repetitions(judge, side);
    if (compares_times && !judge->comparison->has_noise) {
        append(&judge->text, "without repeated runs, noise cannot be told from a change of time; "
                             "give a directory of five runs a side");
        add(judge, finding_of(judge, FINDING_NOTE));
    }
}

bool gate_init(struct gate *gate, const struct comparison *comparison, struct rule *rules,
               size_t rule_count)
{
    *gate = (struct gate){.rules = rules, .rule_count = rule_count, .arena = arena_create()};
    if (!gate->arena)
        return false;
    struct judge judge = {.gate = gate, .comparison = comparison};
    for (size_t i = 0; i < rule_count; i++)
        judge_rule(&judge, &rules[i]);
    judge_runs(&judge);
    gate->failure_count = judge.findings.bytes / sizeof *gate->findings;
    if (judge.notes.bytes)
        buffer_put(&judge.findings, judge.notes.data, judge.notes.bytes);
    gate->findings = (void *)judge.findings.data;
    gate->finding_count = judge.findings.bytes / sizeof *gate->findings;
    bool ok = !judge.findings.failed && !judge.notes.failed && !judge.text.failed &&
              !arena_has_failed(gate->arena);
    buffer_deinit(&judge.notes);
    buffer_deinit(&judge.text);
    return ok;
}

void gate_deinit(struct gate *gate)
{
    free(gate->findings);
    arena_destroy(gate->arena);
    *gate = (struct gate){0};
}

void finding_describe(struct buffer *out, const struct finding *finding)
{
    if (finding->rule)
        append_format(out, "rule '%s'%s", finding->rule,
                      finding->kind == FINDING_BREACH ? " is breached by " : ": ");
    if (finding->subject)
        append_format(out, "%s: ", finding->subject);
    append(out, finding->text);
}
