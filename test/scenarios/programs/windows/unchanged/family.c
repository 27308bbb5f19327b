// Starts itself in three ways, and ends with the status 7. Each process prints its arguments.
//: calls in_parent 1
//: calls in_child 3
#include "../../program.h"

#include <string.h>
#include <windows.h>

static volatile int calls[2];

NOINLINE static void in_parent(void)
{
    calls[0]++;
}

NOINLINE static void in_child(void)
{
    calls[1]++;
}

static void start(__typeof__(CreateProcessA) *create, void *environment, DWORD flags)
{
    char line[] = "program.exe child";
    STARTUPINFOA startup = {.cb = sizeof startup};
    PROCESS_INFORMATION child;
    CHECK(create(NULL, line, NULL, NULL, TRUE, flags, environment, NULL, &startup, &child));
    CHECK(ResumeThread(child.hThread) == (flags == CREATE_SUSPENDED));
    WaitForSingleObject(child.hProcess, INFINITE);
}

int main(int argc, char **argv)
{
    const char *base = (const char *)GetModuleHandleA(NULL);
    const IMAGE_OPTIONAL_HEADER *header =
        &((const IMAGE_NT_HEADERS *)(base + ((const IMAGE_DOS_HEADER *)base)->e_lfanew))
             ->OptionalHeader;
    CHECK(header->DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress < header->SizeOfImage);
    for (int i = 1; i < argc; i++)
        printf("[%s]", argv[i]);
    fflush(stdout);
    if (argc > 1 && strcmp(argv[1], "child") == 0) {
        in_child();
        return 0;
    }
    in_parent();
    CHECK(system("program.exe child") == 0); // NOLINT(cert-env33-c): a shell is what is tested
    start(CreateProcessA, "\0", CREATE_SUSPENDED);
    start((__typeof__(CreateProcessA) *)(void (*)(void))GetProcAddress(GetModuleHandleA("kernel32"),
                                                                       "CreateProcessA"),
          NULL, 0);
    return 7;
}
