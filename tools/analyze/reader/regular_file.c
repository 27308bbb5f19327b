#include "tools/analyze/reader/regular_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

int regular_file_open(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) {
        errno = ENOENT;
        return -1;
    }
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

struct span regular_file_map(int descriptor)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return (struct span){0};
    void *image = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    return image == MAP_FAILED ? (struct span){0} : (struct span){image, (size_t)status.st_size};
}

void regular_file_unmap(struct span image)
{
    if (image.data)
        munmap((void *)image.data, image.bytes);
}
