// Keeps the processor busy until it gets a line, and then loads a large library.
#include <dlfcn.h>
#include <poll.h>

#include "serving.h"

int main(void)
{
    CHECK(write(1, "ready\n", 6) == 6);
    while (!poll(&(struct pollfd){.events = POLLIN}, 1, 0))
        step();
    CHECK(dlopen("libstdc++.so.6", RTLD_NOW));
    return 0;
}
