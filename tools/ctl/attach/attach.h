/* Hooks a running process, and takes the hooks out again. The folder of each system implements it.
 * Whenever this tool ends, the process runs on. One thread at a time. */
#ifndef TOOLS_CTL_ATTACH_ATTACH_H
#define TOOLS_CTL_ATTACH_ATTACH_H

#include "tools/ctl/process/target.h"

enum { ATTACH_NOTES_BYTES = 8 << 10 };

/* One attach or detach. The caller sets the first part, and leaves the rest zero. */
struct attach_job {
    struct target target; /* only its pid, title and problem are used */
    uint64_t timeout_ns;
    /* The rest of this part is only for an attach. */
    const char *output;   /* the absolute path that the user wants for the run's first trace */
    struct span settings; /* all others, each as NAME=VALUE with a NUL after it */
    uint64_t run_id;      /* of the run that the trace joins, or 0. It is set for a new run. */

    char trace_path[PATH_MAX];      /* where the trace is now, as seen from here */
    char notes[ATTACH_NOTES_BYTES]; /* warnings for the user, one on a line */
    bool adds_to_trace;             /* the process was recording already, so `output` is not used */
    bool is_inherited; /* it had the run's hooks from its parent, so nothing was done */
    uint64_t hooked_functions;
    uint64_t longest_stop_ns; /* for which any thread stood still */
};

/* The first returns once every hook is in place, and the second once the code is as it was and the
 * trace is whole. On failure, the target's `problem` says why. */
bool attach_process(struct attach_job *job);
bool detach_process(struct attach_job *job);

/* The id of the run that an attach has begun in this process, or in one that forked it. It is 0 if
 * nothing is attached. */
uint64_t attached_run_id(pid_t pid);

#endif
