/* Allocates known amounts, and makes one thread wait for a lock that another holds. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
static void *volatile kept;

static int reserve(size_t bytes)
{
    kept = malloc(bytes);
    return kept != NULL;
}

static void *post(void *unused)
{
    pthread_mutex_lock(&ledger);
    pthread_mutex_unlock(&ledger);
    return unused;
}

/* The C library's lock is 2 once another thread waits for it. */
static void audit(void)
{
    pthread_t poster;
    pthread_mutex_lock(&ledger);
    pthread_create(&poster, NULL, post, NULL);
    while (__atomic_load_n(&ledger.__data.__lock, __ATOMIC_RELAXED) != 2)
        usleep(1000);
    usleep(5000);
    pthread_mutex_unlock(&ledger);
    pthread_join(poster, NULL);
}

static void load(void)
{
    reserve(3 << 20);
}

int main(void)
{
    load();
    reserve(1 << 20);
    audit();
    return 0;
}
