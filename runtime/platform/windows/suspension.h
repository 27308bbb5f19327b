/* Suspends the other threads of this process. A suspended thread may hold any lock, so until they
 * are resumed the caller must not use the heap, post a message or ask the loader anything. One
 * thread at a time. */
#ifndef RUNTIME_PLATFORM_WINDOWS_SUSPENSION_H
#define RUNTIME_PLATFORM_WINDOWS_SUSPENSION_H

#include "runtime/platform/windows/system.h"

struct listed_thread {
    HANDLE handle;
    uint64_t cycles;
    bool is_busy, is_suspended, has_begun;
};

struct suspension {
    struct buffer threads; /* of struct listed_thread; the caller and the writer are left out */
    uint64_t since_ns;
};

static inline size_t suspension_count(const struct suspension *suspension)
{
    return suspension->threads.bytes / sizeof(struct listed_thread);
}

static inline struct listed_thread *suspension_thread(const struct suspension *suspension, size_t i)
{
    return (struct listed_thread *)suspension->threads.data + i;
}

/* Lists the threads. False without memory. It needs suspension_deinit either way. */
bool suspension_init(struct suspension *suspension);

/* Suspends them all, and any that have started since. `move` says where a thread that stands at an
 * address is to go on instead. False if one could not be suspended or moved. */
bool suspension_begin(struct suspension *suspension, uint64_t (*move)(uint64_t pc));

/* Resumes them, and returns how long the first has stood still. */
uint64_t suspension_deinit(struct suspension *suspension);

/* Suspends a single thread, which ResumeThread undoes. False if it has ended. */
bool suspension_look(HANDLE thread, DWORD wanted_registers, CONTEXT *registers);

#endif
