/* Finds out from a program's machine code whether its inlined functions have hooks. The fast builds
 * save time by leaving exactly those hooks out, and a trace does not say how a program was built.
 * For overhead.c. */
#ifndef TOOLS_ANALYSIS_REPORT_INLINED_HOOKS_H
#define TOOLS_ANALYSIS_REPORT_INLINED_HOOKS_H

#include "tools/analysis/sources/symbolizer.h"

/* Returns false only if every traced module could be read, and none has such a hook. */
bool inlined_functions_may_have_hooks(struct symbolizer *symbolizer);

#endif
