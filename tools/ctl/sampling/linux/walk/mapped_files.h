/* Reads a process's list of mappings, and rebuilds a file that is only in its memory. Any thread
 * may call it. */
#ifndef TOOLS_CTL_SAMPLING_LINUX_WALK_MAPPED_FILES_H
#define TOOLS_CTL_SAMPLING_LINUX_WALK_MAPPED_FILES_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* A mapping as the kernel reports it. */
struct reported_mapping {
    uint64_t start, end, file_offset, inode;
    const char *path;
};

/* Takes the next line off the text of the file "maps". `permissions` is like "r-xp". */
bool mapped_files_next(char **rest, struct reported_mapping *mapping, const char **permissions);

/* Copies the vDSO or a deleted library into a temporary file. That has the code and the unwind
 * tables, and in 64 bits also the build id and the exported names. Returns a descriptor, or -1. */
int mapped_files_copy(pid_t task, const struct reported_mapping *code);

#endif
