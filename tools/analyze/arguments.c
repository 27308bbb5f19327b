#include "tools/analyze/arguments.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "core/base/array.h"
#include "core/base/path.h"
#include "tools/analyze/messages.h"
#include "tools/analyze/spelling.h"
#include "tools/platform/system.h"

#define CALLGRIND_PREFIX "callgrind.out"

struct parser {
    struct request *request;
    char **next;    /* ends with NULL */
    uint64_t given; /* a bit for each row of OPTIONS */
};

static bool reject_unknown(const char *argument)
{
    const char *name = argument + strspn(argument, "-");
    struct guess guess = {.typed = {name, strcspn(name, "=")}};
    for (const struct view *const *view = VIEWS; *view; view++)
        guess_consider(&guess, (*view)->name);
    for (const struct option *option = OPTIONS; option->name; option++)
        guess_consider(&guess, option->name);
    int bytes = (int)strcspn(argument, "=");
    for (const struct format *const *format = FORMATS; *format; format++)
        if (strcasecmp(name, (*format)->name) == 0)
            return print_error("unknown option '%s'; did you mean '--format %s'?", argument,
                               (*format)->name);
    if (guess.word)
        return print_error("unknown option '%.*s'; did you mean '--%s'?", bytes, argument,
                           guess.word);
    return print_error("unknown option '%.*s'; --help lists them", bytes, argument);
}

/* If the value did not come in the same argument, it is the next one. */
static bool find_value(struct parser *parser, const char *name, const char *kind,
                       const char **value)
{
    if (*value)
        return true;
    if (!*parser->next || strncmp(*parser->next, "--", 2) == 0) {
        print_error("--%s needs a value: --%s %s", name, name, kind);
        return false;
    }
    *value = *parser->next++;
    return true;
}

/* `value` is one that came in the same argument, or NULL. */
static bool apply(struct parser *parser, const struct option *option, const char *value)
{
    parser->given |= (uint64_t)1 << (option - OPTIONS);
    if (!option->value) {
        *((bool *)parser->request + option->flag_offset) = true;
        return !value || print_error("--%s takes no value", option->name);
    }
    return find_value(parser, option->name, option->value, &value) &&
           option->set(parser->request, value);
}

static bool set_view(struct parser *parser, const struct view *view, const char *value)
{
    struct request *request = parser->request;
    if (value && !view->value)
        return print_error("--%s takes no value", view->name);
    if (request->view && request->view != view)
        return print_error("--%s and --%s are both views; choose one", request->view->name,
                           view->name);
    if (request->view && view->value)
        return print_error("--%s is given twice, and takes one %s", view->name, view->value);
    if (view->value && !find_value(parser, view->name, view->value, &value))
        return false;
    request->view = view;
    request->selection.argument = value;
    return true;
}

static bool parse_long_option(struct parser *parser, const char *argument)
{
    const char *equals = strchr(argument, '='), *value = equals ? equals + 1 : NULL;
    struct span name = {argument + 2, strcspn(argument + 2, "=")};
    for (const struct view *const *view = VIEWS; *view; view++)
        if (span_equal(name, span_of_text((*view)->name)))
            return set_view(parser, *view, value);
    for (const struct option *option = OPTIONS; option->name; option++)
        if (span_equal(name, span_of_text(option->name)))
            return apply(parser, option, value);
    return reject_unknown(argument);
}

static bool parse_letter(struct parser *parser, const char *argument)
{
    for (const struct option *option = OPTIONS; option->name; option++)
        if (option->letter == argument[1] && (option->value || !argument[2]))
            return apply(parser, option, argument[2] ? argument + 2 : NULL);
    return reject_unknown(argument);
}

static bool parse(struct parser *parser)
{
    struct request *request = parser->request;
    for (bool only_files = false; *parser->next;) {
        const char *argument = *parser->next++;
        if (only_files || argument[0] != '-' || !argument[1])
            request->files[request->file_count++] = argument;
        else if (strcmp(argument, "--") == 0)
            only_files = true;
        else if (!(argument[1] == '-' ? parse_long_option : parse_letter)(parser, argument))
            return false;
    }
    return true;
}

static bool ends_with(const char *text, const char *end)
{
    size_t bytes = strlen(text), end_bytes = strlen(end);
    return bytes >= end_bytes && strcasecmp(text + bytes - end_bytes, end) == 0;
}

const struct format *format_of_file(const char *name)
{
    static const struct {
        const char *extension;
        const struct format *format;
    } OTHERS[] = {
        {".pb.gz", &FORMAT_PPROF}, {".perfetto-trace", &FORMAT_PERFETTO}, {".htm", &FORMAT_HTML}};
    const struct format *found = NULL;
    for (const struct format *const *format = FORMATS; *format; format++)
        if (ends_with(name, (*format)->extension) &&
            (!found || strlen((*format)->extension) > strlen(found->extension)))
            found = *format;
    for (size_t i = 0; !found && i < COUNT_OF(OTHERS); i++)
        if (ends_with(name, OTHERS[i].extension))
            found = OTHERS[i].format;
    if (!found && strncmp(name, CALLGRIND_PREFIX, strlen(CALLGRIND_PREFIX)) == 0)
        found = &FORMAT_CALLGRIND;
    return found;
}

/* A pattern file may have any name. For other views a table named report.xlsx would mislead. */
static bool choose_format(struct request *request)
{
    const char *name = request->output_path ? path_base_name(request->output_path) : "";
    request->format = format_of_file(name);
    if (!request->format && (!strchr(name, '.') || request->view->shape == SHAPE_PATTERNS))
        request->format = FORMATS[0];
    return request->format ||
           print_error("no format goes by the extension of %s; choose one with --format",
                       request->output_path);
}

static bool suit_format(struct request *request)
{
    const struct format *format = request->format;
    if (format->is_binary && !request->output_path && isatty(STDOUT_FILENO))
        return print_error("--format %s is not text; name a file with -o, or redirect it",
                           format->name);
    if (!format->is_export)
        return true;
    if (request->view_given && request->view != &VIEW_BY_PATH)
        return print_error(
            "--format %s holds all call paths and takes no view; drop --%s", format->name,
            request->at.kind == MOMENT_NONE ? request->view->name : "at, or use --to");
    request->view = &VIEW_BY_PATH;
    return true;
}

/* A window leaves out its last moment, and the stack at a time has the call that begins then. */
static bool turn_at_into_window(struct request *request)
{
    struct profile_moment at = request->at;
    if (at.kind == MOMENT_NONE)
        return true;
    if (request->events.to.kind != MOMENT_NONE)
        return print_error("--at and --to both end the window; choose one");
    if (request->view && request->view != &VIEW_STACKS)
        return print_error("--at goes with --stacks; for --%s use --from and --to",
                           request->view->name);
    if (at.kind == MOMENT_BEFORE_END)
        at.ns -= at.ns > 0;
    else
        at.ns += at.ns < UINT64_MAX;
    request->events.to = at;
    request->view = &VIEW_STACKS;
    return true;
}

static bool check_window(const struct profile_selection *events)
{
    struct profile_moment from = events->from, to = events->to;
    if (from.kind == MOMENT_NONE || from.kind != to.kind)
        return true;
    return (from.kind == MOMENT_BEFORE_END ? from.ns > to.ns : from.ns < to.ns) ||
           print_error("the window is empty: it ends no later than --from");
}

static bool check_percentiles(const struct request *request)
{
    return request->selection.sort < SORT_MIN || request->view->has_percentiles ||
           print_error("--%s has no percentiles to sort by", request->view->name);
}

static void warn_of_idle_option(const char *name, const char *option, const char *value)
{
    char text[128];
    snprintf(text, sizeof text, "--%s has no effect on --%s%s", name, option, value);
    print_warning(text);
}

/* No export has the columns of --percentiles, and the HTML report shows them in any case. */
static bool format_ignores(const struct format *format, const char *name)
{
    for (const char *const *idle = format->idle_options; idle && *idle; idle++)
        if (strcmp(*idle, name) == 0)
            return true;
    return format->is_export && strcmp(name, "percentiles") == 0;
}

static void warn_of_idle_options(const struct parser *parser)
{
    const struct view *view = parser->request->view;
    const struct format *format = parser->request->format;
    for (size_t i = 0; OPTIONS[i].name; i++) {
        if (!(parser->given >> i & 1))
            continue;
        if (OPTIONS[i].shapes && !(OPTIONS[i].shapes >> view->shape & 1))
            warn_of_idle_option(OPTIONS[i].name, view->name, "");
        else if (format_ignores(format, OPTIONS[i].name))
            warn_of_idle_option(OPTIONS[i].name, "format ", format->name);
    }
    if (parser->request->selection.percentiles && !view->has_percentiles)
        warn_of_idle_option("percentiles", view->name, "");
}

/* Each has room for all arguments. */
static bool make_lists(struct request *request, size_t room)
{
    const char ***lists[] = {
        &request->files, &request->symbol_paths, &request->source_maps, &request->baselines,
        &request->rules, &request->threads,      &request->labels,
    };
    size_t count = COUNT_OF(lists);
    const char **memory = buffer_reserve(&request->lists, count * room * sizeof *memory);
    if (memory)
        memset((void *)memory, 0, count * room * sizeof *memory);
    for (size_t i = 0; memory && i < count; i++)
        *lists[i] = memory + i * room;
    request->events.threads = request->threads;
    request->events.labels = request->labels;
    return memory != NULL;
}

static void tidy_paths(const char *const *paths, size_t count)
{
    for (size_t i = 0; i < count; i++)
        system_tidy_path((char *)paths[i]);
}

static bool expand_paths(const char ***paths, size_t *count, struct buffer *expanded)
{
    tidy_paths(*paths, *count);
    for (size_t i = 0; i < *count; i++)
        system_expand_path((*paths)[i], expanded);
    if (*count) {
        *paths = (void *)expanded->data;
        *count = expanded->bytes / sizeof **paths;
    }
    return !expanded->failed || print_no_memory();
}

static bool settle_paths(struct request *request)
{
    tidy_paths(request->symbol_paths, request->symbol_path_count);
    tidy_paths(request->source_maps, request->source_map_count);
    tidy_paths(&request->output_path, request->output_path != NULL);
    return expand_paths(&request->files, &request->file_count, &request->expanded_files) &&
           expand_paths(&request->baselines, &request->baseline_count,
                        &request->expanded_baselines);
}

bool request_init(struct request *request, int argc, char **argv)
{
    *request = (struct request){0};
    if (!make_lists(request, (size_t)argc + 1))
        return print_no_memory();
    struct parser parser = {request, argv + (argc > 0), 0};
    if (!parse(&parser) || !settle_paths(request) || !turn_at_into_window(request) ||
        !check_window(&request->events))
        return false;
    if (!request->file_count)
        request->files[request->file_count++] = DEFAULT_TRACE;
    request->view_given = request->view != NULL;
    if (!request->view)
        request->view = VIEWS[0];
    if (!(request->format || choose_format(request)) || !suit_format(request) ||
        !check_percentiles(request))
        return false;
    warn_of_idle_options(&parser);
    return true;
}

void request_deinit(struct request *request)
{
    buffer_deinit(&request->lists);
    buffer_deinit(&request->expanded_files);
    buffer_deinit(&request->expanded_baselines);
    pattern_list_deinit(&request->filter.focus);
    pattern_list_deinit(&request->filter.include);
    pattern_list_deinit(&request->filter.exclude);
}
