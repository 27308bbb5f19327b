// Calls into DLLs in each way that compilers have: through a slot, a stub or a register, by
// ordinal, after a delay, and by a tail jump.
//: path main 1
//: path main;through_slot 1
//: path main;through_slot;Sleep 1
//: path main;through_stub 1
//: path main;through_stub;qsort 1
//: path main;through_stub;qsort;compare 1
//: path main;through_register 1
//: path main;through_register;GetCurrentProcessId 1000
//: path main;by_tail_jump 1
//: path main;by_tail_jump;lstrlenA 1
//: path main;passed_on 1
//: path main;passed_on;HeapSize 1
//: path main;htons 1
//: path main;delayed 2
//: path main;delayed;StrToIntA 2
//: range Sleep inclusive_ns 40000000 60000000000
#include "../../program.h"

#include <shlwapi.h>
#include <windows.h>
#include <winsock.h>

static volatile DWORD sum;
static volatile int rounds = 1000;

NOINLINE static void through_slot(void)
{
    Sleep(60);
    sum++;
}

NOINLINE static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

NOINLINE static void through_stub(void)
{
    int numbers[] = {1, 2};
    qsort(numbers, 2, sizeof *numbers, compare);
    CHECK(numbers[0] == 1);
}

NOINLINE static void through_register(void)
{
    for (int left = rounds; left; left--)
        sum += GetCurrentProcessId();
}

NOINLINE static int by_tail_jump(const char *text)
{
    return lstrlenA(text);
}

// kernel32 only passes this function on to ntdll.
NOINLINE static void passed_on(void)
{
    CHECK(HeapSize(GetProcessHeap(), 0, HeapAlloc(GetProcessHeap(), 0, 24)) == 24);
}

NOINLINE static int delayed(const char *text)
{
    return StrToIntA(text) + 1;
}

int main(int argc, char **argv)
{
    through_slot();
    through_stub();
    through_register();
    CHECK(by_tail_jump(argv[argc - 1]) > 0);
    passed_on();
    CHECK(htons((u_short)argc) == 0x100);
    CHECK(delayed("7") + delayed("8") == 17);
    CHECK((FARPROC)(void (*)(void))Sleep == GetProcAddress(GetModuleHandleA("kernel32"), "Sleep"));
    return 0;
}
