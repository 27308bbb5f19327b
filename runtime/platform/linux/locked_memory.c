#include "runtime/platform/linux/locked_memory.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include "runtime/platform/linux/credentials.h"
#include "runtime/platform/linux/mappings.h"
#include "runtime/platform/linux/syscall.h"
#include "runtime/platform/text.h"

enum { MAPS_LIMIT_BYTES = 64 << 20, LOCK_ON_FAULT = 1 };

/* Returns the size of what /proc/self/maps lists and is the program's. With flags, it locks that.
 */
static uint64_t lock_listed(struct span maps, struct os_range code, int flags)
{
    uint64_t total_bytes = 0;
    for (; maps.bytes; maps = text_after(maps, "\n")) {
        uintptr_t start = text_take_hexadecimal(&maps), end = text_take_hexadecimal(&maps);
        while (start < end && !(end > code.start && end - linux_page_bytes < code.end)) {
            struct mapping own = mappings_next(start);
            uintptr_t stop = own.start < end ? own.start : end;
            if (stop > start && flags & MCL_ONFAULT)
                SYSCALL(SYS_mlock2, start, stop - start, LOCK_ON_FAULT);
            else if (stop > start && flags)
                SYSCALL(SYS_mlock, start, stop - start);
            total_bytes += stop > start ? stop - start : 0;
            start = own.start < end ? own.end : end;
        }
    }
    return total_bytes;
}

static bool read_maps(struct buffer *maps)
{
    maps->bytes = 0;
    return os_read_path("/proc/thread-self/maps", MAPS_LIMIT_BYTES, maps) == 0;
}

/* The kernel would lock all mappings and count them against the limit, now or after the program has
 * given up root. So the program's are locked one by one. */
long lock_program_memory(int flags, bool runtime_is_library)
{
    struct os_range code = runtime_is_library ? mappings_runtime_code() : (struct os_range){0};
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    if (!credentials_have_capability(CAPABILITY_IPC_LOCK))
        SYSCALL(SYS_prlimit64, 0, RLIMIT_MEMLOCK, 0, &limit);
    struct buffer maps = {0};
    bool is_by_parts = (flags & ~(MCL_FUTURE | MCL_ONFAULT)) == MCL_CURRENT &&
                       limit.rlim_cur != 0 && SYSCALL(SYS_mlock, 0, 0) == 0 && read_maps(&maps);
    long result = -ENOMEM;
    if (!is_by_parts)
        result = machine_syscall(SYS_mlockall, flags, 0, 0, 0, 0, 0);
    else if (lock_listed(buffer_span(&maps), code, 0) <= limit.rlim_cur)
        result = flags & MCL_FUTURE ? SYSCALL(SYS_mlockall, flags & ~MCL_CURRENT) : 0;
    if (result == 0 && flags & MCL_FUTURE)
        mappings_avoid_locking();
    if (result == 0 && is_by_parts && read_maps(&maps))
        lock_listed(buffer_span(&maps), code, flags);
    buffer_deinit(&maps);
    return result;
}
