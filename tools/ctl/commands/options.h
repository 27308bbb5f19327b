/* The options that only trace-ctl has. A command builds its table of options from these macros and
 * from those of tools/options/report_options.h. */
#ifndef TOOLS_CTL_COMMANDS_OPTIONS_H
#define TOOLS_CTL_COMMANDS_OPTIONS_H

#include "tools/ctl/commands/command.h"
#include "tools/ctl/commands/formats.h"
#include "tools/options/report_options.h"

#define OPTION_FOR .name = "for", .value = "TIME", .set = option_set_duration
#define OPTION_RATE                                                                                \
    .name = "rate", .value = "N", .help = "samples a second (1000)", .set = option_set_rate
#define OPTION_TIMEOUT                                                                             \
    .name = "timeout", .value = "TIME", .help = "how long to wait for the process's answer (30s)", \
    .set = option_set_timeout
#define OPTION_OUTPUT                                                                              \
    .name = "output", .letter = 'o', .value = "FILE",                                              \
    .help = "write a trace there, for trace-analyze", .set = option_set_output
#define OPTION_CHILDREN                                                                            \
    .name = "children", .help = "the same for all that the process has started",                   \
    .flag_offset = offsetof(struct arguments, children)
#define OPTION_NATIVE                                                                              \
    .name = "native", .help = "sample from outside, even if the process has the runtime",          \
    .flag_offset = offsetof(struct arguments, is_native)
#define OPTION_FORMAT .name = "format", .value = "FORMAT", .set = option_set_ctl_format

bool option_set_duration(struct request *request, const char *value);
bool option_set_interval(struct request *request, const char *value);
bool option_set_timeout(struct request *request, const char *value);
bool option_set_rate(struct request *request, const char *value);
bool option_set_count(struct request *request, const char *value);
bool option_set_output(struct request *request, const char *value);
bool option_set_ctl_format(struct request *request, const char *value);

#endif
