/* The way in which the program's threads wake the writer and give it requests. Only the writer has
 * the trace's descriptors and a large stack, so work that needs either is sent there. A caller may
 * hold any lock but those of the heap and the messages, since the writer takes no others. */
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
    bool drain_first; /* put all events so far into the trace before the function runs */
};

/* Waits a while for the writer to change a word from `value`. The caller may have signals blocked.
 * Fatal signals still get through, since the reader of a pipe can hold up the writer for ever and
 * the user must be able to stop the program. False if the writer has died, which ends recording. */
bool mailbox_await(_Atomic uint32_t *word, uint32_t value);

/* Runs the request on the writer, and waits until it is done. With signals blocked. False if the
 * writer has died. */
bool mailbox_call(struct request request);

/* The same for a caller that has not blocked signals, and needs no drain first. */
void mailbox_run(request_function *function, void *argument);

/* Wakes the writer. Safe anywhere. */
void mailbox_wake(void);

/* For a thread that is about to give the writer work, with signals blocked. The kernel tends to
 * wake a thread on the waker's processor, where the two would take turns while another processor
 * stands idle. This asks the writer to stay off the caller's processor, provided that all recent
 * work came from there and that the caller will not wait. */
void mailbox_note_caller_cpu(bool caller_goes_on);
/* Carries out what mailbox_note_caller_cpu asked for. For the writer, which alone knows whether a
 * seccomp filter lets it move. */
void mailbox_avoid_caller_cpu(void);

/* For the writer, at each turn. Once a thread has been preempted, it notes where it runs and how
 * long it has run. */
void mailbox_note_writer(void);
/* The writer's CPU time as noted, or 0. */
uint64_t mailbox_noted_writer_ns(void);
/* For a thread that has been preempted: the writer's CPU time now, or 0 unless the two share a
 * processor. */
uint64_t mailbox_rival_writer_ns(void);

/* For the writer. It reads the count of wake-ups before it looks for work, and mailbox_sleep
 * returns at once if the count has changed since. */
uint32_t mailbox_wakeups(void);
void mailbox_sleep(uint32_t wakeups, uint64_t timeout_ns);
/* For the writer. The first returns the pending request or NULL, and the second runs that request
 * and lets its caller go on. */
const struct request *mailbox_peek(void);
void mailbox_answer(struct writer *writer);

/* Whether a request was answered in the last few milliseconds. More are likely then. */
bool mailbox_is_in_demand(void);

#endif
