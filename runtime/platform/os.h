/* What the runtime needs from the operating system. Nothing here enters the C library or touches
 * errno or GetLastError, so all of it is safe in a signal handler and on the writer. A negative
 * result is an error that os_error_text explains. */
#ifndef RUNTIME_PLATFORM_OS_H
#define RUNTIME_PLATFORM_OS_H

#include <stdatomic.h>

#include "core/base/buffer.h"

/* The smallest page size, and the alignment that suits the largest page size of this processor. */
enum { OS_PAGE_BYTES = 4096 };
#ifdef __x86_64__
#define OS_LARGEST_PAGE_BYTES OS_PAGE_BYTES
#else
#define OS_LARGEST_PAGE_BYTES (64 << 10)
#endif

/* ALIGNS_STACK marks a function that a hook calls with any stack pointer, and that calls code of
 * the program. On Windows the hooks have aligned the stack. */
#ifdef _WIN32
enum { OS_IS_WINDOWS = true };
#define ALIGNS_STACK
/* False inside the runtime, and on a thread that has no thread-local storage yet. */
bool os_runs_program_code(void);
#else
enum { OS_IS_WINDOWS = false };
#define ALIGNS_STACK __attribute__((force_align_arg_pointer))
#define os_runs_program_code() true
#endif

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

const char *os_error_text(int error);

/* Errors that the runtime reports itself, with the values that a system call would give. */
extern const int OS_ERROR_NO_MEMORY, OS_ERROR_BUSY, OS_ERROR_NO_DATA, OS_ERROR_NOT_A_FILE,
    OS_ERROR_INVALID;

struct os_range {
    uintptr_t start, end;
};

struct os_process {
    uint64_t pid, parent_pid, start_time;
    uint64_t group; /* 0 on Windows */
};

/* Finds out which system calls the process was forbidden before it started, so that none of them is
 * made. A thread of the program calls it first of all. */
void os_learn_restrictions(void);

/* Memory. os_map returns zeroed pages, or NULL. */

void *os_map(size_t bytes);
void os_unmap(const void *memory, size_t bytes);
/* Maps pages for os_write_code, from which all of a module is in reach of a 32-bit distance.
 * Returns 0 if there is no such place. */
uintptr_t os_map_code_near(struct os_range module, size_t bytes);
/* The same at one address, if that is free. */
bool os_map_code_at(uintptr_t address, size_t bytes);
/* Makes whole pages of uninitialised data read as zero in a forked child. */
void os_wipe_on_fork(void *pages, size_t bytes);
/* Replaces a shared mapping with private zeroes at the same address. Returns false without
 * memory. */
bool os_stop_sharing(void *memory, size_t bytes);
bool os_is_readable(uintptr_t address);
/* Protects the program from faults in the mappings of os_map_shared. A thread of the program
 * calls it before the first such mapping is made. A fault then calls `rescue`, and the access is
 * tried again. If `rescue` returns false, the mapping is first replaced with zeroes. */
void os_guard_mappings(bool (*rescue)(uintptr_t address));
/* Takes the signal of those faults out of a mask that os_restore_signals is about to restore. */
uint64_t os_admit_faults(uint64_t mask);
/* Tells this layer where the module that holds the runtime is loaded. */
void os_note_runtime_code(struct os_range code);

/* Files. Only the writer may keep one open. */

enum os_open_mode {
    OS_OPEN_READ,
    OS_OPEN_WRITE,     /* for reading too, and never through a link */
    OS_OPEN_OR_CREATE, /* the same; a new file is for its owner only */
    OS_CREATE_NEW,     /* the same, but fails if the name exists */
    OS_OPEN_STREAM,    /* a pipe or a device; fails at once for a pipe that nobody reads */
};

struct os_file_info {
    uint64_t device, inode, bytes, changed_ns, names;
    bool is_regular, is_link, is_pipe;
    bool is_stream; /* a pipe, a terminal or the like, which has no contents to overwrite */
};

static inline bool os_is_same(const struct os_file_info *a, const struct os_file_info *b)
{
    return a->device == b->device && a->inode == b->inode;
}

int os_open(const char *path, enum os_open_mode mode);
void os_close(int file);
/* Moves a descriptor that will stay open to a higher number, because trace-ctl takes the lowest
 * one that holds a trace for the process's own. An error is returned as it is. */
int os_set_aside(int file);
int os_remove(const char *path);
int os_rename(const char *from, const char *to);
int os_describe_path(const char *path, bool follow_link, struct os_file_info *info);
int os_describe_file(int file, struct os_file_info *info);
bool os_error_is_name_taken(int error);
bool os_error_is_no_reader(int error);
/* The folder is out of reach, or may not be written. */
bool os_error_is_refusal(int error);
/* `visit` gets each name in the folder until it returns false. The path ends with a slash.
 * False if the folder cannot be listed. */
bool os_each_file(const char *folder, bool (*visit)(void *context, const char *name),
                  void *context);

/* The process that writes a trace holds OS_LOCK_WRITER on it. All processes of a run share
 * OS_LOCK_RUN on its first trace. A lock lasts until the file is closed and unmapped, as when
 * the process ends or execs. */
enum os_lock { OS_LOCK_WRITER, OS_LOCK_RUN };
/* Returns false if another open file holds a lock that conflicts. The file must be open for
 * writing. */
bool os_try_lock(int file, enum os_lock lock);
/* Whether another open file holds the lock. */
bool os_is_locked(int file, enum os_lock lock);
/* Empties a file and makes it its owner's alone. */
int os_reset_file(int file);
int os_write(int file, struct span bytes);
int os_write_at(int file, uint64_t offset, struct span bytes);
int os_read_at(int file, uint64_t offset, void *out, size_t bytes);
/* Appends up to `limit_bytes` from the start of a file. */
int os_read(int file, size_t limit_bytes, struct buffer *out);
int os_read_path(const char *path, size_t limit_bytes, struct buffer *out);
/* Gives a range that holds nothing yet its disk blocks, so that no later store can fail or fault
 * for lack of space. */
int os_reserve(int file, uint64_t offset, size_t bytes);
/* Maps a part of a file for writing. Only the range that os_reserve has covered may be touched. */
int os_map_shared(int file, uint64_t offset, size_t bytes, void **memory);
/* Keeps the contents of such a mapping, but no longer writes them to the file. */
bool os_map_privately(int file, uint64_t offset, size_t bytes, void *memory);
/* Maps a whole file. The span is empty on failure. */
struct span os_map_for_reading(const char *path, struct os_file_info *info);
void os_unmap_file(struct span contents);
bool os_path_is_absolute(const char *path);
/* Appends the path, made absolute, with forward slashes. */
void os_absolute_path(struct span path, struct buffer *out);

/* Says what one of the program's descriptors or handles leads to, for the calling thread. A name
 * that does not fit in `room` loses its start. */
struct span os_name_open_file(uint64_t file, char *room, size_t room_bytes);

/* Notes what standard error is, so that os_print_error can tell when the program has put another
 * file there. Not for the writer, and only with signals blocked. */
void os_remember_error_stream(void);
void os_print_error(struct span text);

/* Runs. A run is a process and all that it starts. */

/* A run's id is a number below this limit. It passes to children and through exec, on Linux even
 * into an empty environment. The inherited id is 0 where there is none. */
#define OS_RUN_ID_LIMIT ((uint64_t)1 << 62)
uint64_t os_inherited_run_id(void);
void os_pass_on_run_id(uint64_t run_id);

/* `visit` gets the files that the process's ancestors have mapped for writing, until it returns
 * false. */
void os_each_ancestors_file(bool (*visit)(void *context, const char *path), void *context);

enum os_file_action {
    OS_CREATE,
    OS_DESCRIBE,
    OS_REMOVE,
    OS_RENAME,
    OS_RENAME_TO,
    OS_JOIN,
};

/* Whether the run's files that are named after this pattern include the name, and may be treated
 * so. It must not use the heap. */
typedef bool os_name_check(const char *pattern, enum os_file_action action, const char *name);

struct os_run_folder {
    const char *pattern; /* an absolute path */
    os_name_check *allows;
    const char *first_trace;
    uint64_t key; /* under which other programs of the run look for the keeper */
    struct os_process founder;
};

/* These work with the keeper, which linux/keeper.h describes. After os_keep_folder, the calls on
 * files above still reach the run's files once the program has given up its privileges. Only the
 * hidden thread may call them, but any thread may ask os_awaits_keeper whether the keeper is yet
 * to be started. */
void os_keep_folder(const struct os_run_folder *run);
bool os_awaits_keeper(void);
void os_start_keeper(void);
/* For a program that was started by exec. Returns the run's first trace, open for writing. */
int os_join_keeper(uint64_t key, os_name_check *allows, struct buffer *pattern);

/* Threads. */

/* The first blocks the thread's signals, and returns the mask for the second to restore. Windows
 * has no signals, but there ExitProcess waits for threads that are between these two calls. */
uint64_t os_block_signals(void);
void os_restore_signals(uint64_t mask);
/* For a long wait with signals blocked: lets those through that would have ended the program. */
void os_admit_fatal_signals(void);
/* Returns when woken, when the word differs, after the timeout (0 for none), or for no reason. */
void os_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t timeout_ns);
void os_wake(_Atomic uint32_t *word, int waiters);
void os_sleep(uint64_t ns);
uint64_t os_thread_id(void);
bool os_thread_exists(uint64_t thread_id);
/* The CPU time of a thread, or of the calling one for an id of 0. It is 0 if the thread has
 * gone. */
uint64_t os_thread_cpu_ns(uint64_t thread_id);
/* The CPU time of all threads, also of those that have gone, or 0 if the system does not count it
 * in the same way. A thread that is running may count only up to the last reading of its own time.
 */
uint64_t os_process_cpu_ns(void);
/* The step in which a thread's CPU time advances, or 0 if the time is exact. */
uint64_t os_thread_cpu_step_ns(void);
/* How often a thread has left the processor because it had to wait, and because it was made to. */
struct os_switches {
    uint64_t voluntary, forced;
    bool is_blocked; /* it is still in the last of the voluntary ones */
};
/* Of the calling thread for an id of 0, and of any other only for the hidden thread. Returns false
 * where the system does not tell. */
bool os_thread_switches(uint64_t thread_id, struct os_switches *switches);
/* Whether `sp` is on the stack that the thread started with. Where the system does not tell,
 * `sp` counts as being there if it lies within `reach_bytes` of the top of that stack. */
bool os_is_near_own_stack_top(uint64_t sp, uint64_t reach_bytes);
void os_thread_name(uint64_t thread_id, char name[16]);
/* False if the threads cannot be listed. */
bool os_each_thread(void (*visit)(void *context, uint64_t thread_id), void *context);

/* Starts the hidden thread, on which the writer runs. The C library does not know of it, so it
 * has no thread-local storage. It has its own descriptors where the system allows, and inherits
 * the caller's blocked signals. It calls `turn` again and again, until that returns false. */
int os_start_hidden_thread(bool (*turn)(bool may_sleep));
bool os_is_hidden_thread(void);
/* Whether the hidden thread has ended for good. A seccomp filter can kill it in the middle of
 * its work. */
bool os_hidden_thread_has_died(void);
/* On Windows the hidden thread cannot start while the loader is locked, and it is gone inside
 * ExitProcess. A thread that would wait for it at those times calls this to take one turn in its
 * place, on a large stack. Returns true if it did. */
bool os_stand_in(void);
/* The hidden thread calls this before and after it sleeps. Windows may end it only in between. */
void os_hidden_thread_rests(bool is_resting);
/* True if the system has ended a thread in the middle of the runtime's work, which may hold locks.
 */
bool os_has_lost_threads(void);
/* The hidden thread calls this to keep off one of the processors that it may use, or off none
 * for -1. */
void os_steer_hidden_thread(int avoided_cpu);
/* The hidden thread normally gives way to the program. It calls this while its turns are brief and
 * busy threads depend on them. */
void os_make_hidden_thread_urgent(bool is_urgent);
enum { OS_CPU_LIMIT = 1024 };
struct os_cpu_set {
    uint64_t bits[OS_CPU_LIMIT / 64];
};
/* The hidden thread calls this in its first turn, to run only on these processors. */
int os_pin_hidden_thread(const struct os_cpu_set *cpus);
int os_current_cpu(void);

/* Interrupts the running threads of the process, which restarts those that are in a restartable
 * sequence. False if the system does not. Preparing is optional, but takes milliseconds once there
 * are several threads. */
bool os_restart_threads(void);
void os_prepare_restarts(void);
enum os_following {
    OS_FOLLOWS,
    OS_IS_ALONE,         /* no thread of the program is left */
    OS_KEEPS_PRIVILEGES, /* the system would not let it give them up */
};
/* For the hidden thread, often: gives up whatever the program has given up. Unless it is
 * urgent, it looks only if some milliseconds have passed. */
enum os_following os_follow_program(bool is_urgent);

/* Clocks and the process. */

uint64_t os_monotonic_ns(void);
uint64_t os_wall_ns(void);
/* Makes os_monotonic_ns and os_current_cpu cheap, given the address of the kernel's shared object.
 */
void os_use_fast_clock(uintptr_t vdso);
/* Why the system distrusts the processor's counter, or NULL if it does not. */
const char *os_objection_to_ticks(void);

/* Describes this process. A field that cannot be learnt is 0. */
struct os_process os_describe_process(void);
bool os_has_children(void);
uint64_t os_process_id(void);
/* Lets trace-ctl find the trace, where it cannot look at the descriptors of a process. */
void os_announce_trace(const char *path);
uint64_t os_random(void);
void os_program_path(struct buffer *out);
/* A path that opens the running program, even after the file was replaced on disk. */
const char *os_program_file(void);
void os_arguments(struct buffer *out);
void os_host_name(struct buffer *out);

/* Changes code that other threads may be running, and that must be right with any mix of old and
 * new bytes. On Windows, each aligned 16 bytes change at once. For the writer. */
int os_write_code(uintptr_t address, struct span code);
/* The same for whole pages that no thread runs. That also works in a process that has changed its
 * user, or has no /proc. */
int os_write_idle_code(uintptr_t address, struct span code);

#endif
