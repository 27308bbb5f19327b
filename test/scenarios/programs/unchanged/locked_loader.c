// The process forks while another thread holds the loader's lock, which the child never gets back.
#include "../program.h"

#include <link.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_barrier_t barrier;

static int hold(struct dl_phdr_info *module, size_t bytes, void *unused)
{
    (void)module, (void)bytes, (void)unused;
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return 1;
}

static void *list_modules(void *unused)
{
    dl_iterate_phdr(hold, unused);
    return unused;
}

int main(void)
{
    pthread_t thread;
    int status = 1;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&thread, NULL, list_modules, NULL);
    pthread_barrier_wait(&barrier);
    if (fork() == 0)
        return 0;
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);
    wait(&status);
    return status;
}
