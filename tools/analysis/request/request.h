/* A request says which report is wanted of which traces. The tools fill one in from their options,
 * and hand it to the calls of this folder, which return errors and never print. One thread at a
 * time. */
#ifndef TOOLS_ANALYSIS_REQUEST_REQUEST_H
#define TOOLS_ANALYSIS_REQUEST_REQUEST_H

#include "tools/analysis/output/base/format.h"
#include "tools/analysis/report/selection/conditions.h"
#include "tools/analysis/report/selection/function_filter.h"

/* The request does not own its text, which usually points into argv. */
struct request {
    const char **files, **symbol_paths, **source_maps, **baselines, **rules;
    size_t file_count, symbol_path_count, source_map_count, baseline_count, rule_count;
    const char **threads, **labels; /* `events` points to these lists */
    struct buffer lists;            /* holds the arrays of all lists above */
    struct profile_selection events;
    struct profile_moment at; /* the moment of --stacks, at which `events` also ends */
    const struct view *view;
    const struct format *format;
    const char *output_path; /* NULL for stdout */
    struct selection selection;
    struct function_filter filter;
    struct conditions conditions;
    bool needs_durations;       /* a rule needs them, even if the view and the format do not */
    bool needs_usage;           /* the same */
    bool view_given, top_given; /* the user chose these, and they are not defaults */

    uint32_t jobs; /* the most threads that read a trace, or 0 for one on each processor */
    struct profile_progress progress;
};

/* Makes an empty request in which each list has room for `list_items` items. Returns false without
 * memory. Call request_deinit either way. */
bool request_init(struct request *request, size_t list_items);
void request_deinit(struct request *request);

/* Why a request failed. Both buffers hold a series of terminated texts. All zero is no error. */
struct request_error {
    struct buffer messages;
    struct buffer warnings; /* about the traces, if they may explain the failure */
    bool out_of_memory;
};

void request_error_deinit(struct request_error *error);

/* These record an error and return false, so that the caller can return their result. */
__attribute__((format(printf, 2, 3))) bool request_fail(struct request_error *error,
                                                        const char *format, ...);
bool request_fail_for_memory(struct request_error *error);

/* Starts a symbolizer for the profile as the request's view and filter need it. Returns false
 * without memory. Call symbolizer_deinit either way. */
bool request_start_symbolizer(const struct request *request, struct symbolizer *symbolizer,
                              struct profile *profile, struct symbol_paths paths);

/* Applies --focus, --include and --exclude to the symbolizer's profile, and adds a warning for
 * whatever the request asks for and the profile cannot give. */
bool request_narrow_profile(struct request *request, struct symbolizer *symbolizer,
                            struct request_error *error);

#endif
