/* Before each death test, GoogleTest counts the threads in /proc/PID/stat, and warns if there is
 * more than one. The writer holds no lock of the C library, so forking beside it is safe. In a
 * program that has GoogleTest, that file is therefore opened as a copy that leaves the writer out.
 */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "runtime/hooks/lifecycle/lifecycle.h"
#include "runtime/interpose/linux/interposed.h"
#include "runtime/platform/linux/syscall.h"
#include "runtime/platform/text.h"

#ifdef __GLIBC__

/* The field of /proc/PID/stat that counts threads, where the first field after the name is 1. */
enum { THREADS_FIELD = 18 };

__attribute__((weak, visibility("default"))) size_t
googletest_thread_count(void) __asm__("_ZN7testing8internal14GetThreadCountEv");

FILE *library_fopen(const char *path, const char *mode) __asm__("_IO_fopen");

/* Returns the descriptor of a file in memory that has this text with one thread fewer, or a
 * negative number. */
static int copy_without_writer(struct span stat)
{
    struct span count = stat;
    for (struct span rest; (rest = text_after(count, ")")).data;)
        count = rest;
    for (int field = 0; field < THREADS_FIELD; field++)
        count = text_after(count, " ");
    struct span rest = text_after(count, " ");
    struct buffer copy = {0};
    int file = rest.data ? (int)SYSCALL(SYS_memfd_create, "stat", MFD_CLOEXEC) : -ENODATA;
    if (file >= 0) {
        text_append(&copy, "%.*s%zu %.*s", (int)(stat.bytes - count.bytes), (const char *)stat.data,
                    text_field(count, 0) - 1, (int)rest.bytes, (const char *)rest.data);
        os_write_at(file, 0, buffer_span(&copy));
    }
    buffer_deinit(&copy);
    return file;
}

static int open_own_stat(const char *path)
{
    uint64_t signals = os_block_signals();
    struct buffer own_path = {0}, stat = {0};
    if (strcmp(path, text_append(&own_path, "/proc/%zu/stat", os_process_id())) == 0 &&
        lifecycle_has_writer() && !os_hidden_thread_has_died())
        os_read_path(path, OS_PAGE_BYTES, &stat);
    int file = copy_without_writer(buffer_span(&stat));
    buffer_deinit(&own_path);
    buffer_deinit(&stat);
    os_restore_signals(signals);
    return file;
}

static FILE *open_file(const char *path, const char *mode)
{
    bool may_count =
        googletest_thread_count && path && strncmp(path, "/proc/", strlen("/proc/")) == 0;
    int file = may_count ? open_own_stat(path) : -1;
    if (file >= 0)
        return fdopen(file, mode);
    return (interposed_next.fopen ? interposed_next.fopen : library_fopen)(path, mode);
}

INTERPOSED FILE *fopen(const char *restrict filename, const char *restrict modes)
{
    return open_file(filename, modes);
}

INTERPOSED FILE *fopen64(const char *restrict filename, const char *restrict modes)
{
    return open_file(filename, modes);
}

#endif
