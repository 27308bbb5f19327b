/* Tells whether trace-ctl run and attach can hook a program. */
#ifndef TOOLS_CTL_PROCESS_TRACEABLE_H
#define TOOLS_CTL_PROCESS_TRACEABLE_H

#include "core/base/buffer.h"

#define SAMPLE_IT "; `trace-ctl sample` shows where its time goes"

/* Why the program in this file cannot be hooked and what to use instead, or NULL. The text
 * continues a sentence that begins with the program's name. */
const char *traceable_objection(const char *path);

/* The same for a file's contents. Each system has its own. */
const char *traceable_objection_to(struct span image);

#endif
