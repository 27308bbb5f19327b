#include "test/faults/fault.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

static struct {
    bool is_read, is_lasting;
    char kind;
    unsigned long first;
    atomic_ulong *count; /* shared with forked children */
} plan;

static void read_plan(void)
{
    char *text = getenv("FAULT");
    plan.is_read = true;
    if (!text || !*text)
        return;
    plan.count =
        mmap(NULL, sizeof *plan.count, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (plan.count == MAP_FAILED)
        abort();
    plan.kind = *text;
    plan.first = strtoul(text + 1, &text, 10);
    plan.is_lasting = *text == '+';
}

bool fault_strikes(enum fault_kind kind)
{
    if (!plan.is_read)
        read_plan();
    if (plan.kind != (char)kind)
        return false;
    unsigned long number = ++*plan.count;
    /* A failure would set errno, which the runtime's writer does not have. Hence only once. */
    if (number == plan.first)
        mkdir(FAULT_MARK, 0700);
    return number == plan.first || (number > plan.first && plan.is_lasting);
}
