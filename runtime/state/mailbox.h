/* How the program's threads reach the writer. Only the writer has the trace's descriptors and a
 * large stack, so work that needs either is sent there. The writer takes no lock that a caller may
 * hold, other than those of the heap and the messages. */
#ifndef RUNTIME_STATE_MAILBOX_H
#define RUNTIME_STATE_MAILBOX_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct writer;

/* Runs on the writer thread, and gets the writer's state. */
typedef void request_function(struct writer *writer, void *argument);

struct request {
    request_function *function; /* may be NULL */
    void *argument;
    bool drain_first; /* all events so far go into the trace before it runs */
};

/* Waits, with signals blocked or not, until the word differs or for a while. The writer may be held
 * up by the reader of a pipe, and the program must still be possible to stop. False if the
 * writer has died, which ends recording. */
bool mailbox_await(_Atomic uint32_t *word, uint32_t value);

/* Runs the request on the writer, and waits. With signals blocked. False if the writer has died. */
bool mailbox_call(struct request request);

/* Safe anywhere. */
void mailbox_wake(void);

/* With signals blocked, from a thread that is about to give the writer work. The kernel likes to
 * wake a thread on the waker's processor, where the two would take turns while another stands idle.
 * So the writer is kept off that processor, as long as all the work comes from it and the caller
 * can go on. */
void mailbox_make_way(bool caller_goes_on);
/* For the writer, which alone knows whether a seccomp filter lets it move. */
void mailbox_give_way(void);

/* For the writer. It sleeps only if nobody has woken it since it read `wakeups`. */
uint32_t mailbox_wakeups(void);
void mailbox_sleep(uint32_t wakeups, uint64_t timeout_ns);
const struct request *mailbox_peek(void);
void mailbox_answer(struct writer *writer);

#endif
