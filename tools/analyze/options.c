#include "tools/analyze/options.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "core/base/quantity.h"
#include "tools/analysis/base/regular_file.h"
#include "tools/analysis/report/moment.h"
#include "tools/analysis/report/percentiles.h"
#include "tools/analysis/sources/linker_maps/map_choice.h"
#include "tools/analyze/messages.h"
#include "tools/analyze/spelling.h"

enum { MAX_PATTERN_FILE_BYTES = 256 << 20 };

enum {
    RANKED_PATHS = 1 << SHAPE_CODE | 1 << SHAPE_TREE | 1 << SHAPE_LABELS | 1 << SHAPE_NEIGHBOURS,
    RANKED = RANKED_PATHS | 1 << SHAPE_EXECUTION,
    FROM_PATHS = RANKED_PATHS | 1 << SHAPE_STACKS | 1 << SHAPE_PATTERNS | 1 << SHAPE_CALLS,
};

static const char *sort_name(size_t index)
{
    static const char *const NAMES[] = {
        [SORT_EXCLUSIVE] = "exclusive", [SORT_INCLUSIVE] = "inclusive", [SORT_CALLS] = "calls",
        [SORT_MEAN] = "mean",           [SORT_WAITING] = "waiting",     [SORT_NAME] = "name",
    };
    size_t key = SORT_EXCLUSIVE + index;
    if (key > SORT_MAX)
        return NULL;
    return key >= SORT_MIN ? PERCENTILES[key - SORT_MIN].name : NAMES[key];
}

static const char *format_name(size_t index)
{
    return FORMATS[index] ? FORMATS[index]->name : NULL;
}

/* `name_at` gives the choices, and NULL after the last. */
static bool choose(const char *option, const char *value, const char *(*name_at)(size_t index),
                   size_t *index)
{
    for (*index = 0; name_at(*index); ++*index)
        if (strcasecmp(value, name_at(*index)) == 0)
            return true;
    struct guess guess = {.typed = span_of_text(value)};
    struct buffer advice = {0};
    for (size_t i = 0; name_at(i); i++) {
        guess_consider(&guess, name_at(i));
        append_format(&advice, "%s%s", i ? (name_at(i + 1) ? ", " : " or ") : "", name_at(i));
    }
    append_format(&advice, ", not '%s'", value);
    if (guess.word)
        append_format(&advice, "; did you mean '%s'?", guess.word);
    print_error("%s takes %s", option, terminated(&advice));
    buffer_deinit(&advice);
    return false;
}

static bool set_sort(struct request *request, const char *value)
{
    size_t index;
    if (!choose("--sort", strcasecmp(value, "p999") == 0 ? "p99.9" : value, sort_name, &index))
        return false;
    request->selection.sort = (enum sort_key)(SORT_EXCLUSIVE + index);
    request->selection.percentiles |= request->selection.sort >= SORT_MIN;
    return true;
}

static bool set_format(struct request *request, const char *value)
{
    size_t index;
    if (!choose("--format", value, format_name, &index))
        return false;
    request->format = FORMATS[index];
    return true;
}

/* No report has 2^32 rows or levels, so a larger number means the same as that. */
static bool parse_count(const char *text, uint32_t *count)
{
    if (!text[0] || text[strspn(text, "0123456789")])
        return false;
    unsigned long long parsed = strtoull(text, NULL, 10);
    *count = parsed < UINT32_MAX ? (uint32_t)parsed : UINT32_MAX;
    return true;
}

static bool set_top(struct request *request, const char *value)
{
    uint32_t count = 0;
    if (strcasecmp(value, "all") != 0 && !parse_count(value, &count))
        return print_error("--top takes a number of rows or 'all', not '%s'", value);
    request->selection.top = count;
    request->top_given = true;
    return true;
}

static bool set_depth(struct request *request, const char *value)
{
    return (parse_count(value, &request->selection.depth) && request->selection.depth) ||
           print_error("--depth takes a number of levels from 1, not '%s'", value);
}

static bool set_min_time(struct request *request, const char *value)
{
    request->selection.min_time_given = true;
    return quantity_parse_duration(span_of_text(value), &request->selection.min_time_ns) ||
           print_error("--min-time takes a duration such as 250ns or 1.5ms, not '%s'", value);
}

/* Returns 0 or an errno value. */
static int read_file(const char *path, struct buffer *contents)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    int error = read_up_to(descriptor, contents, MAX_PATTERN_FILE_BYTES + 1);
    close(descriptor);
    return contents->bytes > MAX_PATTERN_FILE_BYTES ? EFBIG : error;
}

static bool add_pattern_file(const char *option, const char *path, struct pattern_list *list)
{
    struct buffer contents = {0};
    int error = read_file(path, &contents);
    if (!error && !pattern_list_add_file(list, buffer_span(&contents)))
        error = ENOMEM;
    buffer_deinit(&contents);
    return !error || print_error("%s cannot read %s: %s", option, path, strerror(error));
}

static bool add_patterns(const char *option, const char *value, struct pattern_list *list)
{
    if (value[0] == '@')
        return add_pattern_file(option, value + 1, list);
    return pattern_list_add(list, span_of_text(value)) || print_no_memory();
}

/* An empty list would include everything, which is the opposite of what it says. */
static bool add_includes(struct request *request, const char *value)
{
    return add_patterns("--include", value, &request->filter.include) &&
           (request->filter.include.count || print_error("--include '%s' has no pattern", value));
}

static bool add_focus(struct request *request, const char *value)
{
    return add_patterns("--focus", value, &request->filter.focus) &&
           (request->filter.focus.count || print_error("--focus '%s' has no pattern", value));
}

static bool add_excludes(struct request *request, const char *value)
{
    return add_patterns("--exclude", value, &request->filter.exclude);
}

static bool add_symbol_path(struct request *request, const char *value)
{
    if (access(value, R_OK) != 0)
        return print_error("--symbols cannot read %s: %s", value, strerror(errno));
    if (is_false_map_file(value))
        return print_error("%s is not a linker map of MSVC, GNU ld, lld, Delphi or C++Builder",
                           value);
    request->symbol_paths[request->symbol_path_count++] = value;
    return true;
}

static bool add_source_map(struct request *request, const char *value)
{
    if (value[0] == '=' || !strchr(value, '='))
        return print_error("--source-map takes OLD=NEW, two folders, not '%s'", value);
    request->source_maps[request->source_map_count++] = value;
    return true;
}

static bool add_baseline(struct request *request, const char *value)
{
    request->baselines[request->baseline_count++] = value;
    return true;
}

static bool add_rule(struct request *request, const char *value)
{
    request->rules[request->rule_count++] = value;
    return true;
}

static bool add_thread(struct request *request, const char *value)
{
    request->threads[request->events.thread_count++] = value;
    return value[0] || print_error("--thread takes an id or a name, not ''");
}

static bool add_label(struct request *request, const char *value)
{
    if (value[0] == '=' || !strchr(value, '='))
        return print_error("--label takes KEY=VALUE, not '%s'", value);
    request->labels[request->events.label_count++] = value;
    return true;
}

static bool parse_moment(const char *option, const char *value, struct profile_moment *moment)
{
    return moment_parse(value, moment) ||
           print_error("%s takes a time since the start (1.5s), before the end (-200ms) or with "
                       "its date (2025-03-01T14:30:05.25), not '%s'",
                       option, value);
}

static bool set_from(struct request *request, const char *value)
{
    return parse_moment("--from", value, &request->events.from);
}

static bool set_to(struct request *request, const char *value)
{
    return parse_moment("--to", value, &request->events.to);
}

static bool set_at(struct request *request, const char *value)
{
    return parse_moment("--at", value, &request->at);
}

static bool set_output(struct request *request, const char *value)
{
    request->output_path = strcmp(value, "-") == 0 ? NULL : value;
    return true;
}

#define FLAG(member) .flag_offset = offsetof(struct request, member)

const struct option OPTIONS[] = {
    {.heading = "Which events count",
     .name = "thread",
     .value = "THREAD",
     .help = "only threads with this id or name (a glob); repeatable",
     .set = add_thread},
    {.name = "label",
     .value = "KEY=VALUE",
     .help = "only work under this label (a glob); repeatable",
     .set = add_label},
    {.name = "from",
     .value = "TIME",
     .help = "since the start (1.5s), before the end (-200ms), or\nwith its date "
             "(2025-03-01T14:30:05.25)",
     .set = set_from},
    {.name = "to",
     .value = "TIME",
     .help = "the same; calls at the edges are clipped",
     .set = set_to},
    {.name = "at", .value = "TIME", .help = "the moment of --stacks", .set = set_at},

    {.heading = "Which functions count",
     .name = "focus",
     .value = "PATTERNS",
     .help = "only what happens inside these: GLOB, module:GLOB or\nfile:GLOB, separated by ';', "
             "or @FILE",
     .set = add_focus,
     .shapes = FROM_PATHS},
    {.name = "include",
     .value = "PATTERNS",
     .help = "only these functions",
     .set = add_includes,
     .shapes = FROM_PATHS},
    {.name = "exclude",
     .value = "PATTERNS",
     .help = "not these; their time stays with the caller",
     .set = add_excludes,
     .shapes = FROM_PATHS},

    {.heading = "Which rows and times show",
     .name = "sort",
     .value = "KEY",
     .help = "exclusive, inclusive, calls, mean, waiting, name,\nmin, p50, p90, p99, p99.9 or max",
     .set = set_sort,
     .shapes = RANKED},
    {.name = "top",
     .value = "N",
     .help = "N rows, or 'all'; a table has a screenful by default",
     .set = set_top},
    {.name = "depth",
     .value = "N",
     .help = "N levels of --by-path",
     .set = set_depth,
     .shapes = 1 << SHAPE_TREE},
    {.name = "min-time",
     .value = "TIME",
     .help = "only rows with this much inclusive time, such as 1.5ms",
     .set = set_min_time,
     .shapes = RANKED | 1 << SHAPE_CALLS},
    {.name = "raw",
     .help = "times as measured, with the tracer's own cost left in",
     FLAG(selection.raw),
     .shapes = RANKED},
    {.name = "running", .help = "times without waiting", FLAG(selection.running), .shapes = RANKED},
    {.name = "percentiles",
     .help = "min, p50, p90, p99, p99.9 and max time of a call",
     FLAG(selection.percentiles)},
    {.name = "full-names",
     .help = "whole signatures and paths in tables",
     FLAG(selection.full_names)},

    {.heading = "Comparing",
     .name = "diff",
     .value = "BASE",
     .help = "against this trace, directory or report; repeatable",
     .set = add_baseline},
    {.name = "fail-if",
     .value = "RULE",
     .help = "exit with 1 if [PATTERN:]METRIC>LIMIT holds, as in\n'calls>+0%' or 'parse:p99>2ms'; "
             "repeatable",
     .set = add_rule},

    {.heading = "Input and output",
     .name = "symbols",
     .value = "PATH",
     .help = "a binary, debug file, PDB, map or folder; repeatable",
     .set = add_symbol_path},
    {.name = "source-map",
     .value = "OLD=NEW",
     .help = "sources built in OLD are now in NEW; repeatable",
     .set = add_source_map},
    {.name = "format",
     .value = "FORMAT",
     .help = "table (the default), json, csv, markdown, html,\nfolded, perfetto, speedscope, "
             "pprof, callgrind or\nsummary",
     .set = set_format},
    {.name = "output",
     .letter = 'o',
     .value = "FILE",
     .help = "write there, in the format that its extension names",
     .set = set_output},
    {.name = "strict", .help = "exit with 1 when events are missing", FLAG(strict)},
    {.name = "help", .letter = 'h', .help = "show this text", FLAG(help)},
    {.name = "version", .help = "show the version", FLAG(version)},
    {0},
};
