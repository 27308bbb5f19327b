// Stands where a call of dlopen would deadlock. The first thread is nearly always inside the
// program's own allocator, with its lock held. With an argument, a second thread also has the
// loader's lock, until a line comes on the input.
#include <link.h>
#include <poll.h>
#include <semaphore.h>

#include "serving.h"

void *library_malloc(size_t bytes) __asm__("__libc_malloc");
void *library_calloc(size_t count, size_t bytes) __asm__("__libc_calloc");

static pthread_mutex_t heap_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t has_loader;

WHOLE void *allocate(size_t bytes, int is_zeroed)
{
    pthread_mutex_lock(&heap_lock);
    void *block = is_zeroed ? library_calloc(1, bytes) : library_malloc(bytes);
    if (bytes == 1234)
        usleep(300);
    pthread_mutex_unlock(&heap_lock);
    return block;
}

void *malloc(size_t bytes)
{
    return allocate(bytes, 0);
}

void *calloc(size_t count, size_t bytes)
{
    return allocate(count * bytes, 1);
}

static int await_line(struct dl_phdr_info *info, size_t bytes, void *unused)
{
    (void)info, (void)bytes, (void)unused;
    sem_post(&has_loader);
    CHECK(read(0, (char[32]){0}, 32) > 0);
    return 1;
}

static void *hold_loader(void *unused)
{
    dl_iterate_phdr(await_line, NULL);
    return unused;
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1) {
        start_thread(hold_loader, NULL);
        sem_wait(&has_loader);
    }
    CHECK(write(1, "ready\n", 6) == 6);
    for (struct pollfd input = {0, 0, 0}; !(input.revents & POLLHUP);) {
        void *block = malloc(1234);
        KEEP(block);
        free(block);
        step();
        CHECK(poll(&input, 1, 0) >= 0);
        CHECK(usleep(10) == 0);
    }
    return 0;
}
