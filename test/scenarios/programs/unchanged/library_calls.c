// Calls into the C library: plain ones, IFUNCs, an old version, callbacks, tail jumps, and
// functions that return twice or never.
//: flags -fno-builtin
//: path main 1
//: path main;measure 1
//: path main;measure;strlen 300
//: path main;copy 1
//: path main;copy;memcpy 1
//: path main;copy;memmove 1
//: path main;qsort 1
//: path main;jump_back 1
//: path main;jump_back;_setjmp 1
//: path main;jump_back;longjmp 3
//: path main;start_child 1
//: path main;start_child;vfork 1
//: path main;start_child;waitpid 1
//: path main;nap 1
//: path main;nap;usleep 1
//: path rest 1
//: path rest;usleep 1
//: path main;exit 1
//: path main;exit;at_end 1
#include "../program.h"

#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// The functions are not static, so that the compiler makes no clones of them.
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

__asm__(".symver memcpy, memcpy@GLIBC_2.2.5");

enum { NAP_US = 30000 };

static int comparisons;

NOINLINE size_t measure(const char *const *words, size_t count)
{
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += strlen(words[i % 3]);
    return bytes;
}

NOINLINE void copy(char *text)
{
    memcpy(text, "abc", 4);
    memmove(text + 1, text, 4);
}

NOINLINE int compare(const void *left, const void *right)
{
    comparisons++;
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

NOINLINE void jump_back(void)
{
    static jmp_buf place;
    static volatile int rounds;
    (void)setjmp(place);
    if (rounds++ < 3)
        longjmp(place, 1);
}

NOINLINE void start_child(void)
{
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork): it is the subject
    if (child == 0)
        _exit(0);
    CHECK(waitpid(child, NULL, 0) == child);
}

NOINLINE int nap(void)
{
    return usleep(NAP_US);
}

// No hook sees the return of its last call, if that is a jump.
NOINLINE int rest(void)
{
    return usleep(NAP_US);
}

NOINLINE void at_end(void)
{
    WORK();
}

int main(void)
{
    const char *words[] = {"pear", "fig", "apple"};
    static volatile size_t count = 300;
    char text[8];
    CHECK(measure(words, count) == 1200);
    copy(text);
    qsort(words, 3, sizeof *words, compare);
    jump_back();
    start_child();
    CHECK((void *)strlen == dlsym(RTLD_DEFAULT, "strlen"));

    long long start_ns = now_ns();
    CHECK(nap() == 0);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, (void *(*)(void *))(void *)rest, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    EXPECT("range usleep inclusive_ns %d %lld", NAP_US * 1980, now_ns() - start_ns + MS);
    EXPECT("range usleep waiting_ns %d %lld", NAP_US * 1000, now_ns() - start_ns + MS);
    EXPECT("path main;qsort;compare %d", comparisons);
    EXPECT("path main;qsort;compare;strcmp %d", comparisons);
    printf("%s %s\n", text, words[0]);
    CHECK(atexit(at_end) == 0);
    exit(0);
}
