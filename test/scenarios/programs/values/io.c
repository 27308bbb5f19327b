// Moves known numbers of bytes through a file, a pipe and a socket on the loopback interface.
#include "../program.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#ifndef _WIN32
#include <arpa/inet.h>
#endif

static char data[4096];

NOINLINE static void save(const char *name)
{
    int file = open(name, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    for (int i = 0; i < 10; i++)
        CHECK(write(file, data, 100) == 100);
    close(file);
}

NOINLINE static void load(void)
{
    FILE *file = fopen("first.dat", "rb");
    CHECK(fread(data, 1, 2000, file) == 1000);
    fclose(file);
}

#ifndef _WIN32
NOINLINE static void fail(void)
{
    CHECK(read(999, data, 1) == -1 && errno == EBADF);
}

NOINLINE static void talk(void)
{
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
    socklen_t bytes = sizeof address;
    int server = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(!bind(server, (struct sockaddr *)&address, bytes) && !listen(server, 1) &&
          !getsockname(server, (struct sockaddr *)&address, &bytes) &&
          !connect(client, (struct sockaddr *)&address, bytes));
    CHECK(send(client, data, 300, 0) == 300);
    printf("127.0.0.1:%d", ntohs(address.sin_port));
}
#endif

int main(void)
{
    save("first.dat");
    save("second.dat");
    load();
#ifndef _WIN32
    fail();
    talk();
#endif
}
