/* os_name_open_file. It asks the kernel each time, since a program has many ways to close a
 * descriptor unseen. */
#include <netinet/in.h>
#include <string.h>
#include <sys/un.h>

#include "core/base/cursor.h"
#include "runtime/platform/linux/syscall.h"
#include "runtime/platform/os.h"

enum { LINK_BYTES = 512, CURRENT_FOLDER = -100 };

struct name {
    size_t bytes;
    char text[LINK_BYTES];
};

static void put(struct name *name, struct span text)
{
    memcpy(name->text + name->bytes, text.data, text.bytes);
    name->bytes += text.bytes;
}

static void put_number(struct name *name, const char *before, uint32_t number, uint32_t base)
{
    put(name, span_of_text(before));
    if (number >= base)
        put_number(name, "", number / base, base);
    name->text[name->bytes++] = "0123456789abcdef"[number % base];
}

/* `call` is getsockname or getpeername. */
static void put_address(struct name *name, const char *before, long call, int descriptor)
{
    union {
        struct sockaddr_in four;
        struct sockaddr_in6 six;
        struct sockaddr_un local;
    } address = {.local = {0}};
    if (SYSCALL(call, descriptor, &address, &(socklen_t){sizeof address}) < 0)
        return;
    const uint8_t *four = (const uint8_t *)&address.four.sin_addr,
                  *six = address.six.sin6_addr.s6_addr;
    struct span path =
        span_text_at((struct span){address.local.sun_path, sizeof address.local.sun_path}, 0);
    sa_family_t family = address.local.sun_family;
    if (family == AF_INET || family == AF_INET6 || (family == AF_UNIX && path.bytes))
        put(name, span_of_text(before));
    for (size_t i = 0; family == AF_INET && i < 4; i++)
        put_number(name, i ? "." : "", four[i], 10);
    for (size_t i = 0; family == AF_INET6 && i < 16; i += 2)
        put_number(name, i ? ":" : "[", (uint32_t)six[i] << 8 | six[i + 1], 16);
    if (family == AF_INET || family == AF_INET6)
        put_number(name, family == AF_INET ? ":" : "]:", __builtin_bswap16(address.four.sin_port),
                   10);
    else if (family == AF_UNIX)
        put(name, path);
}

struct span os_name_open_file(uint64_t file, char *room, size_t room_bytes)
{
    int descriptor = (int)file;
    struct name name;
    name.bytes = 0;
    put_number(&name, "/proc/thread-self/fd/", (uint32_t)descriptor, 10);
    name.text[name.bytes] = '\0';
    long bytes = SYSCALL(SYS_readlinkat, CURRENT_FOLDER, name.text, name.text, sizeof name.text);
    name.bytes = bytes > 0 ? (size_t)bytes : 0;
    if (span_starts_with((struct span){name.text, name.bytes}, "socket:")) {
        size_t numbered_bytes = name.bytes;
        name.bytes = strlen("socket");
        put_address(&name, " ", SYS_getsockname, descriptor);
        put_address(&name, " to ", SYS_getpeername, descriptor);
        name.bytes = name.bytes == strlen("socket") ? numbered_bytes : name.bytes;
    }
    if (!name.bytes)
        put_number(&name, "descriptor ", (uint32_t)descriptor, 10);
    size_t kept = name.bytes < room_bytes ? name.bytes : room_bytes;
    memcpy(room, name.text + name.bytes - kept, kept);
    if (kept < name.bytes)
        memset(room, '.', 3);
    return (struct span){room, kept};
}
