// The id of a thread that was killed inside a call goes to no other thread, which the writer would
// take for it. Threads that end by themselves give theirs back.
#include "../program.h"

#include <trace/trace.h>
#include <windows.h>

enum { MOST_THREADS = 20000 };

static HANDLE is_inside;

static DWORD WINAPI doomed(void *unused)
{
    SetEvent(is_inside);
    Sleep(INFINITE);
    return unused != NULL;
}

static DWORD WINAPI brief(void *unused)
{
    return unused != NULL;
}

PLAIN static void join(HANDLE thread)
{
    CHECK(thread && WaitForSingleObject(thread, INFINITE) == WAIT_OBJECT_0);
    CloseHandle(thread);
}

int main(void)
{
    DWORD doomed_id, ids[MOST_THREADS];
    is_inside = CreateEventW(NULL, FALSE, FALSE, NULL);
    HANDLE thread = CreateThread(NULL, 0, doomed, NULL, 0, &doomed_id);
    WaitForSingleObject(is_inside, INFINITE);
    CHECK(TerminateThread(thread, 0));
    join(thread);
    // Wine gives ids out again in the order in which they became free.
    for (int i = 0, repeats = 0; !repeats; i++) {
        CHECK(i < MOST_THREADS);
        join(CreateThread(NULL, 0, brief, NULL, 0, &ids[i]));
        CHECK(ids[i] != doomed_id);
        if (i % 16 == 0)
            trace_start(); // makes the writer free the records
        for (int earlier = 0; earlier < i; earlier++)
            repeats += ids[earlier] == ids[i];
    }
    return 0;
}
