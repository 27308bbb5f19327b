#include "tools/analysis/request/request.h"

#include <stdlib.h>

#include "core/base/array.h"

bool request_init(struct request *request, size_t list_items)
{
    *request = (struct request){0};
    const char ***lists[] = {
        &request->files, &request->symbol_paths, &request->source_maps, &request->baselines,
        &request->rules, &request->threads,      &request->labels,
    };
    size_t bytes = COUNT_OF(lists) * list_items * sizeof(const char *);
    const char **memory = buffer_reserve(&request->lists, bytes);
    if (!memory)
        return false;
    memset((void *)memory, 0, bytes);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        *lists[i] = memory + i * list_items;
    request->events.threads = request->threads;
    request->events.labels = request->labels;
    return true;
}

void request_deinit(struct request *request)
{
    buffer_deinit(&request->lists);
    buffer_deinit(&request->conditions.list);
    pattern_list_deinit(&request->filter.focus);
    pattern_list_deinit(&request->filter.include);
    pattern_list_deinit(&request->filter.exclude);
}

void request_error_deinit(struct request_error *error)
{
    buffer_deinit(&error->messages);
    buffer_deinit(&error->warnings);
    error->out_of_memory = false;
}

bool request_fail(struct request_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text;
    int bytes = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (bytes < 0)
        return request_fail_for_memory(error);
    buffer_put(&error->messages, text, (size_t)bytes + 1);
    free(text);
    return false;
}

bool request_fail_for_memory(struct request_error *error)
{
    error->out_of_memory = true;
    return false;
}

bool request_start_symbolizer(const struct request *request, struct symbolizer *symbolizer,
                              struct profile *profile, struct symbol_paths paths)
{
    bool is_ready = symbolizer_init(symbolizer, profile, paths);
    symbolizer->source_maps = request->source_maps;
    symbolizer->source_map_count = request->source_map_count;
    symbolizer->needs_sources =
        request->view->needs_sources || function_filter_needs_sources(&request->filter);
    return is_ready;
}

static bool point_out_lack_of_calls(const struct selection *selection, struct profile *profile)
{
    bool sorts_by_calls = selection->sort == SORT_CALLS || selection->sort == SORT_MEAN;
    return !profile->is_sampled || !(sorts_by_calls || selection->percentiles) ||
           profile_warn(profile, "a sampled profile has no calls, and so %s",
                        sorts_by_calls ? "--sort cannot go by their number or mean"
                                       : "no percentiles");
}

bool request_narrow_profile(struct request *request, struct symbolizer *symbolizer,
                            struct request_error *error)
{
    struct profile *profile = symbolizer->profile;
    struct function_filter *filter = &request->filter;
    bool had_paths = profile->path_count;
    if (!point_out_lack_of_calls(&request->selection, profile) ||
        !function_filter_apply(filter, symbolizer)) {
        for (size_t i = 0; i < profile->warning_count; i++)
            buffer_put(&error->warnings, profile->warnings[i], strlen(profile->warnings[i]) + 1);
        return filter->refusal ? request_fail(error, "%s", filter->refusal)
                               : request_fail_for_memory(error);
    }
    return !had_paths || profile->path_count || !filter->focus.count ||
           profile_warn(profile, "no selected call lies inside a function of --focus") ||
           request_fail_for_memory(error);
}
