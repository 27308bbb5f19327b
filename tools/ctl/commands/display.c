#include "tools/ctl/commands/display.h"

#include "tools/analyze/analysis.h"
#include "tools/analyze/messages.h"

bool display_profile(struct call *call, const struct view *view, struct profile *profile,
                     struct names *names)
{
    struct request *request = &call->report;
    struct buffer files = {0};
    buffer_put(&files, request->symbol_paths, request->symbol_path_count * sizeof(const char *));
    names_list_files(names, profile, &files);
    struct symbol_paths paths = {(const void *)files.data, files.bytes / sizeof(const char *)};

    struct symbolizer symbolizer;
    bool is_ready = symbolizer_init(&symbolizer, profile, paths) && !files.failed &&
                    point_out_lack_of_calls(&request->selection, profile);
    symbolizer.needs_sources =
        view->needs_sources || function_filter_needs_sources(&request->filter);
    is_ready = is_ready && function_filter_apply(&request->filter, &symbolizer);
    if (!is_ready) {
        print_refusal(request->filter.refusal);
        print_warnings(profile);
    }
    bool written = is_ready && show_view(request, view, &symbolizer);
    symbolizer_deinit(&symbolizer);
    buffer_deinit(&files);
    return written;
}

bool print_problem(const struct target *target)
{
    return print_error("%s", target->problem);
}

bool print_dormant(const struct call *call, const struct target *target)
{
    return print_error("%s is dormant: its hooks are patched out, so its stacks are out of date; "
                       "`" CTL_NAME " start %s --for 10s` arms them",
                       target->title, call->target_name);
}
