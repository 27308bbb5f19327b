/* Knows which code a sampled process has at which address, and reads the process's memory. It hears
 * of new code from perf events, or finds it in /proc. One thread at a time. */
#ifndef TOOLS_CTL_SAMPLING_LINUX_WALK_ADDRESS_SPACE_H
#define TOOLS_CTL_SAMPLING_LINUX_WALK_ADDRESS_SPACE_H

#include "tools/ctl/sampling/java_walk.h"
#include "tools/ctl/sampling/linux/walk/code_file.h"

/* The files of all sampled processes. Set `samples`, and leave the rest zero. */
struct code_files {
    struct samples *samples;
    struct keyed_table files; /* a struct code_file * or NULL, by what tells files apart */
    uint64_t round;           /* its owner raises this whenever time has passed */
    bool are_own;             /* the tool has started the processes */
};

/* A range of executable memory. */
struct mapping {
    uint64_t start, end, bias;
    struct code_file *file; /* NULL for code that was made at run time */
    uint64_t checked_round; /* until which it is known to be still there */
};

/* Set the first three members, and leave the rest zero. */
struct address_space {
    struct code_files *files;
    uint32_t process; /* in the samples */
    pid_t task;       /* a thread of the process that has not ended */

    struct buffer mappings; /* sorted */
    uint64_t next_reading_ns;
    uint32_t jit_module;
    struct java_walker java;
};

/* A mapping as the kernel reports it. */
struct reported_mapping {
    uint64_t start, end, file_offset, inode;
    const char *path;
};

void code_files_deinit(struct code_files *files);
void address_space_deinit(struct address_space *space);

/* Adds a mapping that perf events have reported, in the place of any that it overlaps. */
void address_space_add(struct address_space *space, const struct reported_mapping *reported);

/* Reads from /proc what the process has mapped, and which program it runs. The second reads only
 * the program, and returns false if /proc does not tell. */
void address_space_read_all(struct address_space *space);
bool address_space_describe(struct address_space *space);

/* Returns NULL if no code is known at the address. The result lasts until the next call. */
const struct mapping *address_space_known(const struct address_space *space, uint64_t address);

/* The same, but it first makes sure that what it knows is up to date. */
const struct mapping *address_space_find(struct address_space *space, uint64_t address);

/* Returns how many bytes could be read. */
size_t address_space_read(const struct address_space *space, uint64_t address, void *out,
                          size_t bytes);

/* Returns the frame for an address in code that was made at run time. */
uint32_t address_space_jit_frame(struct address_space *space, uint64_t address);

/* Opens the process's /tmp/perf-PID.map, if it has such code and the file has appeared since. */
void address_space_open_jit_map(struct address_space *space);

#endif
