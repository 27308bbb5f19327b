/* Runs a program from the PATH to its end, without a shell. For symbolizer.c only. */
#ifndef TOOLS_ANALYSIS_SOURCES_DEBUG_INFO_CHILD_PROGRAM_H
#define TOOLS_ANALYSIS_SOURCES_DEBUG_INFO_CHILD_PROGRAM_H

enum child_outcome { CHILD_SUCCEEDED, CHILD_FAILED, CHILD_MISSING, CHILD_NO_MEMORY };

/* The arguments start with its name and end with NULL. It reads and writes the two descriptors,
 * and its error messages are dropped. */
enum child_outcome child_program_run(const char *const *arguments, int input, int output);

#endif
