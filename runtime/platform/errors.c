/* The texts and the kinds of errors, which are negated errno values on every system. Safe
 * anywhere. */
#include <errno.h>

#include "core/base/array.h"
#include "runtime/platform/os.h"

static const char *const error_texts[] = {
    [EPERM] = "operation not permitted",
    [ENOENT] = "no such file or directory",
    [EIO] = "input/output error",
    [ENXIO] = "nothing reads from it",
    [EAGAIN] = "a limit on threads or locked memory is reached",
    [ENOMEM] = "out of memory",
    [EACCES] = "permission denied",
    [EEXIST] = "the file exists",
    [ENODEV] = "the file system cannot map files",
    [ENOTDIR] = "a part of the path is not a directory",
    [EISDIR] = "it is a directory",
    [EINVAL] = "the system does not support it",
    [ENFILE] = "too many open files in the system",
    [EMFILE] = "too many open files",
    [ETXTBSY] = "it is a running program",
    [EFBIG] = "the file size limit is reached",
    [ENOSPC] = "no space left on the device",
    [EROFS] = "read-only file system",
    [EPIPE] = "its reader has gone",
    [ENAMETOOLONG] = "the name is too long",
    [ELOOP] = "too many symbolic links",
#ifdef EDQUOT
    [EDQUOT] = "the disk quota is used up",
#endif
    [EBUSY] = "another process is writing it",
};

const int OS_ERROR_NO_MEMORY = -ENOMEM, OS_ERROR_BUSY = -EBUSY, OS_ERROR_NO_DATA = -ENODATA,
          OS_ERROR_NOT_A_FILE = -ESPIPE, OS_ERROR_INVALID = -EINVAL;

const char *os_error_text(int error)
{
    size_t index = (size_t) - (long)error;
    bool known = index < COUNT_OF(error_texts) && error_texts[index];
    return known ? error_texts[index] : "a system call failed";
}

bool os_error_is_name_taken(int error)
{
    return error == -EEXIST;
}

bool os_error_is_no_reader(int error)
{
    return error == -ENXIO;
}

bool os_error_is_refusal(int error)
{
    return error == -EACCES || error == -EPERM || error == -ENOENT || error == -EROFS;
}
