/* Lends encoders to busy threads that would otherwise wait for the writer, and takes them back.
 * threads/loan.h describes a loan, and drain.c stores the chunks that it delivers. For the writer.
 */
#ifndef RUNTIME_WRITER_LENDING_H
#define RUNTIME_WRITER_LENDING_H

#include "runtime/threads/threads.h"

/* While any loan is out, the writer looks for chunks at least this often. */
enum { LENDING_LOOK_NS = 2 * NS_PER_MS };

/* All zero is ready for use. */
struct lending {
    struct loan *loans; /* lent or not */
    uint32_t lent_count;
    const struct thread *last_busy, *rival; /* the last two different threads that were busy */
    uint32_t crowded_turns;
    uint64_t rivals_until_ticks;  /* more than one thread counts as busy until then */
    uint32_t reviews;             /* since there were last no loans */
    uint64_t look_for_tiny_ticks; /* when a delivered chunk may next be searched */
};

/* Notes that a thread has asked for a drain or delivered a chunk. */
void lending_note_busy(struct lending *lending, const struct thread *thread);

/* Whether a thread that has asked for a drain should get a loan. Ask once before each drain. */
bool lending_would_help(struct lending *lending, const struct thread *thread);

/* The loan gets its function ids from `encoder`, where they date from `module_retirements`. The
 * open chunk must be stored next, before the thread can deliver. */
void lending_lend(struct lending *lending, struct thread *thread, struct encoder *encoder,
                  uint64_t module_retirements);

/* Ends the thread's loan, if it has one, and drops a chunk that it has delivered. A loan that is in
 * use stays out until this is called again after its return. */
void lending_recall(struct lending *lending, struct thread *thread);

/* For each regular sweep. Afterwards lending_lets_keep says which borrowers need no drain. */
void lending_review(struct lending *lending);
bool lending_lets_keep(struct thread *thread);

/* For a thread that has gone. */
void lending_release_thread(struct lending *lending, struct thread *thread);

#endif
