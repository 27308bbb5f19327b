#include "tools/options/defaults.h"

#include <strings.h>
#include <unistd.h>

#include "core/base/path.h"
#include "tools/analysis/views/views.h"
#include "tools/console/messages.h"

static bool ends_with(const char *text, const char *end)
{
    size_t bytes = strlen(text), end_bytes = strlen(end);
    return bytes >= end_bytes && strcasecmp(text + bytes - end_bytes, end) == 0;
}

/* The longest extension wins, so that NAME.speedscope.json is not plain JSON. */
const struct format *format_of_file(const struct format *const *formats, const char *path)
{
    const char *name = path_base_name(path);
    const struct format *by_extension = NULL, *by_prefix = NULL;
    for (; *formats; formats++) {
        const struct format *format = *formats;
        bool matches = ends_with(name, format->extension) ||
                       (format->other_extension && ends_with(name, format->other_extension));
        if (matches &&
            (!by_extension || strlen(format->extension) > strlen(by_extension->extension)))
            by_extension = format;
        if (format->file_prefix &&
            strncmp(name, format->file_prefix, strlen(format->file_prefix)) == 0)
            by_prefix = format;
    }
    return by_extension ? by_extension : by_prefix;
}

/* An unknown extension is an error, because a text table named report.xlsx would mislead. A file of
 * patterns may have any name. */
static bool choose_format(struct request *request, const struct format *const *formats)
{
    const char *name = request->output_path ? path_base_name(request->output_path) : "";
    request->format = format_of_file(formats, name);
    if (!request->format && (!strchr(name, '.') || request->view->shape == SHAPE_PATTERNS))
        request->format = formats[0];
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
    request->selection.weighs_bytes =
        format->can_weigh_bytes && !strcmp(request->view->name, "allocations");
    if (request->view_given && request->view != &VIEW_BY_PATH && !request->selection.weighs_bytes)
        return print_error(
            "--format %s holds all call paths and takes no view; drop --%s", format->name,
            request->at.kind == MOMENT_NONE ? request->view->name : "at, or use --to");
    request->view = &VIEW_BY_PATH;
    return true;
}

static bool check_percentiles(const struct request *request)
{
    return request->selection.sort < SORT_MIN || request->view->has_percentiles ||
           print_error("--%s has no percentiles to sort by", request->view->name);
}

static bool check_conditions(const struct request *request)
{
    return !request->conditions.list.bytes || request->view->needs_cursor ||
           !strcmp(request->format->name, "perfetto") ||
           print_error("--where selects single calls, so it needs --calls, --slowest, --by-value "
                       "or --format perfetto");
}

static void warn_of_ignored_option(const char *name, const char *option, const char *value)
{
    char text[128];
    snprintf(text, sizeof text, "--%s has no effect on --%s%s", name, option, value);
    print_warning(text);
}

/* --percentiles changes no export. The HTML report always shows percentiles, and the other exports
 * never do. */
static bool format_ignores(const struct format *format, const char *name)
{
    for (const char *const *ignored = format->ignored_options; ignored && *ignored; ignored++)
        if (strcmp(*ignored, name) == 0)
            return true;
    return format->is_export && strcmp(name, "percentiles") == 0;
}

static void warn_of_ignored_options(const struct parser *parser)
{
    const struct view *view = parser->request->view;
    const struct format *format = parser->request->format;
    for (size_t i = 0; i < parser->option_count; i++) {
        const struct option *option = &parser->options[i];
        if (!parser->is_given[i] || option->is_never_ignored)
            continue;
        if (option->shapes && !(option->shapes >> view->shape & 1))
            warn_of_ignored_option(option->name, view->name, "");
        else if (format_ignores(format, option->name))
            warn_of_ignored_option(option->name, "format ", format->name);
    }
    if (parser->request->selection.percentiles && !view->has_percentiles)
        warn_of_ignored_option("percentiles", view->name, "");
}

bool complete_request(const struct parser *parser, const struct format *const *formats)
{
    struct request *request = parser->request;
    request->view_given = request->view != NULL;
    if (!request->view)
        request->view = &VIEW_BY_FUNCTION;
    if (!(request->format || choose_format(request, formats)) || !suit_format(request) ||
        !check_percentiles(request) || !check_conditions(request))
        return false;
    warn_of_ignored_options(parser);
    return true;
}
