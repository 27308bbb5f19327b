/* The options that shape a report in both tools. Each macro fills in a row of a table of options.
 * Where a macro has no `.help`, the tools describe the option differently, and the table adds it.
 */
#ifndef TOOLS_OPTIONS_REPORT_OPTIONS_H
#define TOOLS_OPTIONS_REPORT_OPTIONS_H

#include <stddef.h>

#include "tools/options/parser.h"

/* Sets of view shapes, for the `shapes` of an option. */
enum {
    RANKED_PATHS = 1 << SHAPE_CODE | 1 << SHAPE_TREE | 1 << SHAPE_LABELS | 1 << SHAPE_NEIGHBOURS,
    RANKED = RANKED_PATHS | 1 << SHAPE_EXECUTION,
    FROM_PATHS = RANKED_PATHS | 1 << SHAPE_STACKS | 1 << SHAPE_PATTERNS | 1 << SHAPE_CALLS |
                 1 << SHAPE_SEQUENCE | 1 << SHAPE_USAGE,
};

#define REQUEST_FLAG(member) .flag_offset = offsetof(struct request, member)

#define OPTION_INCLUDE                                                                             \
    .name = "include", .value = "PATTERNS", .help = "only these functions",                        \
    .set = option_add_includes, .shapes = FROM_PATHS
#define OPTION_EXCLUDE                                                                             \
    .name = "exclude", .value = "PATTERNS", .help = "not these; their time stays with the caller", \
    .set = option_add_excludes, .shapes = FROM_PATHS
#define OPTION_SORT .name = "sort", .value = "KEY", .set = option_set_sort, .shapes = RANKED
#define OPTION_TOP                                                                                 \
    .name = "top", .value = "N", .help = "N rows, or 'all'; a table has a screenful by default",   \
    .set = option_set_top
#define OPTION_DEPTH                                                                               \
    .name = "depth", .value = "N", .help = "N levels of a tree", .set = option_set_depth,          \
    .shapes = 1 << SHAPE_TREE | 1 << SHAPE_SEQUENCE | 1 << SHAPE_USAGE
#define OPTION_MIN_TIME                                                                            \
    .name = "min-time", .value = "TIME",                                                           \
    .help = "only rows with this much inclusive time, such as 1.5ms", .set = option_set_min_time,  \
    .shapes = RANKED | 1 << SHAPE_CALLS | 1 << SHAPE_SEQUENCE
#define OPTION_RAW                                                                                 \
    .name = "raw", .help = "times as measured, with the tracer's own cost left in",                \
    REQUEST_FLAG(selection.raw), .shapes = RANKED
#define OPTION_RUNNING                                                                             \
    .name = "running", .help = "times without waiting", REQUEST_FLAG(selection.running),           \
    .shapes = RANKED | 1 << SHAPE_CALLS
#define OPTION_FULL_NAMES                                                                          \
    .name = "full-names", .help = "whole signatures and paths in tables",                          \
    REQUEST_FLAG(selection.full_names)
#define OPTION_SYMBOLS                                                                             \
    .name = "symbols", .value = "PATH",                                                            \
    .help = "a binary, debug file, PDB, map or folder; repeatable", .set = option_add_symbol_path

bool option_set_sort(struct request *request, const char *value);
bool option_set_top(struct request *request, const char *value);
bool option_set_depth(struct request *request, const char *value);
bool option_set_jobs(struct request *request, const char *value);
bool option_set_min_time(struct request *request, const char *value);
bool option_add_includes(struct request *request, const char *value);
bool option_add_focus(struct request *request, const char *value);
bool option_add_excludes(struct request *request, const char *value);
bool option_add_symbol_path(struct request *request, const char *value);

/* Each tool has its own list of formats, which NULL ends. */
bool option_set_format(struct request *request, const struct format *const *formats,
                       const char *value);

/* Adds the patterns of an option's value, which may name a file with an @. Prints its errors. */
bool option_read_patterns(const char *option, const char *value, struct pattern_list *list);

#endif
