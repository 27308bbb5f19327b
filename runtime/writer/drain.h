/* Draining moves slots from a thread's ring buffer through the encoder into the store. Captures and
 * the search for tiny functions see each run of slots on the way. For the writer. Once the store is
 * broken, nothing more is stored. */
#ifndef RUNTIME_WRITER_DRAIN_H
#define RUNTIME_WRITER_DRAIN_H

#include "runtime/writer/writer.h"

/* Drains about a chunk's worth from each thread that has asked for it, and stores the chunks that
 * borrowers have delivered. It also answers a request
 * that needs no drain, so long work calls it now and then to keep the program going. */
void drain_queued(struct writer *writer);

/* Call it before draining. If a module has gone, another function may now have one of its
 * addresses.
 */
void drain_notice_retired_modules(struct writer *writer);

/* The next five add to the open chunk, and need a drain_flush afterwards. */

/* Takes all the slots that the thread has stored so far, and ends its loan. */
void drain_thread(struct writer *writer, struct thread *thread);

/* These two add events on the thread's behalf, for when it is blocked or gone. */
void drain_add_slots(struct writer *writer, struct thread *thread, const uint64_t *slots,
                     uint32_t count);
void drain_add_idle(struct writer *writer, struct thread *thread, struct idle_stretch idle);

/* Adds a gap for the events that the thread has dropped and not yet reported, if there are any. */
void drain_report_dropped(struct writer *writer, struct thread *thread);

/* Adds the thread's record, with its name and counters as they are now. */
void drain_describe_thread(struct writer *writer, struct thread *thread);

/* Stores the open chunk, and gives its slots back to the threads. */
void drain_flush(struct writer *writer);

#endif
