/* Names the files and sockets that the program reads and writes. */
#include "core/base/arithmetic.h"
#include "runtime/platform/text.h"
#include "runtime/platform/windows/system.h"

enum { FAMILY_IPV4 = 2, FAMILY_IPV6 = 23, PATH_UNITS = 1024 };

/* A program that has a socket has loaded the library, which the runtime does not need itself. */
static bool put_peer(struct buffer *out, uint64_t socket)
{
    typedef int WINAPI get_name(uint64_t socket, uint8_t * address, int *bytes);
    HMODULE library = GetModuleHandleW(L"ws2_32.dll");
    get_name *get_peer =
        library ? (get_name *)(void (*)(void))GetProcAddress(library, "getpeername") : NULL;
    uint8_t address[128];
    if (!get_peer || get_peer(socket, address, &(int){sizeof address}))
        return false;
    size_t port = (size_t)address[2] << 8 | address[3];
    for (size_t i = 0; address[0] == FAMILY_IPV4 && i < 4; i++)
        text_append(out, "%s%zu", i ? "." : "", (size_t)address[4 + i]);
    for (size_t i = 0; address[0] == FAMILY_IPV6 && i < 16; i += 2)
        text_append(out, "%s%zx%s", i ? ":" : "[", (size_t)address[8 + i] << 8 | address[9 + i],
                    i == 14 ? "]" : "");
    if (out->bytes)
        text_append(out, ":%zu", port);
    return out->bytes;
}

/* Asking for the name of a pipe may block, so only a file on a disk is asked. */
static void put_name(struct buffer *out, HANDLE file)
{
    WCHAR path[PATH_UNITS];
    DWORD type = GetFileType(file);
    DWORD units = type == FILE_TYPE_DISK ? GetFinalPathNameByHandleW(file, path, PATH_UNITS, 0) : 0;
    char *text = units > 4 && units < PATH_UNITS ? buffer_reserve(out, 3 * (size_t)units) : NULL;
    if (text)
        out->bytes = (size_t)WideCharToMultiByte(CP_UTF8, 0, path + 4, (int)units - 4, text,
                                                 3 * (int)units, NULL, NULL);
    else if (type == FILE_TYPE_CHAR)
        text_append(out, "console");
    else if (!put_peer(out, (uintptr_t)file))
        text_append(out, "%s 0x%zx", type == FILE_TYPE_PIPE ? "pipe" : "handle", (size_t)file);
}

struct span os_name_open_file(uint64_t file, char *room, size_t room_bytes)
{
    DWORD error = GetLastError();
    uint64_t was_inside = os_block_signals();
    struct buffer name = {0};
    put_name(&name, (HANDLE)file);
    size_t skipped = less(name.bytes, room_bytes), bytes = name.bytes - skipped;
    for (size_t i = 0; i < bytes; i++)
        room[i] = (char)(name.data[skipped + i] == '\\' ? '/' : name.data[skipped + i]);
    buffer_deinit(&name);
    os_restore_signals(was_inside);
    SetLastError(error);
    return (struct span){room, bytes};
}
