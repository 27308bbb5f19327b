/* Datagrams with descriptors, between threads and processes that have no folder in common. Results
 * are those of system calls. */
#ifndef RUNTIME_PLATFORM_LINUX_SOCKETS_H
#define RUNTIME_PLATFORM_LINUX_SOCKETS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "runtime/platform/linux/hidden_thread.h"

struct socket_address {
    struct sockaddr_un name;
    socklen_t bytes;
};

struct socket_message {
    void *data;
    size_t bytes;
    int files[HIDDEN_FILES_LIMIT];
    size_t file_count;
    struct socket_address peer; /* empty for the one that the socket is connected to */
    uint32_t pid, user;         /* of the sender, as the kernel vouches */
};

/* An abstract address, which is no file. */
struct socket_address socket_address_of(const char *name, uint64_t number);

/* The kernel picks the address for NULL. */
int socket_open(const struct socket_address *address);
int socket_connect(int socket, const struct socket_address *address);
int socket_send(int socket, const struct socket_message *message, bool may_wait);
/* Fails unless the datagram has just the message's size. */
int socket_receive(int socket, struct socket_message *message, int patience_ms);

#endif
