/* What the tools need from the operating system beyond POSIX. linux/ and windows/ each implement
 * it, and windows/posix.h supplies the POSIX calls there. Paths are in UTF-8. Any thread may call
 * these, except the calls about signals and interruptions. */
#ifndef TOOLS_PLATFORM_SYSTEM_H
#define TOOLS_PLATFORM_SYSTEM_H

#include "core/base/buffer.h"

/* main calls this first. It may replace the arguments. Returns false without memory. */
bool system_start(int *argc, char ***argv);

/* Changes a path that the user typed, in place, to the form that paths have in traces. */
void system_tidy_path(char *path);

/* Appends a `const char *` for each path that an argument stands for. Call system_tidy_path on it
 * first. On a system whose shells do not expand wildcards, these are the files that match.
 * Otherwise, or if nothing matches, it is the argument itself. The paths are never freed. */
void system_expand_path(const char *argument, struct buffer *paths);

struct system_terminal {
    size_t columns, rows; /* 0 if unknown */
    bool takes_escapes, takes_unicode;
};

/* The descriptor must be a terminal. */
struct system_terminal system_terminal_of(int descriptor);

/* Returns how many columns a terminal gives the character, or -1 if that is unknown. */
int system_character_columns(uint32_t code);

unsigned system_processor_count(void);

struct host_name {
    char text[256];
};

struct host_name system_host_name(void);

const char *system_temporary_folder(void);

/* Makes a file without a name in that folder. On failure it returns -1 and sets errno. */
int system_create_temporary(void);

/* The same for a small file, which needs no folder where the system can keep it in memory. */
int system_create_scratch(void);

/* This is returned by value, so that a call can be the argument of another. */
struct descriptor_name {
    char text[32];
};

/* Returns a path that opens the same file again, for as long as the descriptor is open. */
struct descriptor_name system_name_of(int descriptor);

/* These test and take the locks that core/format/live.h describes. Taking a lock needs a descriptor
 * that is open for writing, and closing the descriptor releases it. system_try_lock fails only if
 * someone else holds the lock. It succeeds on a file system that has no locks. */
bool system_is_locked(int descriptor);
bool system_try_lock(int descriptor);

/* Maps the start of a file for reading. On failure it returns an empty span and sets errno. The
 * mapping stays valid after the descriptor is closed. */
struct span system_map(int descriptor, size_t bytes);

/* Maps a file that another process is changing. The span may be longer than asked for, so that the
 * file can grow into it. If the file is truncated, the lost pages read as zeroes, and
 * system_has_lost_pages becomes true. */
struct span system_map_shared(int descriptor, size_t bytes, bool is_writable);
bool system_has_lost_pages(void);

void system_unmap(struct span mapping);

/* After this call, Ctrl-C and similar signals no longer end the tool. They end any sleep, and make
 * system_was_interrupted true. */
void system_catch_interruptions(void);
bool system_was_interrupted(void);

/* Sleeps until a time of CLOCK_MONOTONIC, as exactly as the system allows. */
void system_sleep_until(uint64_t monotonic_ns);

#endif
