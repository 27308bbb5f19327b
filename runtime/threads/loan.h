/* A loan is an encoder that the writer has lent to a busy thread, together with a copy of the
 * thread's stream. The thread encodes and compresses a chunk of its own slots, and the writer only
 * stores it. For a summary, the thread also adds the chunk up. writer/lending.c is the other side.
 *
 * The writer never waits for a borrower, which may be stopped or gone. It can recall a loan at any
 * moment and drain the same slots itself, because they stay in the ring buffer until their chunk is
 * stored. */
#ifndef RUNTIME_THREADS_LOAN_H
#define RUNTIME_THREADS_LOAN_H

#include "core/replay/run_sums.h"

struct thread;

/* The thread owns the loan while it is LOAN_IN_USE or LOAN_RECALLED. Whoever changes LOAN_READY
 * first gets it, and in the other states the writer has it. */
enum loan_state {
    LOAN_NONE,
    LOAN_READY,
    LOAN_IN_USE,
    LOAN_DELIVERED, /* it has a chunk for the writer */
    LOAN_RECALLED,  /* while in use, so its chunk will not count */
    LOAN_RETURNED,  /* after a recall or a failure */
};

struct loan {
    struct encoder *encoder;
    struct encoder_stream stream;
    struct chunk_writer chunks;
    struct run_sums sums;
    bool has_sums;    /* they are those of the delivered chunk */
    uint32_t vacated; /* the position up to which the thread has made its slots vacant */

    /* The rest is the writer's. */
    struct loan *next;
    struct thread *borrower;     /* NULL while it is not lent */
    uint64_t module_retirements; /* as of the addresses that the encoder knows */
    bool has_delivered;          /* since the last sweep */
};

/* The part of a thread's record that leads to its loan. */
struct borrowing {
    _Atomic uint32_t state;
    _Atomic uint32_t position; /* the slots from here on are still to be encoded */
    struct loan *loan;
};

/* Encodes and delivers one chunk, if the thread's loan is ready. For the thread itself, with
 * signals blocked. */
void loan_use(struct thread *thread);

#endif
