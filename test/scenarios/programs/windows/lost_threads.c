// ExitProcess is reached past the runtime, and ends threads that are busy inside it. Every public
// function must still return afterwards.
//: plugins 1
#include "../program.h"

#include <string.h>
#include <trace/trace.h>
#include <windows.h>

#ifdef PLUGIN
BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void *reserved)
{
    (void)self, (void)reserved;
    static trace_capture *capture;
    if (reason == DLL_PROCESS_ATTACH)
        capture = trace_capture_begin();
    if (reason != DLL_PROCESS_DETACH)
        return TRUE;
    char text[4096];
    trace_label("key", "value");
    trace_thread_name("last");
    trace_zone_begin("zone");
    trace_zone_end();
    trace_callers_begin((const char *[]){"caller"}, 1);
    trace_callers_end(1);
    trace_fiber_switch(NULL);
    trace_stop();
    trace_start();
    trace_snapshot("snapshot.trc");
    trace_move_output("moved.trc");
    trace_capture_destroy(trace_capture_begin());
    trace_capture_destroy(trace_capture_begin_all_threads());
    trace_capture_end(capture);
    trace_capture_calls(capture, "main");
    CHECK(trace_capture_format(capture, text, sizeof text) == strlen(text) && *text);
    trace_capture_destroy(capture);
    CHECK(trace_capture_format(NULL, text, 10) > 10 && strcmp(text, "(there is") == 0);
    return WriteFile(GetStdHandle(STD_OUTPUT_HANDLE), "returned", 8, &(DWORD){0}, NULL);
}
#else
#include "other_threads.h"

static volatile LONG rounds;

PLAIN static DWORD WINAPI busy(void *capture)
{
    for (char text[256]; trace_capture_format(capture, text, sizeof text);)
        InterlockedIncrement(&rounds);
    return 0;
}

int main(void)
{
    CHECK(LoadLibraryA("libplugin1.dll"));
    trace_capture *capture = trace_capture_begin();
    for (int i = 0; i < 4; i++)
        CHECK(CreateThread(NULL, 0, busy, i ? NULL : capture, 0, NULL));
    while (rounds < 100000)
        Sleep(1);
    FARPROC leave = GetProcAddress(GetModuleHandleW(L"kernel32"), "ExitProcess");
    suspend_other_threads();
    ((void(WINAPI *)(UINT))(void (*)(void))leave)(7);
    return 2;
}
#endif
