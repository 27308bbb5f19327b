/* What the files of this folder share. Other code uses lifecycle.h. */
#ifndef RUNTIME_HOOKS_LIFECYCLE_SHARED_H
#define RUNTIME_HOOKS_LIFECYCLE_SHARED_H

#include "runtime/hooks/lifecycle/lifecycle.h"
#include "runtime/record/recording.h"
#include "runtime/state/settings.h"
#include "runtime/state/this_process.h"

enum phase {
    PHASE_NEW,
    PHASE_CONFIGURED, /* the settings have been read */
    PHASE_RECORDING,  /* the trace is open, and the writer runs */
    PHASE_OFF,        /* the writer could not be started */
    PHASE_WITHDRAWN,  /* the runtime is there only for trace-ctl, which is not attached now */
};

/* A forked child keeps this, except that it goes back from PHASE_RECORDING to PHASE_CONFIGURED. */
extern struct lifecycle {
    _Atomic unsigned phase;
    _Atomic bool is_loaded;   /* a constructor has run, so the loader is done with relocating */
    _Atomic bool has_modules; /* the modules have been listed at least once */
    bool has_clock;
    bool is_injected; /* trace-ctl has loaded the runtime, and the program knows nothing of it */
} lifecycle INTERNAL;

/* In process.c, with signals blocked. It takes the process as far toward `goal` as is possible and
 * needed now. While the loader is still relocating, the process stays in PHASE_NEW. */
void lifecycle_advance_to(enum phase goal);

/* In process.c. Makes the calling process the one that this state belongs to. */
void lifecycle_take_ownership(void);

/* In process.c. The program has loaded a library that uses the runtime which trace-ctl has put into
 * it, so no detach may release that any more. */
void lifecycle_serve_program(void);

/* In modules.c, with signals blocked. Lists the modules, and prepares the one that holds this
 * instrumented code, or the program for 0. */
void lifecycle_scan_modules(uint64_t code);

/* In fork.c. Registers the fork handlers. */
void lifecycle_watch_forks(void);

/* In fork.c. If this is the child of a fork that ran no handlers, it starts over now. */
void lifecycle_notice_fork(void);

/* In thread.c. A step as in recording.h, which notes the thread's last name and CPU time. If the
 * thread is exiting, it also closes the thread's frames. */
bool lifecycle_note_final_state(struct recording *recording, uint64_t is_thread_exit);

/* Whether the settings have been read, and the state of the process is in use. */
static inline bool lifecycle_is_configured(void)
{
    unsigned phase = lifecycle.phase;
    return phase != PHASE_NEW && phase != PHASE_WITHDRAWN;
}

/* A child of vfork runs in its parent's memory, and must neither start nor end the parent's
 * trace. */
static inline bool is_child_of_vfork(void)
{
    return os_process_id() != this_process.pid;
}

/* With TRACE_MODE=off, a thread needs a record only for a capture. */
static inline bool may_do_without_record(void)
{
    return settings.mode == MODE_OFF && hook_mode_now() == HOOK_MODE_NONE &&
           !this_thread.needs_record;
}

static inline bool thread_is_recording(void)
{
    return this_thread.variant != VARIANT_UNSTARTED && this_thread.variant != VARIANT_OFF &&
           this_thread.record;
}

#endif
