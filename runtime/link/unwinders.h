/* Lets the program's unwinder and a debugger step out of a trampoline, where a signal or a crash
 * has found a thread. To them a trampoline is a signal's frame, which has interrupted the function
 * at the place that the trampoline stands for. For the program's threads, one at a time. */
#ifndef RUNTIME_LINK_UNWINDERS_H
#define RUNTIME_LINK_UNWINDERS_H

#include "runtime/platform/linux/namespaces.h"
#include "runtime/platform/trampolines.h"

#if HAS_NAMESPACES
/* Makes unwind tables for the trampolines that have none yet. After an attach the writer does it.
 */
void unwinders_describe_trampolines(void);

/* Tells a debugger of the new tables. Its breakpoint must not be met with signals blocked. */
void unwinders_tell_debugger(void);

/* Those tables, as an .eh_frame. Both the argument and the result may be NULL. */
const void *unwinders_frames_of(const struct trampolines *some);

/* Makes an unwinder in this module find those tables. */
void unwinders_rebind(const struct link_map *module);
#endif

#endif
