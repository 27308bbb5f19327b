// Loads the runtime while each Sleep takes a tick of 16 ms, as it does on Windows and not under
// Wine. Prints how many there were.
#include "../program.h"

#include <string.h>
#include <windows.h>

enum { TICK_MS = 16 };

static volatile LONG sleeps;

static void WINAPI sleep_for_a_tick(DWORD ms)
{
    InterlockedIncrement(&sleeps);
    WaitForSingleObject(GetCurrentProcess(), ms > TICK_MS ? ms : TICK_MS);
}

int main(void)
{
    void *sleep = (void *)GetProcAddress(GetModuleHandleA("kernel32"), "Sleep");
    unsigned char jump[14] = {0xff, 0x25};
    memcpy(jump + 6, &(void *){(void *)sleep_for_a_tick}, sizeof(void *));
    CHECK(WriteProcessMemory(GetCurrentProcess(), sleep, jump, sizeof jump, NULL));
    CHECK(LoadLibraryA("trace.dll"));
    printf("%ld\n", sleeps);
    return 0;
}
