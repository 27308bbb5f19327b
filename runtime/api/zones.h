/* Lets a thread that works for another stand in that one's function, so that the function gets its
 * time. The frame is like a zone's, and is not counted as a call. */
#ifndef RUNTIME_API_ZONES_H
#define RUNTIME_API_ZONES_H

#include <stdint.h>

/* The innermost function or zone that the calling thread has open, or 0 if none is known. */
uint64_t zones_innermost(void);

/* `function` is what zones_innermost has returned on the other thread. */
void zones_begin_helping(uint64_t function);
void zones_end_helping(void);

#endif
