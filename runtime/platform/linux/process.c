/* Clocks and facts about the process on Linux. */
#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/random.h>
#include <sys/utsname.h>
#include <time.h>

#include "core/base/array.h"
#include "core/objects/elf.h"
#include "runtime/platform/linux/syscall.h"
#include "runtime/platform/os.h"
#include "runtime/platform/text.h"

enum { ARGUMENTS_LIMIT_BYTES = 8 << 20 };

static int (*fast_clock)(clockid_t, struct timespec *);
static long (*fast_cpu)(unsigned *cpu, unsigned *node, void *unused);

static uint64_t read_clock(clockid_t clock)
{
    struct timespec time = {0};
    if (!fast_clock || fast_clock(clock, &time) != 0)
        SYSCALL(SYS_clock_gettime, clock, &time);
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

uint64_t os_monotonic_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t os_wall_ns(void)
{
    return read_clock(CLOCK_REALTIME);
}

/* The vDSO is a whole ELF file, linked at 0, that ends with its section headers. */
void os_use_fast_clock(uintptr_t vdso)
{
    const Elf64_Ehdr *file = (const Elf64_Ehdr *)vdso;
    if (!file)
        return;
    struct span image = {file, file->e_shoff + file->e_shnum * sizeof(Elf64_Shdr)};
    static const char *const names[] = {"__vdso_clock_gettime", "__kernel_clock_gettime"};
    uint64_t offset;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (elf_find_export(image, span_of_text(names[i]), &offset) && offset < image.bytes)
            fast_clock = (int (*)(clockid_t, struct timespec *))(vdso + offset);
    if (elf_find_export(image, span_of_text("__vdso_getcpu"), &offset) && offset < image.bytes)
        fast_cpu = (long (*)(unsigned *, unsigned *, void *))(vdso + offset);
}

int os_current_cpu(void)
{
    unsigned cpu = 0;
    return (fast_cpu ? fast_cpu(&cpu, NULL, NULL) : SYSCALL(SYS_getcpu, &cpu)) == 0 ? (int)cpu : -1;
}

/* A seccomp filter may forbid asking. */
uint64_t os_process_id(void)
{
    static _Atomic long known;
    long pid = SYSCALL(SYS_getpid);
    if (pid > 0 && pid != known)
        known = pid;
    return (uint64_t)(pid > 0 ? pid : known);
}

/* The fields follow the name, which may itself hold parentheses. */
struct os_process linux_parse_process(uint64_t pid, struct span stat)
{
    for (struct span rest; (rest = text_after(stat, ")")).data;)
        stat = rest;
    return (struct os_process){pid, text_field(stat, 1), text_field(stat, 19), text_field(stat, 2)};
}

void linux_read_of_process(uint64_t pid, const char *name, size_t limit_bytes, struct buffer *out)
{
    struct buffer path = {0};
    out->bytes = 0;
    os_read_path(pid ? text_append(&path, "/proc/%zu/%s", pid, name)
                     : text_append(&path, "/proc/self/%s", name),
                 limit_bytes, out);
    buffer_deinit(&path);
}

struct os_process linux_describe_process(uint64_t pid)
{
    struct buffer stat = {0};
    linux_read_of_process(pid, "stat", OS_PAGE_BYTES, &stat);
    struct os_process process =
        linux_parse_process(pid ? pid : os_process_id(), buffer_span(&stat));
    buffer_deinit(&stat);
    return process;
}

struct os_process os_describe_process(void)
{
    return linux_describe_process(0);
}

void os_announce_trace(const char *path)
{
    (void)path;
}

uint64_t os_random(void)
{
    uint64_t value = os_wall_ns() ^ os_thread_id() << 40;
    SYSCALL(SYS_getrandom, &value, sizeof value, GRND_NONBLOCK);
    return value;
}

/* These serve where /proc is out of reach, as in a chroot. A forked child keeps them. */
static char program_path[PATH_MAX];
static struct buffer arguments;
const char *linux_program_copy;

void linux_note_program(const char *name)
{
    if (program_path[0] ||
        SYSCALL(SYS_readlinkat, AT_FDCWD, os_program_file(), program_path, PATH_MAX - 1) > 0)
        return;
    struct buffer path = {0};
    os_absolute_path(span_of_text(name), &path);
    memcpy(program_path, path.data, path.bytes < PATH_MAX ? path.bytes : 0);
    buffer_deinit(&path);
}

/* Valgrind knows only /proc/self/exe, but that name stops working when the first thread ends. */
const char *os_program_file(void)
{
    static const char *const names[] = {"/proc/self/exe", "/proc/thread-self/exe"};
    struct os_file_info info;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (os_describe_path(names[i], true, &info) == 0)
            return names[i];
    return linux_program_copy ? linux_program_copy : program_path;
}

void os_program_path(struct buffer *out)
{
    buffer_put(out, program_path, strlen(program_path));
}

void os_arguments(struct buffer *out)
{
    struct buffer now = {0};
    if (os_read_path("/proc/self/cmdline", ARGUMENTS_LIMIT_BYTES, &now) == 0) {
        buffer_deinit(&arguments);
        arguments = now;
    }
    bool is_terminated = arguments.bytes && arguments.data[arguments.bytes - 1] == '\0';
    buffer_put(out, arguments.data, arguments.bytes - is_terminated);
}

void os_host_name(struct buffer *out)
{
    struct utsname names = {0};
    SYSCALL(SYS_uname, &names);
    buffer_put(out, names.nodename, strlen(names.nodename));
}
