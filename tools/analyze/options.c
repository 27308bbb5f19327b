#include "tools/analyze/options.h"

#include "tools/analysis/output/formats.h"
#include "tools/analysis/report/selection/moment.h"
#include "tools/analysis/views/views.h"
#include "tools/analyze/arguments.h"
#include "tools/console/messages.h"
#include "tools/options/report_options.h"

static bool set_format(struct request *request, const char *value)
{
    return option_set_format(request, FORMATS, value);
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

static bool add_condition(struct request *request, const char *value)
{
    struct condition condition;
    const char *problem = condition_parse(&condition, value);
    if (problem)
        return print_error("--where cannot take '%s': %s", value, problem);
    buffer_put(&request->conditions.list, &condition, sizeof condition);
    return !request->conditions.list.failed || print_no_memory();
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

#define FLAG(member) .flag_offset = offsetof(struct arguments, member)

const struct option VIEW_OPTIONS[] = {{.heading = "Views", .views = VIEWS}, {0}};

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
    {.name = "where",
     .value = "CONDITION",
     .help = "only calls with such a value, as in 'size>4096';\nrepeatable",
     .set = add_condition},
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
     .set = option_add_focus,
     .shapes = FROM_PATHS},
    {OPTION_INCLUDE},
    {OPTION_EXCLUDE},

    {.heading = "Which rows and times show",
     OPTION_SORT,
     .help = "exclusive, inclusive, calls, mean, waiting, name,\nmin, p50, p90, p99, p99.9 or max"},
    {OPTION_TOP},
    {OPTION_DEPTH},
    {OPTION_MIN_TIME},
    {OPTION_RAW},
    {OPTION_RUNNING},
    {.name = "percentiles",
     .help = "min, p50, p90, p99, p99.9 and max time of a call",
     REQUEST_FLAG(selection.percentiles)},
    {OPTION_FULL_NAMES},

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

    {.heading = "Input and output", OPTION_SYMBOLS},
    {.name = "source-map",
     .value = "OLD=NEW",
     .help = "sources built in OLD are now in NEW; repeatable",
     .set = add_source_map},
    {.name = "no-source",
     .help = "leave the lines of source code out of an HTML report",
     REQUEST_FLAG(selection.omits_source)},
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
    {.name = "jobs",
     .value = "N",
     .help = "read on at most N threads, not one on each processor",
     .set = option_set_jobs},
    {.name = "strict", .help = "exit with 1 when events are missing", FLAG(strict)},
    {.name = "help", .letter = 'h', .help = "show this text", FLAG(help)},
    {.name = "version", .help = "show the version", FLAG(version)},
    {0},
};

void print_help(void)
{
    /* If all of the text waits for the final flush, a failure there still has its reason. */
    static char room[1 << 14];
    setvbuf(stdout, room, _IOFBF, sizeof room);
    puts("Usage: " PROGRAM_NAME " [FILE...] [VIEW] [OPTION...]\n"
         "\n"
         "Reports on traces of programs built with -finstrument-functions and -ltrace.\n"
         "With no FILE it reads " DEFAULT_TRACE ". Several files, or a directory, merge.");
    print_options(VIEW_OPTIONS);
    print_options(OPTIONS);
    puts("\n"
         "Exit status: 0 with a report, 1 when a rule of --fail-if is breached or with\n"
         "--strict when events are missing, 2 for a wrong call or a file that cannot be\n"
         "read or written.");
}
