#include "tools/analysis/base/regular_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/platform/system.h"

enum { READ_BYTES = 64 << 10 };

int regular_file_open(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) {
        errno = ENOENT;
        return -1;
    }
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

bool regular_file_read(int descriptor, uint64_t offset, void *out, size_t bytes)
{
    if (offset > INT64_MAX - bytes)
        return false;
    for (size_t done = 0; done < bytes;) {
        ssize_t got = pread(descriptor, (char *)out + done, bytes - done, (off_t)(offset + done));
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

int read_up_to(int descriptor, struct buffer *contents, size_t bytes)
{
    while (contents->bytes < bytes) {
        void *room = buffer_reserve(contents, READ_BYTES);
        ssize_t got = room ? read(descriptor, room, READ_BYTES) : -1;
        if (got <= 0)
            return !room ? ENOMEM : got < 0 ? errno : 0;
        contents->bytes += (size_t)got;
    }
    return 0;
}

int regular_file_write(int descriptor, uint64_t offset, struct span contents)
{
    for (size_t done = 0; done < contents.bytes;) {
        ssize_t put = pwrite(descriptor, (const char *)contents.data + done, contents.bytes - done,
                             (off_t)(offset + done));
        if (put < 0 && errno != EINTR)
            return errno;
        done += put > 0 ? (size_t)put : 0;
    }
    return 0;
}

static _Atomic bool lacked_memory;

bool regular_file_lacked_memory(void)
{
    return lacked_memory;
}

struct span regular_file_map(int descriptor)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !status.st_size)
        return (struct span){0};
    errno = 0;
    struct span image = system_map(descriptor, (size_t)status.st_size);
    if (!image.data && errno == ENOMEM)
        lacked_memory = true;
    return image;
}

void regular_file_unmap(struct span image)
{
    system_unmap(image);
}
