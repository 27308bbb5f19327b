#include "tools/analysis/base/spool.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "tools/analysis/base/regular_file.h"
#include "tools/platform/system.h"

enum { BLOCK_BYTES = 1 << 20 };

void spool_deinit(struct spool *spool)
{
    if (spool->has_file)
        close(spool->descriptor);
    buffer_deinit(&spool->top);
    *spool = (struct spool){0};
}

static bool fail(struct spool *spool, int error)
{
    spool->error = error;
    return false;
}

static bool open_file(struct spool *spool)
{
    spool->descriptor = system_create_temporary();
    if (spool->descriptor < 0)
        return fail(spool, errno);
    spool->has_file = true;
    return true;
}

static bool write_top(struct spool *spool)
{
    if (!spool->has_file && !open_file(spool))
        return false;
    int error = regular_file_write(spool->descriptor, spool->file_bytes, buffer_span(&spool->top));
    if (error)
        return fail(spool, error);
    spool->file_bytes += spool->top.bytes;
    spool->top.bytes = 0;
    return true;
}

/* The file is truncated as it is read, so moving one spool into another needs the disk space only
 * once. */
static bool read_block(struct spool *spool)
{
    struct buffer *top = &spool->top;
    size_t bytes = spool->file_bytes < BLOCK_BYTES ? (size_t)spool->file_bytes : BLOCK_BYTES;
    if (!buffer_reserve(top, bytes))
        return fail(spool, ENOMEM);
    memmove(top->data + bytes, top->data, top->bytes);
    top->bytes += bytes;
    spool->file_bytes -= bytes;
    ssize_t read_bytes = pread(spool->descriptor, top->data, bytes, (off_t)spool->file_bytes);
    if (read_bytes != (ssize_t)bytes)
        return fail(spool, read_bytes < 0 ? errno : EIO);
    return ftruncate(spool->descriptor, (off_t)spool->file_bytes) == 0 || fail(spool, errno);
}

bool spool_push(struct spool *spool, const void *item, size_t bytes)
{
    if (spool->error || (spool->top.bytes + bytes > BLOCK_BYTES && !write_top(spool)))
        return false;
    buffer_put(&spool->top, item, bytes);
    return !spool->top.failed || fail(spool, ENOMEM);
}

bool spool_pop(struct spool *spool, void *item, size_t bytes)
{
    if (spool->error || spool->top.bytes + spool->file_bytes < bytes ||
        (spool->top.bytes < bytes && !read_block(spool)))
        return false;
    spool->top.bytes -= bytes;
    memcpy(item, spool->top.data + spool->top.bytes, bytes);
    return true;
}
