/* The options of trace-analyze: one table, from which both parsing and --help work. For cli/. */
#ifndef TOOLS_ANALYZE_OPTIONS_H
#define TOOLS_ANALYZE_OPTIONS_H

#include "tools/analysis/output/base/format.h"
#include "tools/analysis/report/function_filter.h"

#define DEFAULT_TRACE "out.trc"

/* What the user asked for. Text points into argv. */
struct request {
    const char **files, **symbol_paths, **source_maps, **baselines, **rules;
    size_t file_count, symbol_path_count, source_map_count, baseline_count, rule_count;
    const char **threads, **labels;                          /* what `events` points to */
    struct buffer lists, expanded_files, expanded_baselines; /* the memory of all those */
    struct profile_selection events;
    struct profile_moment at; /* also the end of `events`, once the request is complete */
    const struct view *view;
    const struct format *format;
    const char *output_path; /* NULL for stdout */
    struct selection selection;
    struct function_filter filter;
    bool needs_durations; /* whatever the view and the format need */
    bool view_given, top_given, strict, help, version;
};

struct option {
    const char *heading; /* in --help, for this option and those that follow */
    const char *name;    /* without the dashes */
    const char *value;   /* what --help calls its value, or NULL for a flag */
    const char *help;
    /* Prints why it fails. NULL for a flag, which is the bool at `flag_offset` in the request. */
    bool (*set)(struct request *request, const char *value);
    size_t flag_offset;
    unsigned shapes; /* a bit for each shape of view that it affects, or 0 for all */
    char letter;
};

/* Views are options too, and VIEWS lists them. An option without a name ends this list. */
extern const struct option OPTIONS[];

#endif
