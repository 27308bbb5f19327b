/* What the runtime needs from the program's C library and loader. Only the program's own threads
 * may call these, with no lock of the runtime held: the library has locks of its own, and may call
 * the program's instrumented code. They keep errno and the vector registers. */
#ifndef RUNTIME_PLATFORM_HOST_H
#define RUNTIME_PLATFORM_HOST_H

#include "core/base/buffer.h"

struct host_facts {
    char **environment; /* NULL while the loader is still relocating */
    bool is_privileged; /* set-uid or the like */
    uintptr_t vdso;
    uintptr_t main_stack_top;
    const char *default_output; /* if the program has one of its own */
};

struct host_module {
    uintptr_t start, end, bias;
    const char *path; /* empty for the program */
    struct span build_id;
    size_t local_bytes; /* of thread-local storage */
};

/* If this is set, it makes the calls of the C library in the place of cpu_call_foreign. Only Linux
 * uses it. */
typedef void foreign_caller(void (*function)(void *), void *argument);
extern foreign_caller *_Atomic host_library_caller;

struct host_facts host_facts(void);

/* `visit` runs under the loader's lock. */
void host_each_module(void (*visit)(const struct host_module *));

/* Finds the .eh_frame_hdr of the module that holds an address, which is NULL if the module has
 * none. Returns false for an address in no module. Only Linux has this function. */
bool host_find_unwind_table(uintptr_t address, const uint8_t **table);

/* Calls `handler` as the calling thread ends. It is the same handler for all threads. On Windows
 * the thread also keeps its id from others, until os_thread_exists has found it gone. */
void host_at_thread_exit(void (*handler)(void));

/* A destructor calls this to have `handler` run after the destructors of all modules. Only Linux
 * has this function. */
void host_after_destructors(void (*handler)(void));

/* The word in which the calling thread names its restartable sequence to the kernel, or NULL if the
 * C library has not registered one. Safe anywhere. */
volatile uint64_t *host_restart_word(void);

/* Whether the program has surely never started a thread, also before a fork. Only Linux has this
 * function. */
bool host_is_single_threaded(void);

void host_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

#endif
