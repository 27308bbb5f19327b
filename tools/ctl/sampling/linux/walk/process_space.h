/* Knows which code a sampled process has at which address, and reads the process's memory. It hears
 * of new code from perf events, or finds it in /proc. One thread at a time. */
#ifndef TOOLS_CTL_SAMPLING_LINUX_WALK_PROCESS_SPACE_H
#define TOOLS_CTL_SAMPLING_LINUX_WALK_PROCESS_SPACE_H

#include "tools/ctl/sampling/java_walk.h"
#include "tools/ctl/sampling/linux/walk/code_file.h"
#include "tools/ctl/sampling/linux/walk/mapped_files.h"

/* The files of all sampled processes. Set `samples`, and leave the rest zero. */
struct code_files {
    struct samples *samples;
    struct keyed_table files; /* a struct code_file * or NULL, by what tells files apart */
    uint64_t round;           /* its owner raises this whenever time has passed */
    bool lacks_reports;       /* perf events do not report all new mappings */
    bool are_own;             /* the tool has started the processes */
};

/* A range of executable memory. */
struct mapping {
    uint64_t start, end, bias;
    struct code_file *file; /* NULL for code that was made at run time */
    uint64_t checked_round; /* until which it is known to be still there */
};

/* Set the first three members, and leave the rest zero. */
struct process_space {
    struct code_files *files;
    uint32_t process; /* in the samples */
    pid_t task;       /* a thread of the process that has not ended */

    struct buffer mappings; /* sorted */
    uint64_t next_reading_ns;
    uint32_t jit_module;
    struct java_walker java;
};

void code_files_deinit(struct code_files *files);
void process_space_deinit(struct process_space *space);

/* Adds a mapping that perf events have reported, in the place of any that it overlaps. */
void process_space_add(struct process_space *space, const struct reported_mapping *reported);

/* Reads from /proc what the process has mapped, and which program it runs. The second reads only
 * the program, and returns false if /proc does not tell. */
void process_space_read_all(struct process_space *space);
bool process_space_describe(struct process_space *space);

/* Returns NULL if no code is known at the address. The result lasts until the next call. */
const struct mapping *process_space_known(const struct process_space *space, uint64_t address);

/* The same, but it first makes sure that what it knows is up to date. */
const struct mapping *process_space_find(struct process_space *space, uint64_t address);

/* Returns how many bytes could be read. */
size_t process_space_read(const struct process_space *space, uint64_t address, void *out,
                          size_t bytes);

/* Returns the frame for an address in code that was made at run time. */
uint32_t process_space_jit_frame(struct process_space *space, uint64_t address);

/* Opens the process's /tmp/perf-PID.map, if it has such code and the file has appeared since. */
void process_space_open_jit_map(struct process_space *space);

#endif
