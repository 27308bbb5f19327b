/* Opens, reads and writes regular files. A path from a trace may name a pipe or a device, and
 * merely opening one can block or have effects. Any thread. */
#ifndef TOOLS_ANALYSIS_BASE_REGULAR_FILE_H
#define TOOLS_ANALYSIS_BASE_REGULAR_FILE_H

#include "core/base/buffer.h"

/* Returns a descriptor for reading, or -1 with errno set. A file that is not regular gives
 * ENOENT. */
int regular_file_open(const char *path);

/* Returns false unless all the bytes are in the file. */
bool regular_file_read(int descriptor, uint64_t offset, void *out, size_t bytes);

/* Reads into `contents` until the file ends or `contents` has at least `bytes` bytes. The
 * descriptor may be a pipe. Returns 0 or an errno value. */
int read_up_to(int descriptor, struct buffer *contents, size_t bytes);

/* Returns 0 or an errno value. */
int regular_file_write(int descriptor, uint64_t offset, struct span contents);

/* Maps the whole file, or returns an empty span on failure. The mapping stays valid after the
 * descriptor is closed. */
struct span regular_file_map(int descriptor);
void regular_file_unmap(struct span image);

/* Whether a mapping has ever failed for lack of memory. The searches for binaries, maps and sources
 * take such a file for absent, so a report made afterwards would be wrong. */
bool regular_file_lacked_memory(void);

#endif
