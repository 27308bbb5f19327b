/* Translates a path that was recorded in a trace, a module or its debug information, perhaps by
 * another operating system, into the path that this machine would use. Any thread may call it. */
#ifndef TOOLS_ANALYSIS_BASE_RECORDED_PATH_H
#define TOOLS_ANALYSIS_BASE_RECORDED_PATH_H

/* Returns `recorded` or a suffix of it. The result is empty for a path that must not be opened. */
const char *recorded_path_here(const char *recorded);

#endif
