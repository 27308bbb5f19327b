#include "runtime/platform/linux/sockets.h"

#include <poll.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

#include "runtime/platform/linux/syscall.h"
#include "runtime/platform/text.h"

enum { SEND_PATIENCE_S = 5 };

union control {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(struct ucred)) + CMSG_SPACE(HIDDEN_FILES_LIMIT * sizeof(int))];
};

struct socket_address socket_address_of(const char *name, uint64_t number)
{
    struct socket_address address = {.name.sun_family = AF_UNIX};
    struct buffer text = {(uint8_t *)address.name.sun_path, 1,
                          .capacity = sizeof address.name.sun_path};
    text_append(&text, "%s-%zx", name, number);
    address.bytes = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + text.bytes);
    return address;
}

int socket_open(const struct socket_address *address)
{
    struct socket_address any = {{.sun_family = AF_UNIX}, sizeof any.name.sun_family};
    address = address ? address : &any;
    int socket = (int)SYSCALL(SYS_socket, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC);
    if (socket < 0)
        return socket;
    struct timeval patience = {.tv_sec = SEND_PATIENCE_S};
    SYSCALL(SYS_setsockopt, socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    SYSCALL(SYS_setsockopt, socket, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int));
    int error = (int)SYSCALL(SYS_bind, socket, &address->name, address->bytes);
    if (error)
        os_close(socket);
    return error ? error : socket;
}

int socket_connect(int socket, const struct socket_address *address)
{
    return (int)SYSCALL(SYS_connect, socket, &address->name, address->bytes);
}

int socket_send(int socket, const struct socket_message *message, bool may_wait)
{
    size_t file_bytes = message->file_count * sizeof(int);
    union control control = {.room = {0}};
    control.header.cmsg_len = (socklen_t)CMSG_LEN(file_bytes);
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&control.header), message->files, file_bytes);
    struct msghdr header = {.msg_name = message->peer.bytes ? (void *)&message->peer.name : NULL,
                            .msg_namelen = message->peer.bytes,
                            .msg_iov = &(struct iovec){message->data, message->bytes},
                            .msg_iovlen = 1,
                            .msg_control = &control,
                            .msg_controllen = file_bytes ? (socklen_t)CMSG_SPACE(file_bytes) : 0};
    long result =
        SYSCALL(SYS_sendmsg, socket, &header, MSG_NOSIGNAL | (may_wait ? 0 : MSG_DONTWAIT));
    return result < 0 ? (int)result : 0;
}

int socket_receive(int socket, struct socket_message *message, int patience_ms)
{
    struct timespec patience = {patience_ms / 1000, patience_ms % 1000 * (long)NS_PER_MS};
    while (SYSCALL(SYS_ppoll, &((struct pollfd){socket, POLLIN, 0}), 1, &patience) == -EINTR)
        continue;
    union control control = {.room = {0}};
    struct msghdr header = {.msg_name = &message->peer.name,
                            .msg_namelen = sizeof message->peer.name,
                            .msg_iov = &(struct iovec){message->data, message->bytes},
                            .msg_iovlen = 1,
                            .msg_control = &control,
                            .msg_controllen = sizeof control};
    long result =
        SYSCALL(SYS_recvmsg, socket, &header, MSG_DONTWAIT | MSG_TRUNC | MSG_CMSG_CLOEXEC);
    if (result < 0)
        return (int)result;
    message->peer.bytes = header.msg_namelen;
    message->user = UINT32_MAX;
    for (size_t at = 0; at + sizeof control.header <= header.msg_controllen;) {
        const struct cmsghdr *part = (const struct cmsghdr *)(control.room + at);
        const unsigned char *data = CMSG_DATA(part);
        at += CMSG_ALIGN(part->cmsg_len);
        if (part->cmsg_type == SCM_CREDENTIALS) {
            struct ucred sender;
            memcpy(&sender, data, sizeof sender);
            message->pid = (uint32_t)sender.pid;
            message->user = sender.uid;
        } else if (part->cmsg_type == SCM_RIGHTS) {
            size_t count = (part->cmsg_len - CMSG_LEN(0)) / sizeof(int);
            message->file_count = count < HIDDEN_FILES_LIMIT ? count : HIDDEN_FILES_LIMIT;
            memcpy(message->files, data, message->file_count * sizeof(int));
        }
    }
    return (size_t)result == message->bytes ? 0 : -EINVAL;
}
