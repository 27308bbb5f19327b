/* The commands of trace-ctl, and what the command line asks of one. They print their own errors. */
#ifndef TOOLS_CTL_COMMANDS_COMMAND_H
#define TOOLS_CTL_COMMANDS_COMMAND_H

#include "tools/analyze/options.h"
#include "tools/ctl/process/target.h"

#define CTL_NAME "trace-ctl"

/* Text points into argv. A number is 0 if its option was not given and has no default. */
struct call {
    struct request report; /* the options that trace-analyze has too */
    const struct command *command;
    const char *target_name, *output_path;
    uint64_t duration_ns, interval_ns, timeout_ns;
    uint32_t rate, count;
    bool help, version;
};

struct command {
    const char *name;
    const char *help;
    const char *options;     /* those that it takes, each followed by a space */
    const struct view *view; /* unless the options choose one */
    bool has_target;
    bool (*run)(struct call *call, struct target *target); /* the target is open, or NULL */
};

extern const struct command COMMAND_LIST, COMMAND_STACKS, COMMAND_TOP, COMMAND_SAMPLE,
    COMMAND_START, COMMAND_STOP, COMMAND_SNAPSHOT;

#endif
