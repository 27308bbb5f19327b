/* How the processes of a run know of each other on Linux. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "core/base/array.h"
#include "runtime/platform/linux/syscall.h"
#include "runtime/platform/text.h"

enum { MAPS_LIMIT_BYTES = 64 << 20, MOST_ANCESTORS = 64 };

bool os_has_children(void)
{
    siginfo_t info;
    return SYSCALL(SYS_waitid, P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* The id travels in a soft limit that Linux has not enforced since 2.4, as a number that no real
 * limit would be. The second serves where the first has a hard limit. */
static const int unused_limits[] = {RLIMIT_LOCKS, RLIMIT_RSS};

uint64_t os_inherited_run_id(void)
{
    for (size_t i = 0; i < COUNT_OF(unused_limits); i++) {
        struct rlimit limit = {0};
        SYSCALL(SYS_prlimit64, 0, unused_limits[i], 0, &limit);
        if (limit.rlim_cur / OS_RUN_ID_LIMIT == 1)
            return limit.rlim_cur % OS_RUN_ID_LIMIT;
    }
    return 0;
}

void os_pass_on_run_id(uint64_t run_id)
{
    for (size_t i = 0; i < COUNT_OF(unused_limits); i++) {
        struct rlimit limit = {0};
        SYSCALL(SYS_prlimit64, 0, unused_limits[i], 0, &limit);
        limit.rlim_cur = OS_RUN_ID_LIMIT + run_id;
        if (SYSCALL(SYS_prlimit64, 0, unused_limits[i], &limit, 0) == 0)
            return;
    }
}

void os_each_ancestors_file(bool (*visit)(void *context, const char *path), void *context)
{
    struct buffer maps = {0}, path = {0};
    bool goes_on = true;
    uint64_t pid = linux_describe_process(0).parent_pid;
    for (int i = 0; goes_on && pid && i < MOST_ANCESTORS;
         i++, pid = linux_describe_process(pid).parent_pid) {
        linux_read_of_process(pid, "maps", MAPS_LIMIT_BYTES, &maps);
        for (struct span line = buffer_span(&maps);
             goes_on && (line = text_after(line, " rw-s ")).data;) {
            struct span name = {line.data, line.bytes - text_after(line, "\n").bytes};
            name = text_after(name, " /");
            path.bytes = 0;
            if (name.bytes)
                goes_on = visit(context, text_append(&path, "/%.*s", (int)name.bytes - 1,
                                                     (const char *)name.data));
        }
    }
    buffer_deinit(&maps);
    buffer_deinit(&path);
}
