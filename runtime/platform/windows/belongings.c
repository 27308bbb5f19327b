/* The list of the memory and the handles that the runtime has to give back after a detach. It takes
 * no lock, because memory is also mapped while other threads are suspended. */
#include "runtime/platform/lasting.h"
#include "runtime/platform/windows/system.h"

enum { MOST_BELONGINGS = 1 << 17, KIND_MASK = 3 };

/* Addresses and handles are multiples of 4, so the kind fits below. A free entry is 0. */
static LASTING _Atomic uintptr_t *entries;
static _Atomic size_t used;

bool system_list_belongings(void)
{
    if (!entries)
        entries = VirtualAlloc(NULL, MOST_BELONGINGS * sizeof *entries, MEM_RESERVE | MEM_COMMIT,
                               PAGE_READWRITE);
    return entries != NULL;
}

void system_take(enum belonging kind, const void *value)
{
    for (size_t i = 0; entries && value && i < MOST_BELONGINGS; i++) {
        uintptr_t none = 0;
        if (entries[i] ||
            !atomic_compare_exchange_strong(&entries[i], &none, (uintptr_t)value | kind))
            continue;
        for (size_t seen = used; seen <= i && !atomic_compare_exchange_weak(&used, &seen, i + 1);)
            continue;
        return;
    }
}

static void release(enum belonging kind, void *value)
{
    if (kind == BELONGING_MEMORY)
        VirtualFree(value, 0, MEM_RELEASE);
    else if (kind == BELONGING_VIEW)
        UnmapViewOfFile(value);
    else if (kind == BELONGING_HANDLE)
        CloseHandle(value);
    else
        RtlDeleteFunctionTable(value);
}

void system_give_back(enum belonging kind, const void *value)
{
    for (size_t i = used; i--;) {
        if (entries[i] == ((uintptr_t)value | kind)) {
            entries[i] = 0;
            break;
        }
    }
    release(kind, (void *)value);
}

void system_give_back_all(void)
{
    for (uintptr_t kind = 0; kind <= KIND_MASK; kind++)
        for (size_t i = 0; i < used; i++)
            if (entries[i] && (entries[i] & KIND_MASK) == kind)
                release((enum belonging)kind, (void *)(atomic_exchange(&entries[i], 0) - kind));
}
