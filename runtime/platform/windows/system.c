#include "runtime/platform/windows/system.h"

#include <string.h>

#include "core/base/array.h"
#include "core/base/path.h"

int system_error(void)
{
    static const struct {
        DWORD ours;
        int theirs;
    } errors[] = {
        {ERROR_FILE_NOT_FOUND, ENOENT},
        {ERROR_PATH_NOT_FOUND, ENOENT},
        {ERROR_INVALID_DRIVE, ENOENT},
        {ERROR_INVALID_NAME, ENOENT},
        {ERROR_BAD_NETPATH, ENOENT},
        {ERROR_ACCESS_DENIED, EACCES},
        {ERROR_NOT_ENOUGH_MEMORY, ENOMEM},
        {ERROR_COMMITMENT_LIMIT, ENOMEM},
        {ERROR_FILE_EXISTS, EEXIST},
        {ERROR_ALREADY_EXISTS, EEXIST},
        {ERROR_DISK_FULL, ENOSPC},
        {ERROR_HANDLE_DISK_FULL, ENOSPC},
        {ERROR_WRITE_PROTECT, EROFS},
        {ERROR_BROKEN_PIPE, EPIPE},
        {ERROR_NO_DATA, EPIPE},
        {ERROR_SHARING_VIOLATION, EBUSY},
        {ERROR_PIPE_BUSY, EBUSY},
        {ERROR_DIRECTORY, ENOTDIR},
        {ERROR_FILENAME_EXCED_RANGE, ENAMETOOLONG},
        {ERROR_FILE_TOO_LARGE, EFBIG},
        {ERROR_INVALID_PARAMETER, EINVAL},
    };
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        if (errors[i].ours == GetLastError())
            return -errors[i].theirs;
    return -EIO;
}

/* A path longer than MAX_PATH has to be absolute, and to start with the prefix for long paths. */
const wchar_t *system_path(const char *path, struct buffer *wide)
{
    enum { OLD_LIMIT = MAX_PATH - 12 };
    size_t bytes = strlen(path);
    bool is_long = bytes > OLD_LIMIT && path_is_of_windows(span_of_text(path)) && path[2] != '?';
    bool is_on_server = is_long && path[1] != ':';
    const wchar_t *prefix = is_on_server ? L"\\\\?\\UNC" : is_long ? L"\\\\?\\" : L"";
    size_t start = 0;
    wchar_t *room = buffer_reserve(wide, (bytes + 8) * sizeof *room);
    if (!room)
        return NULL;
    for (; prefix[start]; start++)
        room[start] = prefix[start];
    room[start] = 0;
    MultiByteToWideChar(CP_UTF8, 0, path + is_on_server, -1, room + start, (int)bytes + 1);
    for (wchar_t *at = room; *at; at++)
        *at = *at == '/' ? '\\' : *at;
    return room;
}

void system_put_text(struct buffer *out, const wchar_t *text, size_t count)
{
    char *room = count ? buffer_reserve(out, 3 * count) : NULL;
    if (room)
        out->bytes += (size_t)WideCharToMultiByte(CP_UTF8, 0, text, (int)count, room,
                                                  3 * (int)count, NULL, NULL);
}

void system_put_path(struct buffer *out, const wchar_t *path, size_t count)
{
    size_t start = out->bytes;
    size_t prefix = count > 6 && path[2] == '?' && path[5] == ':' ? 4 : 0;
    system_put_text(out, path + prefix, count - prefix);
    if (out->data)
        path_turn_slashes((char *)out->data + start, out->bytes - start);
}

SECURITY_ATTRIBUTES *system_private_access(struct private_access *access)
{
    static struct {
        SID start;
        DWORD last;
    } administrators = {{SID_REVISION, 2, {SECURITY_NT_AUTHORITY}, {SECURITY_BUILTIN_DOMAIN_RID}},
                        DOMAIN_ALIAS_RID_ADMINS};
    struct {
        TOKEN_USER token;
        char room[SECURITY_MAX_SID_SIZE];
    } user;
    HANDLE own_token = (HANDLE)-4;
    ACL *list = (ACL *)access->list;
    ULONG bytes;
    if (NtQueryInformationToken(own_token, TokenUser, &user, sizeof user, &bytes) < 0 ||
        RtlCreateAcl(list, sizeof access->list, ACL_REVISION) < 0 ||
        RtlAddAccessAllowedAce(list, ACL_REVISION, GENERIC_ALL, user.token.User.Sid) < 0 ||
        RtlAddAccessAllowedAce(list, ACL_REVISION, GENERIC_ALL, &administrators) < 0)
        return NULL;
    access->descriptor = (SECURITY_DESCRIPTOR){.Revision = SECURITY_DESCRIPTOR_REVISION,
                                               .Control = SE_DACL_PRESENT | SE_DACL_PROTECTED,
                                               .Dacl = list};
    access->attributes =
        (SECURITY_ATTRIBUTES){sizeof access->attributes, &access->descriptor, FALSE};
    return &access->attributes;
}
