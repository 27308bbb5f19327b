/* Runs the steps of a pass on a thread of its own, and hands what they yield to the calling thread
 * in blocks. */
#ifndef TOOLS_ANALYSIS_CURSOR_READ_AHEAD_H
#define TOOLS_ANALYSIS_CURSOR_READ_AHEAD_H

#include "tools/analysis/cursor/pass.h"

/* A block lasts the reading thread for as long as a short round of call_sequence.c takes to print.
 */
enum { READ_AHEAD_BLOCK_BYTES = 4 << 20 };

/* All zero is one that does not run. */
struct read_ahead {
    bool is_running;
    struct pass *pass;
    pthread_t thread;
    pthread_mutex_t lock; /* guards the next three */
    pthread_cond_t has_changed;
    struct buffer full; /* empty once it has been taken */
    bool has_ended, is_cancelled;

    char apart[64];        /* keeps the next out of the calling thread's cache lines */
    struct buffer filling; /* the pass's listeners append to it */
    char also_apart[64];
};

/* It does not run if no thread can be started. */
void read_ahead_start(struct read_ahead *ahead, struct pass *pass);

/* For the pass's listeners, once `filling` has a block's worth. False if the pass is to stop. */
bool read_ahead_give(struct read_ahead *ahead);

/* Exchanges an empty buffer for the next block. Returns false after the last. */
bool read_ahead_take(struct read_ahead *ahead, struct buffer *block);

/* Afterwards the pass is the calling thread's again. */
void read_ahead_stop(struct read_ahead *ahead);

#endif
