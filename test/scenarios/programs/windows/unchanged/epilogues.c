// Windows unwinds a frame as an epilogue if the code at its address looks like one, and takes any
// jump out of the function for its end. Wine does not, so this applies Windows' rule to each return
// address of the DLLs that it is given. It prints how many of them have changed code.
#include "../../program.h"

#include <windows.h>

#include "core/code/x86_instruction.h"

enum { NO_EPILOGUE = -1 };

// Returns a number that stands for what the epilogue does to the stack.
static long long epilogue_at(const BYTE *base, DWORD offset, const RUNTIME_FUNCTION *function)
{
    const BYTE *at = base + offset;
    long long effect = 0;
    int is_add = at[0] == 0x48 && (at[1] == 0x83 || at[1] == 0x81) && at[2] == 0xc4;
    int is_lea = (at[0] & 0xfe) == 0x48 && at[1] == 0x8d && (at[2] & 0x38) == 0x20;
    struct x86_instruction first;
    if ((is_add || is_lea) && x86_decode((struct span){at, 15}, &first)) {
        effect = first.immediate + first.displacement;
        at += first.bytes;
    }
    for (; (at[(*at & 0xf0) == 0x40] & 0xf8) == 0x58; effect += 8)
        at += 1 + ((*at & 0xf0) == 0x40);
    at += *at == 0xf2;
    if (*at == 0xe9 || *at == 0xeb) {
        const BYTE *target = *at == 0xe9 ? at + 5 + *(const int *)(at + 1) : at + 2 + (char)at[1];
        int stays = target > base + function->BeginAddress && target < base + function->EndAddress;
        return stays ? NO_EPILOGUE : effect;
    }
    int leaves = *at == 0xc3 || *at == 0xc2 || (at[0] == 0xf3 && at[1] == 0xc3) ||
                 (at[0] == 0xff && at[1] == 0x25) ||
                 ((at[0] & 0xf8) == 0x48 && at[1] == 0xff && (at[2] & 0x38) == 0x20);
    return leaves ? effect : NO_EPILOGUE;
}

static const BYTE *map_unchanged(HMODULE module)
{
    char path[MAX_PATH];
    CHECK(GetModuleFileNameA(module, path, sizeof path));
    HANDLE file = CreateFileA(path, GENERIC_READ, FILE_SHARE_READ, NULL, OPEN_EXISTING, 0, NULL);
    HANDLE section = CreateFileMappingA(file, NULL, PAGE_READONLY | SEC_IMAGE, 0, 0, NULL);
    return MapViewOfFile(section, FILE_MAP_READ, 0, 0, 0);
}

static long check(const char *name)
{
    const BYTE *hooked = (const BYTE *)LoadLibraryA(name);
    const BYTE *plain = map_unchanged((HMODULE)hooked);
    CHECK(hooked && plain);
    const IMAGE_NT_HEADERS *headers =
        (const void *)(plain + ((const IMAGE_DOS_HEADER *)plain)->e_lfanew);
    IMAGE_DATA_DIRECTORY table =
        headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_EXCEPTION];
    const RUNTIME_FUNCTION *function = (const void *)(plain + table.VirtualAddress);
    long changed = 0;
    for (size_t left = table.Size / sizeof *function; left; left--, function++) {
        struct x86_instruction next;
        for (DWORD at = function->BeginAddress;
             x86_decode((struct span){plain + at, function->EndAddress - at}, &next);) {
            at += next.bytes;
            if (x86_flow_of(&next) != X86_CALL || at == function->EndAddress)
                continue;
            long long effect = epilogue_at(hooked, at, function);
            if (effect != NO_EPILOGUE && effect != epilogue_at(plain, at, function))
                fprintf(stderr, "%s+0x%lx has come to look like an epilogue\n", name, at);
            changed += hooked[at] != plain[at];
        }
    }
    return changed;
}

int main(int argc, char **argv)
{
    long changed = 0;
    for (int i = 1; i < argc; i++)
        changed += check(argv[i]);
    printf("%ld\n", changed);
    return 0;
}
