/* Finds the functions whose calls take less than TRACE_TINY_TIME on average, and has the hooks only
 * count them or skip them, as TRACE_TINY says. For the writer. */
#ifndef RUNTIME_WRITER_TINY_FUNCTIONS_H
#define RUNTIME_WRITER_TINY_FUNCTIONS_H

#include "core/format/encoder/encoder.h"
#include "runtime/patch/patcher.h"
#include "runtime/state/map.h"

enum { TINY_RECENT_ACCOUNTS = 1024 };

/* All zero is ready for use. tiny_functions.c explains accounts and watches. */
struct tiny_functions {
    struct buffer accounts;
    struct map indexes;                      /* the index of an account plus 1, by address */
    uint32_t recent[TINY_RECENT_ACCOUNTS];   /* a cache in front of `indexes` */
    struct buffer candidates;                /* uint32_t indexes of accounts that may prove tiny */
    struct map watches;                      /* by the address of a thread's stream */
    int64_t threshold, own_threshold, proof; /* in cost units */
    bool has_recalled_skipped;
};

/* Looks at the slots that the encoder has taken from a ring buffer while the thread's stream went
 * from `before` to `stream`. */
void tiny_functions_observe(struct tiny_functions *tiny, struct patcher *patcher,
                            const struct encoder_stream *stream,
                            const struct encoder_stream *before, const uint64_t *ring_buffer,
                            uint32_t buffer_slots, struct hook_costs costs);

/* Forgets all measurements, for when a module has gone and addresses may mean other functions. */
void tiny_functions_forget(struct tiny_functions *tiny);

#endif
