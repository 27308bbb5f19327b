/* Decides which inlined methods a thread is in, at any instruction of a compiled method. What the
 * JVM has noted is exact only at safepoints, and to take the nearest of those would blame whatever
 * happens to come next. In doubt, the time goes to an outer method. One thread at a time. */
#ifndef TOOLS_CTL_HOTSPOT_INLINING_H
#define TOOLS_CTL_HOTSPOT_INLINING_H

#include "tools/ctl/hotspot/code_cache.h"
#include "tools/ctl/hotspot/methods.h"

/* Appends the frames, innermost first. Returns false if a method cannot be read. */
bool inlining_put_frames(struct code_cache *cache, struct java_methods *methods, struct blob *blob,
                         const struct hotspot_registers *registers, struct buffer *frames);

#endif
