// Starts threads that have names, and waits until each is where the test expects it.
#ifndef SCENARIOS_NAMED_THREADS_H
#define SCENARIOS_NAMED_THREADS_H

#include <stdlib.h>
#include <windows.h>

// A semaphore that the program creates, and that each new thread releases once.
static HANDLE in_place;

__attribute__((no_instrument_function)) static void start(LPTHREAD_START_ROUTINE routine,
                                                          const wchar_t *name)
{
    typedef HRESULT WINAPI describer(HANDLE, const wchar_t *);
    describer *describe = (describer *)(void (*)(void))GetProcAddress(
        GetModuleHandleA("kernelbase.dll"), "SetThreadDescription");
    HANDLE thread =
        CreateThread(NULL, 64 << 10, routine, NULL, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (!thread || FAILED(describe(thread, name)))
        abort();
    WaitForSingleObject(in_place, INFINITE);
}

#endif
