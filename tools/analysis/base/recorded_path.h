/* Where this machine has a file whose path was written down elsewhere, perhaps by another system:
 * in a trace, a module or its debug information. Any thread. */
#ifndef TOOLS_ANALYSIS_BASE_RECORDED_PATH_H
#define TOOLS_ANALYSIS_BASE_RECORDED_PATH_H

/* All of `recorded`, or its end. Empty for a path that must not be opened. */
const char *recorded_path_here(const char *recorded);

#endif
