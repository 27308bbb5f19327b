/* Samples a thread by stopping it with ptrace, for as long as it takes to copy its registers and
 * its stack. One thread at a time. */
#ifndef TOOLS_CTL_SAMPLING_LINUX_STOPS_H
#define TOOLS_CTL_SAMPLING_LINUX_STOPS_H

#include "tools/ctl/sampling/linux/watch.h"

/* Takes the sample at once if the thread is on a processor, and otherwise leaves it to stops_await.
 * Returns false if the thread cannot be stopped. */
bool stops_request(struct watch *watch, struct watched_thread *thread, bool is_blocked);

/* The two halves of that, for a thread that is not traced. The first returns 0 or an errno value.
 */
int stops_post(struct watch *watch, struct watched_thread *thread, bool is_blocked);
void stops_collect(struct watch *watch, struct watched_thread *thread);

/* Takes the samples of threads as they stop, until none is traced or the time has come. */
void stops_await(struct watch *watch, uint64_t until_ns);

/* The same, but does not wait for transfers to end. This must come before any pause. */
void stops_let_go(struct watch *watch, uint64_t until_ns);

/* Forks, and returns only in the child, which is to be the tracer. The parent passes signals on
 * and ends as the child does. If the parent is killed, the child finishes its stops and ends too.
 * Returns 0 or an errno value. */
int stops_fork_tracer(void);

/* Sets up our signals. A command must have been forked, since it would inherit that. */
void stops_prepare(void);

#endif
