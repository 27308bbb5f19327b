/* A new process gets the runtime as the first entry of its program's import table. The loader then
 * starts it before any other DLL, as if the program had been linked with it. But a process dies if
 * an import fails to load. So wherever that could happen, its first thread gets a queued call of
 * LoadLibraryW instead, which runs after the other DLLs have started. */
#include "runtime/injection/windows/injection.h"

#include <string.h>
#include <winternl.h>

#define MARK "libtrace parcel " TRACE_VERSION

enum { GRANULE_BYTES = 64 << 10, REACH_BYTES = 1 << 30, MOST_IMPORTS = 1 << 16 };

/* MinGW's headers lack these declarations. */
NTSTATUS NTAPI NtQueueApcThread(HANDLE thread, void (*function)(void), void *first, void *second,
                                void *third);
NTSTATUS NTAPI NtOpenProcessToken(HANDLE process, ACCESS_MASK access, HANDLE *token);
NTSTATUS NTAPI NtQueryInformationToken(HANDLE token, TOKEN_INFORMATION_CLASS kind, void *out,
                                       ULONG bytes, ULONG *stored_bytes);

struct program {
    HANDLE process;
    uintptr_t base, headers_at;
    IMAGE_NT_HEADERS64 headers;
};

static bool get(HANDLE process, uintptr_t address, void *out, size_t bytes)
{
    return ReadProcessMemory(process, (const void *)address, out, bytes, NULL);
}

static bool put(HANDLE process, uintptr_t address, const void *data, size_t bytes)
{
    return !bytes || WriteProcessMemory(process, (void *)address, data, bytes, NULL);
}

static bool read_program(HANDLE process, struct program *program)
{
    PROCESS_BASIC_INFORMATION basics;
    IMAGE_DOS_HEADER start;
    program->process = process;
    if (NtQueryInformationProcess(process, ProcessBasicInformation, &basics, sizeof basics, NULL) <
            0 ||
        !get(process, (uintptr_t)&basics.PebBaseAddress->Reserved3[1], &program->base,
             sizeof program->base) ||
        !get(process, program->base, &start, sizeof start))
        return false;
    program->headers_at = program->base + (uintptr_t)start.e_lfanew;
    return get(process, program->headers_at, &program->headers, sizeof program->headers);
}

/* The headers of a .NET program for any processor are those of a 32-bit one. */
static bool is_native(const struct program *program)
{
    const IMAGE_OPTIONAL_HEADER64 *header = &program->headers.OptionalHeader;
    return header->Magic == IMAGE_NT_OPTIONAL_HDR64_MAGIC &&
           !header->DataDirectory[IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR].VirtualAddress;
}

const char *injection_obstacle(HANDLE process)
{
    BOOL is_32_bit = false;
    struct program program;
    PROCESS_MITIGATION_DYNAMIC_CODE_POLICY code = {0};
    PROCESS_MITIGATION_BINARY_SIGNATURE_POLICY signature = {0};
    IsWow64Process(process, &is_32_bit);
    GetProcessMitigationPolicy(process, ProcessDynamicCodePolicy, &code, sizeof code);
    GetProcessMitigationPolicy(process, ProcessSignaturePolicy, &signature, sizeof signature);
    if (is_32_bit)
        return "is a 32-bit program";
    if (!read_program(process, &program))
        return "does not let its memory be read";
    if (is_native(&program) && program.headers.FileHeader.Machine != IMAGE_FILE_MACHINE_AMD64)
        return "is for another processor";
    if (code.ProhibitDynamicCode)
        return "may not change its code (Arbitrary Code Guard)";
    if (signature.MicrosoftSignedOnly || signature.StoreSignedOnly)
        return "may load only signed DLLs (Code Integrity Guard)";
    return NULL;
}

void *injection_allocate(HANDLE process, uintptr_t low, uintptr_t high, size_t bytes)
{
    MEMORY_BASIC_INFORMATION region;
    for (uintptr_t at = low;; at += region.RegionSize) {
        at = (at + GRANULE_BYTES - 1) / GRANULE_BYTES * GRANULE_BYTES;
        if (at + bytes > high || !VirtualQueryEx(process, (void *)at, &region, sizeof region)) {
            SetLastError(ERROR_NOT_ENOUGH_MEMORY);
            return NULL;
        }
        void *pages = region.State == MEM_FREE && region.RegionSize >= bytes
                          ? VirtualAllocEx(process, (void *)at, bytes, MEM_RESERVE | MEM_COMMIT,
                                           PAGE_READWRITE)
                          : NULL;
        if (pages)
            return pages;
    }
}

static uintptr_t end_of(const struct program *program)
{
    return program->base + program->headers.OptionalHeader.SizeOfImage;
}

static void *allocate_above(const struct program *program, size_t bytes)
{
    return injection_allocate(program->process, end_of(program), end_of(program) + REACH_BYTES,
                              bytes);
}

static struct parcel *send_to(const struct program *program, struct parcel parcel)
{
    const wchar_t *runtime_path = parcel.runtime_path;
    struct span settings = parcel.settings;
    size_t path_bytes = ((size_t)lstrlenW(runtime_path) + 1) * sizeof *runtime_path;
    /* An empty setting ends the list. */
    struct parcel *sent = allocate_above(program, sizeof *sent + sizeof *parcel.answer +
                                                      path_bytes + settings.bytes + 1);
    if (!sent)
        return NULL;
    memcpy(parcel.mark, MARK, sizeof MARK);
    parcel.answer = injection_answer_in(sent);
    parcel.runtime_path = injection_path_in(sent);
    parcel.settings.data = (const char *)parcel.runtime_path + path_bytes;
    memcpy(parcel.directories, program->headers.OptionalHeader.DataDirectory,
           sizeof parcel.directories);
    return put(program->process, (uintptr_t)parcel.runtime_path, runtime_path, path_bytes) &&
                   put(program->process, (uintptr_t)parcel.settings.data, settings.data,
                       settings.bytes) &&
                   put(program->process, (uintptr_t)sent, &parcel, sizeof parcel)
               ? sent
               : NULL;
}

struct parcel *injection_send(HANDLE process, const struct parcel *parcel)
{
    struct program program;
    return read_program(process, &program) ? send_to(&program, *parcel) : NULL;
}

bool injection_is_ours(const struct parcel *parcel)
{
    return memcmp(parcel->mark, MARK, sizeof MARK) == 0;
}

static bool put_directories(const struct program *program, const IMAGE_DATA_DIRECTORY *directories)
{
    uintptr_t at = program->headers_at + offsetof(IMAGE_NT_HEADERS64, OptionalHeader.DataDirectory);
    size_t bytes = sizeof program->headers.OptionalHeader.DataDirectory;
    DWORD protection;
    if (!VirtualProtectEx(program->process, (void *)at, bytes, PAGE_READWRITE, &protection))
        return false;
    bool is_put = put(program->process, at, directories, bytes);
    VirtualProtectEx(program->process, (void *)at, bytes, protection, &protection);
    return is_put;
}

/* The new import table, which the program's own entries follow. */
struct first_import {
    uint64_t wanted[2], slots[2];
    char path[MAX_PATH];
    IMAGE_IMPORT_DESCRIPTOR entry;
};

/* An import's name is read in the system's code page, so only ASCII is certain to arrive. */
static bool spell_in_ascii(const wchar_t *path, char out[MAX_PATH])
{
    for (size_t i = 0; i < MAX_PATH && path[i] < 0x80; i++)
        if (!(out[i] = (char)path[i]))
            return true;
    return false;
}

/* Whether the process has our own rights, and so can read the runtime's file as we can. */
static bool has_our_token(HANDLE process)
{
    TOKEN_STATISTICS tokens[2];
    for (int i = 0; i < 2; i++) {
        HANDLE token;
        ULONG bytes;
        if (NtOpenProcessToken(i ? process : GetCurrentProcess(), TOKEN_QUERY, &token) < 0)
            return false;
        NTSTATUS status =
            NtQueryInformationToken(token, TokenStatistics, &tokens[i], sizeof *tokens, &bytes);
        CloseHandle(token);
        if (status < 0)
            return false;
    }
    return memcmp(&tokens[0].ModifiedId, &tokens[1].ModifiedId, sizeof(LUID)) == 0;
}

/* Without a directory of slots, the loader looks for them in the section of the import table. */
static bool can_add_import(const struct program *program)
{
    const IMAGE_OPTIONAL_HEADER64 *header = &program->headers.OptionalHeader;
    return is_native(program) && header->NumberOfRvaAndSizes == IMAGE_NUMBEROF_DIRECTORY_ENTRIES &&
           header->DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress &&
           header->DataDirectory[IMAGE_DIRECTORY_ENTRY_IAT].Size && has_our_token(program->process);
}

static bool add_import(struct program *program, struct first_import *first)
{
    IMAGE_DATA_DIRECTORY *directories = program->headers.OptionalHeader.DataDirectory;
    uintptr_t old = program->base + directories[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
    IMAGE_IMPORT_DESCRIPTOR entry = {.Name = 1};
    size_t bytes = 0;
    for (; entry.Name; bytes += sizeof entry)
        if (bytes / sizeof entry == MOST_IMPORTS ||
            !get(program->process, old + bytes, &entry, sizeof entry))
            return false;
    uintptr_t table = (uintptr_t)allocate_above(program, sizeof *first + bytes);
    DWORD offset = (DWORD)(table - program->base);
    first->wanted[0] = first->slots[0] = IMAGE_ORDINAL_FLAG64 | 1;
    first->entry.OriginalFirstThunk = offset + offsetof(struct first_import, wanted);
    first->entry.FirstThunk = offset + offsetof(struct first_import, slots);
    first->entry.Name = offset + offsetof(struct first_import, path);
    if (!table || !put(program->process, table, first, sizeof *first))
        return false;
    uintptr_t rest = table + offsetof(struct first_import, entry) + sizeof entry;
    for (size_t at = 0; at < bytes; at += sizeof entry)
        if (!get(program->process, old + at, &entry, sizeof entry) ||
            !put(program->process, rest + at, &entry, sizeof entry))
            return false;
    directories[IMAGE_DIRECTORY_ENTRY_IMPORT] = (IMAGE_DATA_DIRECTORY){
        offset + offsetof(struct first_import, entry), (DWORD)(sizeof entry + bytes)};
    /* The loader would go by the list of bound imports instead. */
    directories[IMAGE_DIRECTORY_ENTRY_BOUND_IMPORT] = (IMAGE_DATA_DIRECTORY){0};
    return put_directories(program, directories);
}

bool injection_start(HANDLE process, HANDLE thread, const wchar_t *runtime_path,
                     struct span settings)
{
    struct program program;
    struct first_import first = {0};
    if (!read_program(process, &program))
        return false;
    bool imports = spell_in_ascii(runtime_path, first.path) && can_add_import(&program);
    struct parcel *parcel = send_to(&program, (struct parcel){.runtime_path = runtime_path,
                                                              .settings = settings,
                                                              .is_for_start = true,
                                                              .has_changed_headers = imports});
    if (!parcel || imports)
        return parcel && add_import(&program, &first);
    /* kernel32 has the same address in all processes. QueueUserAPC would pass on a pointer to this
     * thread's activation context. */
    NTSTATUS status = NtQueueApcThread(thread, (void (*)(void))LoadLibraryW,
                                       injection_path_in(parcel), NULL, NULL);
    SetLastError(RtlNtStatusToDosError(status));
    return status >= 0;
}

const struct parcel *injection_receive(void)
{
    struct program program;
    MEMORY_BASIC_INFORMATION region;
    if (!read_program(GetCurrentProcess(), &program))
        return NULL;
    for (uintptr_t at = end_of(&program);
         at < end_of(&program) + REACH_BYTES && VirtualQuery((void *)at, &region, sizeof region);
         at = (uintptr_t)region.BaseAddress + region.RegionSize) {
        struct parcel *parcel = region.AllocationBase;
        char mark[sizeof MARK];
        /* Another thread may free the region at any moment, so it is not read directly. */
        if (parcel != region.BaseAddress || region.Type != MEM_PRIVATE ||
            region.Protect != PAGE_READWRITE ||
            !get(GetCurrentProcess(), (uintptr_t)parcel, mark, sizeof mark) ||
            memcmp(mark, MARK, sizeof mark) != 0)
            continue;
        if (parcel->has_changed_headers)
            put_directories(&program, parcel->directories);
        return parcel;
    }
    return NULL;
}
