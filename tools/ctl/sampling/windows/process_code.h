/* Reads the code and the unwind tables of another process from its memory, a page at a time, and
 * knows its modules. Modules are found when an address leads to them. One thread at a time. */
#ifndef TOOLS_CTL_SAMPLING_WINDOWS_PROCESS_CODE_H
#define TOOLS_CTL_SAMPLING_WINDOWS_PROCESS_CODE_H

#include "core/base/address_space.h"
#include "tools/ctl/sampling/java_walk.h"
#include "tools/platform/windows/win32.h"

struct loaded_module {
    uint64_t start, bytes;
    uint64_t table, table_bytes; /* the address and size of its unwind table */
    uint32_t id;                 /* in the samples */
    bool starts_threads;         /* a part of Windows in which threads and fibers begin */
    uint64_t header_hash, checked_round;
};

/* Set the first four members, and leave the rest zero. */
struct process_code {
    HANDLE process;
    struct samples *samples;
    bool is_32;
    bool is_own; /* the tool has started the process */

    uint64_t round; /* raise it when the process may have changed its code */
    /* It rises when a module is unloaded. All that was derived from the code is then void. */
    uint64_t generation;
    struct buffer modules; /* struct loaded_module */
    struct keyed_table pages;
    struct java_walker java;
    bool has_searched; /* for a JVM */
};

void process_code_deinit(struct process_code *code);

/* The spans that it gives last until `round` or `generation` changes. */
struct address_space process_code_space(struct process_code *code);

/* Tells whether an address is in executable memory. For a mere guess, an old "no" will do. */
bool process_code_holds(struct process_code *code, uint64_t address, bool is_guess);

/* Gives the module that holds an address, or returns false if there is none. */
bool process_code_module(struct process_code *code, uint64_t address, struct loaded_module *module);

/* Tells whether an address is in the code that a JVM has generated. Ask for every frame. */
bool process_code_is_java(struct process_code *code, uint64_t address);

#endif
