// Allocates known amounts in every way. With an argument, it waits for a line before and after.
#include "../program.h"

#include <cstdint>
#include <cstring>
#include <new>
#include <pthread.h>
#include <vector>
#ifndef _WIN32
#include <fcntl.h>
#include <sys/mman.h>
#endif

static void *handed[1000];

extern "C" {
NOINLINE void churn(void)
{
    for (int i = 0; i < 1000; i++) {
        void *block = malloc(100);
        KEEP(block);
        free(block);
    }
}

NOINLINE void leak(size_t bytes)
{
    KEEP(calloc(bytes, 2));
}

NOINLINE void grow(void)
{
    void *block = malloc(10);
    KEEP(block);
    block = realloc(block, 100000);
    KEEP(block);
    free(block);
}

NOINLINE void in_library(void)
{
    char *volatile original = (char *)"1234567";
    char *copy = strdup(original);
    KEEP(copy);
    free(copy);
}

NOINLINE void with_new(void)
{
    int *one = new int, *many = new int[10];
    KEEP(one);
    KEEP(many);
    delete one;
    delete[] many;
}

NOINLINE void too_much(void)
{
    volatile size_t bytes = SIZE_MAX / 4;
    try {
        void *block = operator new(bytes);
        KEEP(block);
        operator delete(block);
    } catch (const std::bad_alloc &) {
    }
}

NOINLINE void produce(void)
{
    for (void *&block : handed)
        block = malloc(64);
}

NOINLINE void *consume(void *)
{
    for (void *block : handed)
        free(block);
    return nullptr;
}

#ifndef _WIN32
NOINLINE void map(void)
{
    void *aligned;
    CHECK(!posix_memalign(&aligned, 256, 512));
    munmap(mmap(nullptr, 8192, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 8192);
    free(aligned);
}

// Keeps two pieces of a mapping, and moves one. A file's mapping is no allocation.
NOINLINE void trim(void)
{
    const size_t page = 4096;
    char *start = (char *)mmap(nullptr, 8 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(!munmap(start, page) && !munmap(start + 6 * page, 2 * page - 1) &&
          !munmap(start + 3 * page, page));
    KEEP(mremap(start + page, 2 * page, 3 * page, MREMAP_MAYMOVE));
    void *file = mmap(nullptr, page, PROT_READ, MAP_PRIVATE, open("/proc/self/exe", O_RDONLY), 0);
    CHECK(mremap(file, page, 2 * page, MREMAP_MAYMOVE) != MAP_FAILED);
}
#endif

NOINLINE void leak_through(size_t bytes)
{
    leak(bytes);
    WORK();
}
}

static void pause_if(bool is_asked)
{
    if (is_asked) {
        puts("waiting");
        fflush(stdout);
        getchar();
    }
}

int main(int count, char **)
{
    pause_if(count > 1);
    too_much();
    churn();
    leak(500);
    leak_through(20 + (getenv("MORE") != nullptr));
    grow();
    in_library();
    with_new();
#ifndef _WIN32
    map();
    trim();
#endif
    for (int round = 0; round < 2; round++) {
        pthread_t thread;
        produce();
        CHECK(!pthread_create(&thread, nullptr, consume, nullptr) &&
              !pthread_join(thread, nullptr));
    }
    pause_if(count > 1);
}
