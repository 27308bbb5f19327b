#include "tools/ctl/sampling/windows/regions.h"

#include <stdlib.h>

struct query {
    HANDLE process, done;
    uint64_t address;
    MEMORY_BASIC_INFORMATION region;
    bool is_answered;
};

static DWORD WINAPI ask(void *context)
{
    struct query *query = context;
    query->is_answered = VirtualQueryEx(query->process, (void *)query->address, &query->region,
                                        sizeof query->region);
    return SetEvent(query->done) != 0;
}

/* Wine has a thread of the process answer, and waits for ever if that thread is ended first. So a
 * thread of the pool asks, and is left with its query if the process ends. */
bool region_query(const struct process_code *code, uint64_t address,
                  MEMORY_BASIC_INFORMATION *region)
{
    bool is_wine = !code->samples->tells_kernel_time;
    if (!is_wine)
        return VirtualQueryEx(code->process, (void *)address, region, sizeof *region);
    struct query *query = malloc(sizeof *query);
    if (!query)
        return false;
    *query =
        (struct query){code->process, CreateEventW(NULL, false, false, NULL), .address = address};
    if (query->done && QueueUserWorkItem(ask, query, WT_EXECUTELONGFUNCTION) &&
        WaitForMultipleObjects(2, (HANDLE[]){query->done, code->process}, false, INFINITE) !=
            WAIT_OBJECT_0)
        return false;
    bool is_answered = query->is_answered;
    *region = query->region;
    CloseHandle(query->done);
    free(query);
    return is_answered;
}

bool is_readable_region(const MEMORY_BASIC_INFORMATION *region)
{
    return region->State == MEM_COMMIT && !(region->Protect & (PAGE_GUARD | PAGE_NOACCESS));
}
