/* Supplies the calls of POSIX and glibc that the tools use, where Windows lacks them or its own
 * would behave differently. These versions take UTF-8 and long paths, have 64-bit offsets, never
 * change line ends, can open a file that is being written, and sort stably. The build includes this
 * header before every source of the tools. */
#ifndef TOOLS_PLATFORM_WINDOWS_POSIX_H
#define TOOLS_PLATFORM_WINDOWS_POSIX_H

/* The system's headers come first, so that the macros below do not change what they declare. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

/* On Windows, GCC takes `printf` in this attribute to mean Microsoft's printf, but we link
 * MinGW's. */
#define format(style, ...) format(__MINGW_PRINTF_FORMAT, __VA_ARGS__)

/* MinGW's own versions of these macros cause warnings under -Wconversion. */
#undef isfinite
#undef isinf
#undef isnan
#undef signbit
#define isfinite __builtin_isfinite
#define isinf __builtin_isinf
#define isnan __builtin_isnan
#define signbit __builtin_signbit

#undef PATH_MAX
#define PATH_MAX 4096
#define NAME_MAX 255
#define O_CLOEXEC 0
#define O_NOCTTY 0
#define O_NONBLOCK 0
#define O_NOFOLLOW 0x1000000
#define S_ISLNK(mode) ((void)(mode), 0)
#define SIGHUP SIGBREAK /* closing the console raises this signal */

#undef stat
#undef fstat
#undef lseek
#undef ftruncate
#define off_t int64_t
#define pid_t int
#define mode_t unsigned

#define access posix_access
#define closedir posix_closedir
#define DIR struct posix_folder
#define dirent posix_dirent
#define fflush posix_fflush
#define fopen posix_fopen
#define fprintf posix_fprintf
#define fstat posix_fstat
#define ftruncate posix_ftruncate
#define fwrite posix_fwrite
#define getcwd posix_getcwd
#define isatty posix_isatty
#define localtime_r posix_localtime_r
#define lseek posix_lseek
#define lstat posix_stat
#define mkstemp posix_mkstemp
#define open posix_open
#define opendir posix_opendir
#define qsort posix_qsort
#define raise posix_raise
#define read posix_read
#define readdir posix_readdir
#define rename posix_rename
#define stat posix_stat
#define strerror posix_strerror
#define timegm _mkgmtime64
#define umask posix_umask
#define unlink posix_unlink
#define write posix_write

struct stat {
    uint64_t st_dev, st_ino;
    mode_t st_mode;
    off_t st_size;
    struct timespec st_mtim, st_ctim;
};

struct dirent {
    char d_name[3 * FILENAME_MAX];
};

int open(const char *path, int flags, ...);
FILE *fopen(const char *path, const char *mode);
int mkstemp(char *path);
int stat(const char *path, struct stat *status);
int fstat(int descriptor, struct stat *status);
int access(const char *path, int wanted);
int fchmod(int descriptor, mode_t mode);
mode_t umask(mode_t mask);
int rename(const char *from, const char *to);
int unlink(const char *path);
char *realpath(const char *path, char resolved[PATH_MAX]);
char *getcwd(char *path, size_t bytes);

DIR *opendir(const char *path);
struct dirent *readdir(DIR *folder);
int closedir(DIR *folder);

ssize_t read(int descriptor, void *out, size_t bytes);
ssize_t write(int descriptor, const void *data, size_t bytes);
ssize_t pread(int descriptor, void *out, size_t bytes, off_t offset);
ssize_t pwrite(int descriptor, const void *data, size_t bytes, off_t offset);
off_t lseek(int descriptor, off_t offset, int origin);
int ftruncate(int descriptor, off_t bytes);

/* On a broken pipe, these end the process without a message, as SIGPIPE does on Linux. */
size_t fwrite(const void *data, size_t item_bytes, size_t count, FILE *file);
int fflush(FILE *file);
__attribute__((format(printf, 2, 3))) int fprintf(FILE *file, const char *text, ...);
__attribute__((format(printf, 2, 3))) int dprintf(int descriptor, const char *text, ...);
int isatty(int descriptor);
int raise(int number);

const char *strerror(int error);
struct tm *localtime_r(const time_t *seconds, struct tm *local);
long nrand48(unsigned short state[3]);
void *reallocarray(void *array, size_t count, size_t item_bytes);
void qsort(void *items, size_t count, size_t item_bytes,
           int (*compare)(const void *, const void *));
void qsort_r(void *items, size_t count, size_t item_bytes,
             int (*compare)(const void *, const void *, void *), void *context);

void *memmem(const void *data, size_t bytes, const void *part, size_t part_bytes);
void *memrchr(const void *data, int byte, size_t bytes);
char *strchrnul(const char *text, int byte);
char *strcasestr(const char *text, const char *part);
int strverscmp(const char *a, const char *b);

#endif
