/* Opens, reads and writes regular files. A path from a trace may name a pipe or a device, and
 * merely opening one can block or have effects. Any thread. */
#ifndef TOOLS_ANALYSIS_BASE_REGULAR_FILE_H
#define TOOLS_ANALYSIS_BASE_REGULAR_FILE_H

#include "core/base/buffer.h"

/* A descriptor for reading, or -1 and errno, which is ENOENT for a file that is not regular. */
int regular_file_open(const char *path);

/* False unless all the bytes are in the file. */
bool regular_file_read(int descriptor, uint64_t offset, void *out, size_t bytes);

/* Appends until the end, or until the contents have at least so many bytes. It takes a pipe too.
 * Returns 0 or an errno value. */
int read_up_to(int descriptor, struct buffer *contents, size_t bytes);

/* Returns 0 or an errno value. */
int regular_file_write(int descriptor, uint64_t offset, struct span contents);

/* All of the file, or an empty span on failure. The mapping outlasts the descriptor. */
struct span regular_file_map(int descriptor);
void regular_file_unmap(struct span image);

/* Whether a mapping has ever failed for lack of memory. Searches for binaries, maps and sources
 * take such a file for absent, so a report would be wrong. */
bool regular_file_lacked_memory(void);

#endif
