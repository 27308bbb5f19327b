/* Holds threads of the process still, with their registers at hand. One thread at a time. */
#ifndef TOOLS_CTL_ATTACH_LINUX_X86_HELD_THREADS_H
#define TOOLS_CTL_ATTACH_LINUX_X86_HELD_THREADS_H

#include <sys/user.h>

#include "tools/ctl/attach/linux/x86/remote.h"
#include "tools/ctl/process/linux/thread_stop.h"

enum { SYSTEM_CALL_BYTES = 2 };

/* The kernel's results for a system call that it will start again. */
enum { ERESTARTSYS = 512, ERESTARTNOHAND = 514, ERESTART_RESTARTBLOCK = 516 };

struct held_thread {
    struct stopped_thread stop;
    struct user_regs_struct registers;
    uint64_t since_ns;
    uint64_t deadline_ns; /* of its wait, as timeouts.h gives it */
    bool is_in_net;       /* for safety_net.c, as is the next */
    uint64_t signals;
};

/* Whether it stands at the end of a system call, which the kernel may start again. */
static inline bool is_in_system_call(const struct user_regs_struct *registers)
{
    return (int64_t)registers->orig_rax >= 0;
}

/* Does what the kernel would do with a system call that has to start again. */
struct user_regs_struct registers_as_resumed(const struct user_regs_struct *registers);

/* Returns 0 or an errno value, as thread_stop.h has them. */
int held_thread_take(const struct remote *remote, struct held_thread *thread, pid_t id,
                     uint64_t deadline_ns);
void held_thread_let_go(const struct remote *remote, struct held_thread *thread);

/* Set all but `threads`. */
struct held_threads {
    struct remote *remote;
    /* Is called for each thread as soon as it stands still, and with NULL if all that it has
     * seen were let go for another attempt. */
    void (*examine)(void *context, const struct held_thread *thread);
    void *context;
    pid_t spared;          /* the writer, if that is to run on */
    struct buffer threads; /* of struct held_thread */
};

/* Holds all of the program's threads. Those that are running are stopped last, and let go first. */
bool held_threads_take_all(struct held_threads *held);

/* Holds those of these threads that still live, and empties `ids`. On failure it is as it was. */
bool held_threads_take(struct held_threads *held, struct buffer *ids);

void held_threads_let_go(struct held_threads *held);

#define FOR_EACH_HELD(thread, held)                                                                \
    for (struct held_thread * (thread) = (void *)(held)->threads.data;                             \
         (uint8_t *)(thread) != (held)->threads.data + (held)->threads.bytes; (thread)++)

#endif
