/* Finds a thread that can call the loader and the allocator, because it stands in neither and so
 * holds none of their locks. One thread at a time. */
#ifndef TOOLS_CTL_ATTACH_LINUX_X86_SAFE_POINT_H
#define TOOLS_CTL_ATTACH_LINUX_X86_SAFE_POINT_H

#include "tools/ctl/attach/linux/x86/held_threads.h"

/* What is known about the process's C library. */
struct c_library {
    const struct remote_module *module, *loader;
    uint64_t loader_locks;  /* the address of the first, which dlopen takes */
    bool has_other_malloc;  /* the program or another library replaces it */
    struct buffer unsafe;   /* the start of each function that may hold an allocator's lock */
    struct buffer guarding; /* the `start` of each library that has such functions */
};

/* False unless the process has glibc and its loader. The result is good
 * until the modules are listed anew. Call c_library_deinit either way. */
bool c_library_find(struct c_library *library, struct remote *remote);
void c_library_deinit(struct c_library *library);

/* Stops one thread after another until one is safe, and returns with that one held. */
bool safe_point_take(struct remote *remote, const struct c_library *library,
                     struct held_thread *thread, uint64_t deadline_ns);

#endif
