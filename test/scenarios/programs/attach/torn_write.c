// A library for trace-ctl, which kills its helper one byte into the first change to the code of a
// program that lies at a low address. SIGKILL can end a write in that way between two pages.
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LEAST_CODE_BYTES = 256, HIGHEST_ADDRESS = 1 << 23 };

ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset)
{
    static char before[1 << 16];
    if (n >= LEAST_CODE_BYTES && n <= sizeof before && offset < HIGHEST_ADDRESS &&
        pread(fd, before, n, offset) == (ssize_t)n) {
        for (size_t at = 0; at < n; at++) {
            if (before[at] != ((const char *)buf)[at]) {
                syscall(SYS_pwrite64, fd, buf, at + 1, offset);
                kill(getpid(), SIGKILL);
            }
        }
    }
    return syscall(SYS_pwrite64, fd, buf, n, offset);
}
