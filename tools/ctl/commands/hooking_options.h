/* The options that trace-ctl run and attach share. Each stands for one of the runtime's settings,
 * and takes the place of that variable. */
#ifndef TOOLS_CTL_COMMANDS_HOOKING_OPTIONS_H
#define TOOLS_CTL_COMMANDS_HOOKING_OPTIONS_H

#include "tools/ctl/commands/options.h"

/* clang-format off */
#define HOOKING_OPTIONS                                                                            \
    {.name = "output", .letter = 'o', .value = "FILE", .help = "the trace (out.trc)",              \
     .set = option_set_output},                                                                    \
    {.name = "mode", .value = "MODE", .help = "events, summary or ring (events)",                  \
     .set = option_set_mode},                                                                      \
    {.name = "include", .value = "PATTERN", .help = "hook only these functions; repeatable",       \
     .set = option_add_included},                                                                  \
    {.name = "exclude", .value = "PATTERN", .help = "leave these functions alone; repeatable",     \
     .set = option_add_excluded},                                                                  \
    {.name = "module", .value = "GLOB", .set = option_add_module,                                  \
     .help = "hook the functions of these libraries too; repeatable"},                             \
    {.name = "no-library-calls", .help = "give calls into other libraries no rows",                \
     .flag_offset = offsetof(struct arguments, hooking.no_library_calls)},                         \
    {.name = "values", .value = "PATTERN", .set = option_add_values,                               \
     .help = "record these functions' arguments, results and call sites; repeatable"},             \
    {.name = "watch", .value = "LIST", .set = option_add_watched,                                  \
     .help = "record any of allocations, locks and io, separated by commas"},                      \
    {.name = "hot", .value = "PROFILE", .set = option_set_hot,                                     \
     .help = "hook only what matters in an earlier sample or trace"}
/* clang-format on */

bool option_set_mode(struct request *request, const char *value);
bool option_add_included(struct request *request, const char *value);
bool option_add_excluded(struct request *request, const char *value);
bool option_add_module(struct request *request, const char *value);
bool option_add_values(struct request *request, const char *value);
bool option_add_watched(struct request *request, const char *value);
bool option_set_hot(struct request *request, const char *value);

/* Appends the settings but TRACE_OUT, each as NAME=VALUE with a NUL after it. Prints its errors. */
bool hooking_settings(struct arguments *arguments, struct buffer *settings);

/* Appends the value for TRACE_OUT, as an absolute path with a NUL after it. Prints its errors. */
bool hooking_output(const struct arguments *arguments, struct buffer *path);

#endif
