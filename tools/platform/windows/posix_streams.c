/* Implements the calls of posix.h that read and write. */
#include <stdarg.h>

#include "tools/platform/windows/win32.h"

enum { LARGEST_STEP_BYTES = 1 << 30, STATUS_OF_SIGPIPE = 141 };

static DWORD step_of(size_t bytes)
{
    return bytes < LARGEST_STEP_BYTES ? (DWORD)bytes : LARGEST_STEP_BYTES;
}

static int fail_to_write(void)
{
    win32_fail();
    if (errno == EPIPE)
        win32_die(STATUS_OF_SIGPIPE);
    return -1;
}

static ssize_t read_from(HANDLE file, void *out, size_t bytes, OVERLAPPED *place)
{
    DWORD done;
    if (ReadFile(file, out, step_of(bytes), &done, place))
        return done;
    return GetLastError() == ERROR_HANDLE_EOF || GetLastError() == ERROR_BROKEN_PIPE ? 0
                                                                                     : win32_fail();
}

static ssize_t write_to(HANDLE file, const void *data, size_t bytes, OVERLAPPED *place)
{
    DWORD done;
    return WriteFile(file, data, step_of(bytes), &done, place) ? (ssize_t)done : fail_to_write();
}

/* A read from a pipe also returns 0 bytes if the other end wrote 0 bytes. That is not the end of
 * the data, so the read is repeated. */
ssize_t read(int descriptor, void *out, size_t bytes)
{
    HANDLE file = win32_handle_of(descriptor);
    ssize_t got;
    do {
        SetLastError(ERROR_SUCCESS);
        got = read_from(file, out, bytes, NULL);
    } while (got == 0 && bytes && GetLastError() == ERROR_SUCCESS &&
             GetFileType(file) == FILE_TYPE_PIPE && PeekNamedPipe(file, NULL, 0, NULL, NULL, NULL));
    return got;
}

ssize_t write(int descriptor, const void *data, size_t bytes)
{
    return write_to(win32_handle_of(descriptor), data, bytes, NULL);
}

/* Windows would report success for a seek in a pipe. */
off_t lseek(int descriptor, off_t offset, int origin)
{
    if (GetFileType(win32_handle_of(descriptor)) == FILE_TYPE_DISK)
        return _lseeki64(descriptor, offset, origin);
    errno = ESPIPE;
    return -1;
}

/* Unlike POSIX, Windows moves the file's position when it reads or writes at an offset, so this
 * restores the position. */
static ssize_t transfer_at(int descriptor, void *out, const void *data, size_t bytes, off_t offset)
{
    HANDLE file = win32_handle_of(descriptor);
    LARGE_INTEGER position;
    if (!SetFilePointerEx(file, (LARGE_INTEGER){0}, &position, FILE_CURRENT))
        return win32_fail();
    if (offset < 0) {
        errno = EINVAL;
        return -1;
    }
    OVERLAPPED place = {.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
    ssize_t done = data ? write_to(file, data, bytes, &place) : read_from(file, out, bytes, &place);
    SetFilePointerEx(file, position, NULL, FILE_BEGIN);
    return done;
}

ssize_t pread(int descriptor, void *out, size_t bytes, off_t offset)
{
    return transfer_at(descriptor, out, NULL, bytes, offset);
}

ssize_t pwrite(int descriptor, const void *data, size_t bytes, off_t offset)
{
    return transfer_at(descriptor, NULL, data, bytes, offset);
}

int ftruncate(int descriptor, off_t bytes)
{
    FILE_END_OF_FILE_INFO end = {{.QuadPart = bytes}};
    return SetFileInformationByHandle(win32_handle_of(descriptor), FileEndOfFileInfo, &end,
                                      sizeof end)
               ? 0
               : win32_fail();
}

/* The C library's own isatty also takes the device NUL for a terminal. */
int isatty(int descriptor)
{
    DWORD mode;
    return GetConsoleMode(win32_handle_of(descriptor), &mode) != 0;
}

/* The text goes out in one write, so that a console never gets only a part of a UTF-8 character. */
static int print_to(int descriptor, FILE *file, const char *text, va_list arguments)
{
    char *line;
    int bytes = vasprintf(&line, text, arguments);
    if (bytes < 0)
        return file ? vfprintf(file, text, arguments) : -1;
    bool is_written = file ? fwrite(line, 1, (size_t)bytes, file) == (size_t)bytes
                           : write(descriptor, line, (size_t)bytes) == bytes;
    free(line);
    return is_written ? bytes : -1;
}

int fprintf(FILE *file, const char *text, ...)
{
    va_list arguments;
    va_start(arguments, text);
    int bytes = print_to(-1, file, text, arguments);
    va_end(arguments);
    return bytes;
}

int dprintf(int descriptor, const char *text, ...)
{
    va_list arguments;
    va_start(arguments, text);
    int bytes = print_to(descriptor, NULL, text, arguments);
    va_end(arguments);
    return bytes;
}

/* This bypasses the C library's fwrite, which sets errno to EINVAL for most causes of failure. */
size_t fwrite(const void *data, size_t item_bytes, size_t count, FILE *file)
{
    size_t bytes = item_bytes * count, done = 0;
    for (ssize_t step = fflush(file) == 0; step > 0 && done < bytes;) {
        step = write(fileno(file), (const char *)data + done, bytes - done);
        done += step > 0 ? (size_t)step : 0;
    }
    return done ? done / item_bytes : 0;
}

#undef fflush

int posix_fflush(FILE *file)
{
    SetLastError(ERROR_WRITE_FAULT);
    return fflush(file) == 0 ? 0 : fail_to_write();
}
