#include "tools/ctl/commands/display.h"

#include "tools/console/messages.h"
#include "tools/console/show.h"

bool display_profile(struct arguments *arguments, const struct view *view, struct profile *profile,
                     struct names *names)
{
    struct request *request = &arguments->request;
    struct buffer files = {0};
    buffer_put(&files, request->symbol_paths, request->symbol_path_count * sizeof(const char *));
    if (names)
        names_list_files(names, profile, &files);
    struct symbol_paths paths = {(const void *)files.data, files.bytes / sizeof(const char *)};

    struct symbolizer symbolizer;
    struct request_error error = {0};
    bool is_ready = request_start_symbolizer(request, &symbolizer, profile, paths) && !files.failed
                        ? request_narrow_profile(request, &symbolizer, &error)
                        : request_fail_for_memory(&error);
    bool written = is_ready ? show_view(request, view, &symbolizer) : show_error(&error);
    symbolizer_deinit(&symbolizer);
    buffer_deinit(&files);
    return written;
}

bool print_problem(const struct target *target)
{
    return print_error("%s", target->problem);
}

bool print_dormant(const struct arguments *arguments, const struct target *target)
{
    return print_error("%s is dormant: its hooks are patched out, so its stacks are out of date; "
                       "`" CTL_NAME " start %s --for 10s` arms them",
                       target->title, arguments->target_name);
}
