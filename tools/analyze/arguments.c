#include "tools/analyze/arguments.h"

#include <strings.h>

#include "tools/analysis/output/formats.h"
#include "tools/analysis/views/views.h"
#include "tools/analyze/options.h"
#include "tools/console/messages.h"
#include "tools/options/defaults.h"
#include "tools/platform/system.h"

static bool reject_unknown(const struct parser *parser, const char *argument)
{
    const char *name = argument + strspn(argument, "-");
    for (const struct format *const *format = FORMATS; *format; format++)
        if (strcasecmp(name, (*format)->name) == 0)
            return print_error("unknown option '%s'; did you mean '--format %s'?", argument,
                               (*format)->name);
    const char *meant = parser_suggest(parser, argument);
    int bytes = (int)strcspn(argument, "=");
    if (meant)
        return print_error("unknown option '%.*s'; did you mean '--%s'?", bytes, argument, meant);
    return print_error("unknown option '%.*s'; --help lists them", bytes, argument);
}

static bool parse(struct parser *parser)
{
    struct request *request = parser->request;
    parser_add_options(parser, VIEW_OPTIONS);
    parser_add_options(parser, OPTIONS);
    const char *argument;
    enum parser_stop stop;
    while ((stop = parser_run(parser, &argument)) == PARSER_WORD)
        request->files[request->file_count++] = argument;
    return stop == PARSER_UNKNOWN ? reject_unknown(parser, argument) : stop == PARSER_END;
}

/* The stacks at a moment include a call that begins at that moment. A window does not include its
 * end, so the window has to end one nanosecond later. */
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

static bool settle_paths(struct arguments *arguments)
{
    struct request *request = &arguments->request;
    tidy_paths(request->source_maps, request->source_map_count);
    tidy_paths(&request->output_path, request->output_path != NULL);
    return expand_paths(&request->files, &request->file_count, &arguments->expanded_files) &&
           expand_paths(&request->baselines, &request->baseline_count,
                        &arguments->expanded_baselines);
}

bool arguments_init(struct arguments *arguments, int argc, char **argv)
{
    *arguments = (struct arguments){0};
    struct request *request = &arguments->request;
    if (!request_init(request, (size_t)argc + 1))
        return print_no_memory();
    struct parser parser = {.request = request, .next = argv + (argc > 0)};
    if (!parse(&parser) || !settle_paths(arguments) || !turn_at_into_window(request) ||
        !check_window(&request->events))
        return false;
    if (!request->file_count)
        request->files[request->file_count++] = DEFAULT_TRACE;
    return complete_request(&parser, FORMATS);
}

void arguments_deinit(struct arguments *arguments)
{
    request_deinit(&arguments->request);
    buffer_deinit(&arguments->expanded_files);
    buffer_deinit(&arguments->expanded_baselines);
}
