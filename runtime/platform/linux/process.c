/* Clocks and facts about the process on Linux. */
#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/random.h>
#include <sys/utsname.h>
#include <time.h>

#include "core/array.h"
#include "core/elf.h"
#include "runtime/platform/linux/syscall.h"
#include "runtime/platform/os.h"
#include "runtime/platform/text.h"

enum { ARGUMENTS_LIMIT_BYTES = 8 << 20 };

static int (*fast_clock)(clockid_t, struct timespec *);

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
}

uint64_t os_process_id(void)
{
    return (uint64_t)SYSCALL(SYS_getpid);
}

struct os_process os_describe_process(uint64_t pid)
{
    struct buffer path = {0};
    struct buffer line = {0};
    os_read_path(pid ? text_append(&path, "/proc/%zu/stat", pid) : "/proc/self/stat", OS_PAGE_BYTES,
                 &line);
    /* The fields follow the name, which may itself hold parentheses. */
    struct span fields = buffer_span(&line);
    for (struct span rest; (rest = text_after(fields, ")")).data;)
        fields = rest;
    struct os_process process = {pid ? pid : os_process_id(), text_field(fields, 1),
                                 text_field(fields, 19)};
    buffer_deinit(&path);
    buffer_deinit(&line);
    return process;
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

/* Valgrind knows only the first name, which stops working when the first thread ends. */
const char *os_program_file(void)
{
    struct os_file_info info;
    return os_describe_path("/proc/self/exe", true, &info) == 0 ? "/proc/self/exe"
                                                                : "/proc/thread-self/exe";
}

void os_program_path(struct buffer *out)
{
    char *room = buffer_reserve(out, PATH_MAX);
    long bytes = room ? SYSCALL(SYS_readlinkat, AT_FDCWD, os_program_file(), room, PATH_MAX) : 0;
    if (bytes > 0)
        out->bytes += (size_t)bytes;
}

void os_arguments(struct buffer *out)
{
    os_read_path("/proc/self/cmdline", ARGUMENTS_LIMIT_BYTES, out);
    if (out->bytes && out->data[out->bytes - 1] == '\0')
        out->bytes--;
}

void os_host_name(struct buffer *out)
{
    struct utsname names = {0};
    SYSCALL(SYS_uname, &names);
    buffer_put(out, names.nodename, strlen(names.nodename));
}
