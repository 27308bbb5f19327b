/* Ends the inlined frames that an exception or a longjmp has abandoned. They share the machine
 * frame of the function in which it lands, so the quick tests would take them for open. Therefore
 * the top frame is put in doubt just before each landing, which makes its quick tests fail. The
 * slow path then asks the writer what the code at the next call says. Only x86 can do that, and
 * elsewhere these functions do nothing. */
#ifndef RUNTIME_HOOKS_LANDING_H
#define RUNTIME_HOOKS_LANDING_H

#include "runtime/record/recording.h"
#include "runtime/stack/locate.h"
#include "runtime/state/modules.h"

/* Has landing_expect called whenever an exception lands in this module, which may be NULL. For a
 * thread that is loading the module or running in it, with signals blocked. */
void landing_watch_module(struct module *module);

/* Says that the calling thread is about to jump. Safe anywhere. */
void landing_expect(void);

/* Says that a jump has ended the frames above `depth`, and so perhaps more. */
void landing_doubt(uint32_t depth);

/* A step that follows when `place` has been found, and the frames above it have been ended. It may
 * end another. Unless it sets `is_final`, the place has to be found again. */
bool landing_settle(struct recording *recording, const struct hook_call *call,
                    const struct placement *place, bool *is_final);

#endif
