/* The prototypes of common functions of the C library, which seldom comes with debug information. A
 * buffer that need not hold a string is a `void *` here. */
#include "core/base/array.h"
#include "core/signatures/types.h"

static const struct {
    const char *names, *prototype;
} TABLE[] = {
    {"malloc valloc _Znwm _Znam _Znwy _Znay", "void *(size_t size)"},
    {"calloc", "void *(size_t count, size_t size)"},
    {"realloc", "void *(void *ptr, size_t size)"},
    {"free _ZdlPv _ZdaPv", "void (void *ptr)"},
    {"aligned_alloc memalign", "void *(size_t alignment, size_t size)"},
    {"posix_memalign", "int (void *ptr, size_t alignment, size_t size)"},
    {"mmap mmap64", "void *(void *addr, size_t length, int prot, int flags, int fd, long offset)"},
    {"munmap", "int (void *addr, size_t length)"},
    {"memcpy memmove __memcpy_chk __memmove_chk", "void *(void *dest, void *src, size_t n)"},
    {"memset __memset_chk memchr", "void *(void *s, int c, size_t n)"},
    {"memcmp", "int (void *s1, void *s2, size_t n)"},
    {"strlen", "size_t (char *s)"},
    {"strcmp strcasecmp strcoll", "int (char *s1, char *s2)"},
    {"strncmp strncasecmp", "int (char *s1, char *s2, size_t n)"},
    {"strcpy strcat __strcpy_chk", "char *(void *dest, char *src)"},
    {"strncpy strncat", "void *(void *dest, char *src, size_t n)"},
    {"strchr strrchr", "char *(char *s, int c)"},
    {"strstr", "char *(char *haystack, char *needle)"},
    {"strdup _strdup", "char *(char *s)"},
    {"strndup", "char *(void *s, size_t n)"},
    {"strerror", "char *(int errnum)"},
    {"atoi puts", "int (char *s)"},
    {"atol", "long (char *s)"},
    {"atof", "double (char *s)"},
    {"strtol __isoc23_strtol", "long (char *s, void *end, int base)"},
    {"strtoul __isoc23_strtoul", "unsigned long (char *s, void *end, int base)"},
    {"strtod", "double (char *s, void *end)"},
    {"getenv", "char *(char *name)"},
    {"setenv", "int (char *name, char *value, int overwrite)"},
    {"system", "int (char *command)"},
    {"exit _exit", "void (int status)"},
    {"qsort", "void (void *base, size_t count, size_t size, void *compare)"},
    {"open open64 _open", "int (char *path, int flags)"},
    {"openat openat64", "int (int dirfd, char *path, int flags)"},
    {"close fsync fdatasync dup isatty _close", "int (int fd)"},
    {"dup2", "int (int oldfd, int newfd)"},
    {"read write __read_chk", "ssize_t (int fd, void *buf, size_t count)"},
    {"_read _write", "int (int fd, void *buf, unsigned count)"},
    {"pread pwrite pread64 pwrite64", "ssize_t (int fd, void *buf, size_t count, long offset)"},
    {"readv writev", "ssize_t (int fd, void *iov, int iovcnt)"},
    {"lseek lseek64", "long (int fd, long offset, int whence)"},
    {"stat lstat stat64 lstat64", "int (char *path, void *buf)"},
    {"fstat fstat64", "int (int fd, void *buf)"},
    {"access mkdir chmod", "int (char *path, int mode)"},
    {"unlink remove rmdir chdir", "int (char *path)"},
    {"rename", "int (char *oldpath, char *newpath)"},
    {"opendir", "void *(char *path)"},
    {"dlopen", "void *(char *path, int flags)"},
    {"dlsym", "void *(void *handle, char *symbol)"},
    {"fopen fopen64", "void *(char *path, char *mode)"},
    {"fclose fflush fgetc getc", "int (void *stream)"},
    {"fread fwrite", "size_t (void *ptr, size_t size, size_t count, void *stream)"},
    {"fgets", "char *(void *s, int size, void *stream)"},
    {"fputs", "int (char *s, void *stream)"},
    {"fputc putc", "int (int c, void *stream)"},
    {"putchar", "int (int c)"},
    {"printf", "int (char *format)"},
    {"__printf_chk", "int (int flag, char *format)"},
    {"fprintf vfprintf", "int (void *stream, char *format)"},
    {"snprintf vsnprintf", "int (void *s, size_t size, char *format)"},
    {"socket", "int (int domain, int type, int protocol)"},
    {"connect bind", "int (int fd, void *addr, unsigned addrlen)"},
    {"accept accept4", "int (int fd, void *addr, void *addrlen)"},
    {"send recv sendto recvfrom", "long (int fd, void *buf, size_t len, int flags)"},
    {"sendmsg recvmsg", "ssize_t (int fd, void *msg, int flags)"},
    {"getaddrinfo", "int (char *node, char *service, void *hints, void *res)"},
    {"poll", "int (void *fds, size_t nfds, int timeout)"},
    {"epoll_wait", "int (int epfd, void *events, int maxevents, int timeout)"},
    {"sleep", "unsigned (unsigned seconds)"},
    {"usleep", "int (unsigned usec)"},
    {"kill", "int (int pid, int sig)"},
    {"waitpid", "int (int pid, void *status, int options)"},
    {"pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock", "int (void *mutex)"},
    {"pthread_cond_wait", "int (void *cond, void *mutex)"},
    {"sqrt sin cos tan exp log floor ceil", "double (double x)"},
    {"pow fmod", "double (double x, double y)"},
};

struct span library_prototype(struct span symbol)
{
    for (size_t i = 0; i < COUNT_OF(TABLE); i++)
        for (struct cursor names = cursor_over(span_of_text(TABLE[i].names)); names.left;)
            if (span_equal(take_item(&names, ' '), symbol))
                return span_of_text(TABLE[i].prototype);
    return (struct span){0};
}
