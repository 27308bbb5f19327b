/* What the tools need of the operating system beyond the C library of POSIX, which windows/posix.h
 * supplies there. Paths are in UTF-8. Any thread, but for what concerns signals. */
#ifndef TOOLS_PLATFORM_SYSTEM_H
#define TOOLS_PLATFORM_SYSTEM_H

#include "core/base/buffer.h"

/* The first thing that main does. It may replace the arguments. False without memory. */
bool system_start(int *argc, char ***argv);

/* Gives a path that the user typed the form that paths have in traces. */
void system_tidy_path(char *path);

/* Appends a const char * for each path that a tidy argument stands for: itself, unless it has
 * wildcards that match and that this system's shells leave to the program. They are never freed. */
void system_expand_path(const char *argument, struct buffer *paths);

struct system_terminal {
    size_t columns, rows; /* 0 if unknown */
    bool takes_escapes, takes_unicode;
};

/* For a descriptor that is a terminal. */
struct system_terminal system_terminal_of(int descriptor);

/* How wide a terminal shows the character, or -1 if that is unknown. */
int system_character_columns(uint32_t code);

unsigned system_processor_count(void);

const char *system_temporary_folder(void);

/* Makes a file without a name in that folder. On failure it returns -1 and sets errno. */
int system_create_temporary(void);

/* Returned by value, so that it can be an argument. */
struct descriptor_name {
    char text[32];
};

/* A path that opens the file again, for as long as the descriptor is open. */
struct descriptor_name system_name_of(int descriptor);

/* The locks of core/format/live.h. Closing the descriptor releases one. Taking it needs a
 * descriptor that may write. It fails only if another has the lock, and not where the file system
 * has no locks. */
bool system_is_locked(int descriptor);
bool system_try_lock(int descriptor);

/* The file's first bytes, or an empty span and errno. The mapping outlasts the descriptor. */
struct span system_map(int descriptor, size_t bytes);

/* The same for a file that another process changes. The span may be longer, for the file to grow
 * into. If the file is cut short, the pages that it lost read as zeroes. */
struct span system_map_shared(int descriptor, size_t bytes, bool is_writable);
bool system_has_lost_pages(void);

void system_unmap(struct span mapping);

/* From here on Ctrl-C and its like only set what system_was_interrupted gives, and end a sleep. */
void system_catch_interruptions(void);
bool system_was_interrupted(void);

/* As punctual as the system can be. The time is that of CLOCK_MONOTONIC. */
void system_sleep_until(uint64_t monotonic_ns);

#endif
