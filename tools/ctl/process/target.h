/* A running process that has the runtime: finds its trace and its live file, from its pid or from
 * the trace's name, or tells why there are none. One thread at a time. */
#ifndef TOOLS_CTL_PROCESS_TARGET_H
#define TOOLS_CTL_PROCESS_TARGET_H

#include "tools/analysis/read/live_file.h"
#include "tools/ctl/process/processes.h"

struct target {
    char title[PATH_MAX + 32]; /* what messages call it, such as "process 123" */
    pid_t pid;                 /* 0 if it cannot be seen from this pid namespace */
    pid_t writer;              /* the runtime's own thread, or 0 */
    bool is_nested;            /* its threads know themselves by other ids */

    char trace_path[PATH_MAX]; /* as near to a name that works from here as there is */
    struct arena *arena;
    struct trace_file trace; /* read up to its process record */
    struct live_file live;

    char problem[2 * PATH_MAX]; /* why the latest call that was given the target failed */
};

/* `name` is a pid if it is all digits, and otherwise a trace. Close the target either way. */
bool target_open(struct target *target, const char *name);
void target_close(struct target *target);

/* Sets the problem to the target's title and this text. Always false, for the caller to return. */
__attribute__((format(printf, 2, 3))) bool target_fail(struct target *target, const char *format,
                                                       ...);

bool target_is_alive(const struct target *target);

/* By a signal or a debugger. */
bool target_is_stopped(const struct target *target);

uint32_t target_flags(const struct target *target);
enum live_mode target_mode(const struct target *target);

/* As the settings of the runtime call them. */
const char *target_mode_name(const struct target *target);
const char *target_state_name(const struct target *target);

#endif
