/* Implements the temporary files, locks and mappings of system.h on Linux. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/format/live.h"
#include "tools/platform/system.h"

const char *system_temporary_folder(void)
{
    const char *named = getenv("TMPDIR");
    return named && *named ? named : "/tmp";
}

int system_create_temporary(void)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/trace-XXXXXX", system_temporary_folder()) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return -1;
    }
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(path);
    return descriptor;
}

int system_create_scratch(void)
{
    return memfd_create("trace", MFD_CLOEXEC);
}

struct descriptor_name system_name_of(int descriptor)
{
    struct descriptor_name name;
    snprintf(name.text, sizeof name.text, "/proc/self/fd/%d", descriptor);
    return name;
}

static struct flock locked_byte(void)
{
    return (struct flock){.l_type = F_WRLCK, .l_start = (off_t)LIVE_LOCK_OFFSET, .l_len = 1};
}

bool system_is_locked(int descriptor)
{
    struct flock range = locked_byte();
    return fcntl(descriptor, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

bool system_try_lock(int descriptor)
{
    struct flock range = locked_byte();
    return fcntl(descriptor, F_OFD_SETLK, &range) == 0 || (errno != EAGAIN && errno != EACCES);
}

static struct span map(int descriptor, size_t bytes, int protection, int sharing)
{
    void *memory = mmap(NULL, bytes, protection, sharing, descriptor, 0);
    return memory == MAP_FAILED ? (struct span){0} : (struct span){memory, bytes};
}

struct span system_map(int descriptor, size_t bytes)
{
    return map(descriptor, bytes, PROT_READ, MAP_PRIVATE);
}

static volatile sig_atomic_t lost_pages;
static size_t page_bytes;

static void replace_lost_page(int number, siginfo_t *fault, void *context)
{
    (void)context;
    lost_pages = true;
    void *page = (void *)((uintptr_t)fault->si_addr & ~(page_bytes - 1));
    if (fault->si_code == BUS_ADRERR &&
        mmap(page, page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
             0) != MAP_FAILED)
        return;
    signal(number, SIG_DFL);
    raise(number);
}

struct span system_map_shared(int descriptor, size_t bytes, bool is_writable)
{
    page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    sigaction(SIGBUS,
              &(struct sigaction){.sa_sigaction = replace_lost_page, .sa_flags = SA_SIGINFO}, NULL);
    return map(descriptor, 2 * bytes, PROT_READ | (is_writable ? PROT_WRITE : 0), MAP_SHARED);
}

bool system_has_lost_pages(void)
{
    return lost_pages;
}

void system_unmap(struct span mapping)
{
    if (mapping.data)
        munmap((void *)mapping.data, mapping.bytes);
}
