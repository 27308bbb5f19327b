/* Puts the runtime back into the state in which it was loaded, except for the variables that are
 * marked as LASTING. The folder of each system implements it. */
#ifndef RUNTIME_ATTACH_FRESH_START_H
#define RUNTIME_ATTACH_FRESH_START_H

#include <stdbool.h>

/* Notes the values of the runtime's variables, before the first attach has changed any. Later calls
 * do nothing. False without memory. */
bool fresh_start_prepare(void);

/* Unmaps all that the runtime has mapped, except the hidden thread's stack, and gives the variables
 * those values again. No other thread may be using either. If the hidden thread calls it, its turn
 * must be the last. */
void fresh_start(void);

#endif
