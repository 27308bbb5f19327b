/* A target is the running process that a command acts on. This finds its trace and its live file,
 * from its pid or from the trace's name, or tells why it cannot. One thread at a time. */
#ifndef TOOLS_CTL_PROCESS_TARGET_H
#define TOOLS_CTL_PROCESS_TARGET_H

#include "tools/analysis/read/live_file.h"
#include "tools/ctl/process/processes.h"

struct target {
    char title[PATH_MAX + 32]; /* its name in messages, such as "process 123" */
    pid_t pid;                 /* 0 if it cannot be seen from this pid namespace */
    pid_t writer;              /* the runtime's writer thread, or 0 */
    bool is_outside;           /* it is to be sampled from outside, so it has no files here */
    bool is_descendant;        /* the user has named an ancestor, and given --children */
    bool is_nested;            /* it is in another pid namespace, so it sees other thread ids */

    /* The trace's name for the user, as it is seen from here if possible. */
    char trace_path[PATH_MAX];
    struct arena *arena;
    struct trace_file trace; /* open, and read as far as its process record */
    struct live_file live;

    char problem[2 * PATH_MAX]; /* why the latest call on this target failed */
};

/* `name` is a pid if it is all digits, and otherwise the path of a trace. Call target_close whether
 * or not this succeeds. */
bool target_open(struct target *target, const char *name);
/* The same, but a pid is only looked up, and its process need have no runtime. */
bool target_find(struct target *target, const char *name);

/* The same for a command that can do without the runtime. With `is_native` it leaves the runtime's
 * files alone. */
bool target_open_any(struct target *target, const char *name, bool is_native);
bool target_open_pid(struct target *target, pid_t pid);
void target_close(struct target *target);

/* Sets `problem` to the target's title followed by this text. Returns false, so that the caller can
 * return the result. */
__attribute__((format(printf, 2, 3))) bool target_fail(struct target *target, const char *format,
                                                       ...);

bool target_is_alive(const struct target *target);

/* Whether a signal or a debugger has stopped the process. */
bool target_is_stopped(const struct target *target);

uint32_t target_flags(const struct target *target);
enum live_mode target_mode(const struct target *target);

/* The mode is named as in TRACE_MODE. The state is "recording", "paused" or "dormant". */
const char *target_mode_name(const struct target *target);
const char *target_state_name(const struct target *target);

#endif
