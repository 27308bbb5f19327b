/* Makes another process load the runtime, and hands it its settings. trace-ctl does that to a
 * command or a running process, and the runtime to the program's children, so both link this file.
 * It needs no C library and no heap. Any thread. */
#ifndef RUNTIME_INJECTION_WINDOWS_INJECTION_H
#define RUNTIME_INJECTION_WINDOWS_INJECTION_H

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include "core/base/buffer.h"

/* trace-ctl attach and detach start a thread in one of these functions of the runtime, with a
 * parcel. The variable has the id of the run while the process is attached, and otherwise 0. */
#define INJECTION_ATTACH "trace_attach"
#define INJECTION_DETACH "trace_detach"
#define INJECTION_RUN "trace_attached_run"

/* The status with which that thread ends. */
enum outcome {
    OUTCOME_DONE = 0x7ace00,
    OUTCOME_FAILED, /* the messages say why */
    OUTCOME_OTHER_VERSION,
    OUTCOME_BUSY, /* with another such thread */
    OUTCOME_ATTACHED,
    OUTCOME_NOT_ATTACHED,
    OUTCOME_IN_USE, /* the hooks are gone, but a thread has not left the runtime */
};

struct answer {
    uint64_t hooked_functions, longest_stop_ns;
    bool adds_to_trace;
    char trace_path[4096], messages[8192];
};

/* What is left in the other process, in the first free pages above its program. */
struct parcel {
    char mark[32];
    const wchar_t *runtime_path;
    struct span settings; /* each is NAME=VALUE in UTF-8, and ends with a NUL */
    bool is_for_start, has_changed_headers;
    IMAGE_DATA_DIRECTORY directories[IMAGE_NUMBEROF_DIRECTORY_ENTRIES]; /* as they were before */
    uint64_t run_id, timeout_ns;
    struct answer *answer; /* empty at first */
};

/* Why a process cannot take the runtime, as words that follow its name, or NULL if it can. */
const char *injection_obstacle(HANDLE process);

/* Copies a parcel into a process, with the path and the settings that it points to. Returns its
 * address there. On failure it returns NULL, and GetLastError says why. */
struct parcel *injection_send(HANDLE process, const struct parcel *parcel);

/* Whether a parcel comes from the same version of this file. */
bool injection_is_ours(const struct parcel *parcel);

/* Addresses in the other process, given that of a parcel there. */
static inline struct answer *injection_answer_in(struct parcel *sent)
{
    return (struct answer *)(sent + 1);
}

static inline void *injection_path_in(struct parcel *sent)
{
    return injection_answer_in(sent) + 1;
}

/* Sends a parcel to a process whose first thread has not run yet, and has that thread load the
 * runtime before the program starts. On failure GetLastError says why, and the process can still
 * run as it would have. */
bool injection_start(HANDLE process, HANDLE thread, const wchar_t *runtime_path,
                     struct span settings);

/* For the runtime, as it loads. Returns the parcel that was sent to this process, or NULL. It also
 * gives the program its headers back. */
const struct parcel *injection_receive(void);

/* Commits the lowest free pages from `low` up to `high`, for reading and writing. Returns NULL if
 * there are none. */
void *injection_allocate(HANDLE process, uintptr_t low, uintptr_t high, size_t bytes);

#endif
