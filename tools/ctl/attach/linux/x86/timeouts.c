#include "tools/ctl/attach/linux/x86/timeouts.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "core/base/arithmetic.h"
#include "tools/analysis/base/append.h"
#include "tools/analysis/base/keyed_table.h"
#include "tools/ctl/process/linux/procfs.h"
#include "tools/ctl/process/waiting.h"

enum { PROCESSOR_FIELD = 39, FIELD_AFTER_NAME = 3 };

struct sleep {
    uint64_t since_ns, switches, pc;
};

static struct keyed_table sleeps = {.item_bytes = sizeof(struct sleep)};

/* Its time is by the clock of the processor on which the thread ran last, and 0 if unknown. */
static struct sleep read_schedule(pid_t id)
{
    struct buffer contents = {0};
    proc_read(id, "sched", &contents);
    const char *text = terminated(&contents);
    const char *ran = proc_line_after(proc_line_after(text, "\nse.exec_start"), ":");
    const char *switches = proc_line_after(proc_line_after(text, "\nnr_voluntary_switches"), ":");
    struct sleep sleep = {(uint64_t)(strtod(ran, NULL) * NS_PER_MS), strtoull(switches, NULL, 10),
                          0};
    buffer_deinit(&contents);
    return sleep;
}

static size_t read_processor(pid_t id)
{
    struct buffer contents = {0};
    proc_read(id, "stat", &contents);
    const char *field = strrchr(terminated(&contents), ')');
    for (int i = FIELD_AFTER_NAME; field && i <= PROCESSOR_FIELD; i++)
        field = strchr(field + 1, ' ');
    size_t processor = field ? strtoul(field, NULL, 10) : CPU_SETSIZE;
    buffer_deinit(&contents);
    return processor;
}

/* Each processor's clock leaves out its interrupts, and can only be read by running there. Asking
 * for our CPU time brings the reading up to date. Returns 0 if the processor is not ours to use. */
static uint64_t clock_of_processor(size_t processor)
{
    static struct {
        uint64_t theirs_ns, ours_ns;
    } readings[CPU_SETSIZE];
    cpu_set_t before, only;
    if (processor >= CPU_SETSIZE || sched_getaffinity(0, sizeof before, &before) != 0)
        return 0;
    CPU_ZERO(&only);
    CPU_SET(processor, &only);
    if (!readings[processor].theirs_ns && sched_setaffinity(0, sizeof only, &only) == 0) {
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &(struct timespec){0});
        readings[processor].theirs_ns = read_schedule(getpid()).since_ns;
        readings[processor].ours_ns = now_ns();
        sched_setaffinity(0, sizeof before, &before);
    }
    uint64_t theirs_ns = readings[processor].theirs_ns;
    return theirs_ns ? theirs_ns + now_ns() - readings[processor].ours_ns : 0;
}

static bool is_timed_wait(uint64_t number, uint64_t timeout)
{
    return (number == SYS_epoll_wait || number == SYS_epoll_pwait) && (int)timeout > 0;
}

/* The register of the timeout is not put back. Only the C library is known not to use it again. */
void timeouts_look(const struct remote *remote, pid_t id)
{
    enum { NUMBER, TIMEOUT = 4, PC = 8, FIELDS };
    struct buffer contents = {0};
    proc_read(id, "syscall", &contents);
    char *text = (char *)terminated(&contents);
    uint64_t fields[FIELDS];
    for (size_t i = 0; i < FIELDS; i++)
        fields[i] = strtoull(text, &text, 0);
    buffer_deinit(&contents);
    const struct remote_module *module = remote_module_at(remote, fields[PC]);
    if (!is_timed_wait(fields[NUMBER], fields[TIMEOUT]) || !module ||
        !remote_export_of(remote, module, "gnu_get_libc_version").address)
        return;
    struct sleep seen = read_schedule(id);
    uint64_t slept_ns = less(clock_of_processor(read_processor(id)), seen.since_ns);
    struct sleep *sleep = seen.since_ns ? keyed_table_put(&sleeps, KEY_OF_ID((uint64_t)id)) : NULL;
    if (sleep)
        *sleep = (struct sleep){now_ns() - slept_ns, seen.switches, fields[PC]};
}

/* The stop itself is one switch. After more, the thread is in another call. */
uint64_t timeouts_deadline_ns(pid_t id, const struct user_regs_struct *registers)
{
    const struct sleep *sleep = keyed_table_find(&sleeps, KEY_OF_ID((uint64_t)id));
    return sleep && sleep->pc == registers->rip && (int64_t)registers->rax < 0 &&
                   is_timed_wait(registers->orig_rax, registers->r10) &&
                   read_schedule(id).switches == sleep->switches + 1
               ? sleep->since_ns + (uint32_t)registers->r10 * NS_PER_MS
               : 0;
}

void timeouts_shorten(struct user_regs_struct *registers, uint64_t deadline_ns)
{
    registers->r10 = (less(deadline_ns, now_ns()) + NS_PER_MS - 1) / NS_PER_MS;
}
