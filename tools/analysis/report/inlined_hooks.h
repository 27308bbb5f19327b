/* Finds out from a program's machine code whether its inlined functions have hooks. The fast builds
 * save time by leaving exactly those hooks out, and a trace does not say how a program was built.
 * For overhead.c. */
#ifndef TOOLS_ANALYSIS_REPORT_INLINED_HOOKS_H
#define TOOLS_ANALYSIS_REPORT_INLINED_HOOKS_H

#include "tools/analysis/sources/symbolizer.h"

/* Returns the name of the pkg-config package that leaves such hooks out, for the compiler of a
 * traced module that has some. Returns NULL if none is known to, or if there is no such package. */
const char *package_without_inlined_hooks(struct symbolizer *symbolizer);

#endif
