/* Tells the writer the ids of fibers that will not run again, so that it can forget their open
 * calls. Any thread with signals blocked. */
#ifndef RUNTIME_THREADS_ABANDONED_H
#define RUNTIME_THREADS_ABANDONED_H

#include "core/base/buffer.h"

void abandoned_add(uint64_t stack_id);

/* Returns the ids that were added since the last call. The caller frees the buffer. */
struct buffer abandoned_take(void);

#endif
