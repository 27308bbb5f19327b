/* The list of the runtime's own mappings, which tells them from the program's. Safe anywhere. */
#ifndef RUNTIME_PLATFORM_LINUX_MAPPINGS_H
#define RUNTIME_PLATFORM_LINUX_MAPPINGS_H

#include "runtime/platform/os.h"

struct mapping {
    uintptr_t start, end;
    bool is_of_file; /* writable, so a change of the file can make it fault */
    bool has_jumps;  /* it comes from mappings_create_for_jumps */
};

/* Like mmap, but the memory stays out of the program's mlockall. An address replaces what the
 * runtime has mapped there. Returns as a system call. */
long mappings_create(uintptr_t address, size_t bytes, int protection, int flags, int file,
                     uint64_t offset);

/* Maps zeroes that may be executed, for code that only jumps on and leaves the stack as it is.
 * os_write_code fills them. False if the addresses are taken. */
bool mappings_create_for_jumps(uintptr_t address, size_t bytes);
bool mappings_have_jump_at(uintptr_t address);

/* The lowest mapping that ends above the address. Its end is 0 if there is none. */
struct mapping mappings_next(uintptr_t address);

/* For a copy of the process that runs nothing but the runtime's code, on this stack. */
void mappings_keep_only(struct os_range stack);

/* What os_note_runtime_code was told. */
struct os_range mappings_runtime_code(void);

/* The program has asked for all new mappings to be locked. */
void mappings_avoid_locking(void);

#endif
