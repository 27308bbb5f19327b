// Threads that never rest, for attaching and detaching. They call, jump, load a DLL and come
// and go. For each line of input it prints whether its code is as at the start, and how many MiB
// of memory it has. It writes its pid into the file `pid`.
#include "../../program.h"

#include <setjmp.h>
#include <string.h>
#include <windows.h>

static volatile LONG goes_on = 1;

NOINLINE static unsigned mix(unsigned value)
{
    return value % 2 ? 3 * value + 1 : value / 2;
}

NOINLINE static unsigned steps_from(unsigned value)
{
    return value == 1 ? 0 : 1 + steps_from(mix(value));
}

NOINLINE static void jump(jmp_buf *back)
{
    longjmp(*back, 1);
}

NOINLINE static void compute(void)
{
    static volatile unsigned start = 27;
    SetLastError(77);
    CHECK(steps_from(start) == 111 && GetLastError() == 77);
    jmp_buf back;
    if (!setjmp(back))
        jump(&back);
}

static DWORD WINAPI compute_once(void *unused)
{
    compute();
    return unused != NULL;
}

static DWORD WINAPI keep_computing(void *unused)
{
    while (goes_on)
        compute();
    return unused != NULL;
}

static DWORD WINAPI keep_changing(void *unused)
{
    while (goes_on) {
        for (int i = 0; i < 16; i++) {
            HANDLE thread = CreateThread(NULL, 0, compute_once, NULL, 0, NULL);
            CHECK(WaitForSingleObject(thread, INFINITE) == WAIT_OBJECT_0 && CloseHandle(thread));
        }
        CHECK(FreeLibrary(LoadLibraryA("version.dll")));
        Sleep(5);
    }
    return unused != NULL;
}

static size_t committed_bytes(void)
{
    size_t bytes = 0;
    MEMORY_BASIC_INFORMATION region;
    for (const char *at = NULL; VirtualQuery(at, &region, sizeof region); at += region.RegionSize)
        bytes += region.State == MEM_COMMIT ? region.RegionSize : 0;
    return bytes;
}

int main(void)
{
    const char *base = (const char *)GetModuleHandleA(NULL);
    const IMAGE_SECTION_HEADER *text = IMAGE_FIRST_SECTION(
        (const IMAGE_NT_HEADERS *)(base + ((const IMAGE_DOS_HEADER *)base)->e_lfanew));
    size_t bytes = text->Misc.VirtualSize;
    char *first = malloc(bytes), line[32];
    FILE *file = fopen("pid", "w");
    CHECK(first && file && fprintf(file, "%lu", GetCurrentProcessId()) > 0 && fclose(file) == 0);
    memcpy(first, base + text->VirtualAddress, bytes);
    HANDLE threads[] = {CreateThread(NULL, 0, keep_computing, NULL, 0, NULL),
                        CreateThread(NULL, 0, keep_changing, NULL, 0, NULL)};
    do {
        printf("%s %lu\n", memcmp(first, base + text->VirtualAddress, bytes) ? "changed" : "same",
               (unsigned long)(committed_bytes() >> 20));
        fflush(stdout);
    } while (fgets(line, sizeof line, stdin));
    goes_on = 0;
    free(first);
    return WaitForMultipleObjects(2, threads, TRUE, INFINITE) != WAIT_OBJECT_0;
}
