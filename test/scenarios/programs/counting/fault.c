// A fault inside a fused function finds the stack and the counts as timing would have left them.
// The first is handled, and the second ends the program.
//: environment TRACE_TINY_TIME=1ms
//: status -11
//: path main 1
//: path main;read_one;load;on_fault 1
#include "tiny.h"

#include <signal.h>
#include <sys/mman.h>

enum { PAGE_BYTES = 4096, READS = 4 * WARMING_ROUNDS };

static long *page;

static void on_fault(int number)
{
    mprotect(page, PAGE_BYTES, PROT_READ);
    signal(number, SIG_DFL);
}

NOINLINE static long read_one(void)
{
    return load(page);
}

int main(void)
{
    page = mmap(NULL, PAGE_BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    signal(SIGSEGV, on_fault);
    EXPECT("path main;read_one %d", READS + 2);
    EXPECT("path main;read_one;load %d", READS + 2);
    EXPECT("path main;read_one;load;twice %d", READS + 1);
    for (int i = 0; i < READS + 2; i++) {
        if (i >= READS)
            mprotect(page, PAGE_BYTES, PROT_NONE);
        read_one();
    }
    return 0;
}
