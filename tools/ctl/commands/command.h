/* What a command of trace-ctl is, and what it gets from the command line. To add one, define it in
 * a file of this folder, declare it here, and add it to COMMANDS in tools/ctl/arguments.c. */
#ifndef TOOLS_CTL_COMMANDS_COMMAND_H
#define TOOLS_CTL_COMMANDS_COMMAND_H

#include "tools/ctl/process/target.h"
#include "tools/options/parser.h"

#define CTL_NAME "trace-ctl"

/* What hooking_options.h has read. Each list has a semicolon before every pattern. */
struct hooking_choices {
    const char *mode, *hot_path;
    struct buffer included, excluded, modules, values, watched;
    bool no_library_calls;
};

/* The parsed command line. Text points into argv. A number is 0 if its option was not given and has
 * no default. */
struct arguments {
    struct request request; /* must come first: see struct option */
    const struct command *command;
    const char *target_name, *output_path;
    char **program; /* the words of a command to start, followed by NULL */
    struct hooking_choices hooking;
    uint64_t duration_ns, interval_ns, timeout_ns;
    uint32_t rate, count;
    bool is_native;
    bool writes_trace; /* -o asks for a trace, and --format for nothing else */
    int exit_status;   /* of a command that has been started */
    bool children, help, version;
};

/* What a command writes to the file of -o. Only a command that writes reports takes export formats.
 */
enum command_output { OUTPUT_NONE, OUTPUT_REPORT, OUTPUT_TRACE };

struct command {
    const char *name;
    const char *help;
    const struct option *options;
    const struct view *view; /* NULL if the options choose the view */
    enum command_output output;
    bool has_target;
    bool is_order;          /* --children repeats it for each process that has a trace */
    bool needs_no_runtime;  /* so its target may have only a pid and a title */
    bool takes_any_process; /* its target need not have the runtime */
    bool takes_program; /* its first word begins a command to start, which has all the rest. With a
                           target, it must follow -- */
    /* Prints its own errors. The target is open, or NULL if the command has none. */
    bool (*run)(struct arguments *arguments, struct target *target);
};

extern const struct command COMMAND_LIST, COMMAND_STACKS, COMMAND_TOP, COMMAND_SAMPLE,
    COMMAND_START, COMMAND_STOP, COMMAND_SNAPSHOT, COMMAND_RUN, COMMAND_ATTACH, COMMAND_DETACH;

#endif
