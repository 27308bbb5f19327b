/* Runs a program from the PATH, without a shell, and waits for it to end. Only addr2line.c calls
 * it. */
#ifndef TOOLS_ANALYSIS_SOURCES_DEBUG_INFO_CHILD_PROGRAM_H
#define TOOLS_ANALYSIS_SOURCES_DEBUG_INFO_CHILD_PROGRAM_H

enum child_outcome { CHILD_SUCCEEDED, CHILD_FAILED, CHILD_MISSING, CHILD_NO_MEMORY };

/* `arguments` starts with the program's name and ends with NULL. The two descriptors become its
 * standard input and output, and its error messages are dropped. */
enum child_outcome child_program_run(const char *const *arguments, int input, int output);

#endif
