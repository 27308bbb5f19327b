/* The list of modules is kept here, since to ask the loader would take its lock. */
#include "runtime/platform/windows/loader.h"

#include "core/base/array.h"
#include "core/base/cursor.h"
#include "core/base/path.h"
#include "core/objects/pe/pe.h"
#include "runtime/platform/host.h"
#include "runtime/platform/lasting.h"
#include "runtime/platform/text.h"
#include "runtime/platform/unwind.h"

enum { REASON_LOADED = 1, IMPORT_BYTES = 20 };

/* As documented for LdrRegisterDllNotification, which has no header and no import library. */
struct notification {
    ULONG flags;
    const UNICODE_STRING *path, *name;
    void *base;
    ULONG bytes;
};
typedef void CALLBACK notified(ULONG reason, const struct notification *module, void *context);
typedef NTSTATUS NTAPI registration(ULONG flags, notified *function, void *context, void **cookie);

/* The list outlasts a detach, and so cannot use the runtime's heap. */
struct listed {
    struct listed *next;
    struct pe pe;
    size_t path_units; /* 0 for the program */
    wchar_t path[];
};

static LASTING SRWLOCK lock = SRWLOCK_INIT;
static LASTING struct listed *first;
static LASTING const void *runtime;
static LASTING loader_listener *module_listener;
static LASTING void (*unwinding_listener)(void);
static void (*thread_exit_handler)(void);

static struct pe loaded_at(const void *base)
{
    size_t bytes = pe_of((struct span){base, OS_PAGE_BYTES}, true).loaded_bytes;
    return pe_of((struct span){base, bytes}, true);
}

static bool imports_runtime(const struct pe *pe)
{
    for (struct cursor imports = cursor_over(pe_directory(pe, PE_IMPORTS)); imports.left;) {
        struct span name = pe_bytes_at(pe, span_fixed(cursor_take(&imports, IMPORT_BYTES), 12, 4));
        if (span_equal_in_any_case(span_text_at(name, 0), span_of_text("trace.dll")))
            return true;
    }
    return false;
}

void (*loader_export(const wchar_t *module, const char *name))(void)
{
    return (void (*)(void))GetProcAddress(GetModuleHandleW(module), name);
}

static void NTAPI unwind_with_context(void *frame, void *target, EXCEPTION_RECORD *exception,
                                      void *value, CONTEXT *context, UNWIND_HISTORY_TABLE *history)
{
    unwinding_listener();
    RtlUnwindEx(frame, target, exception, value, context, history);
}

static void NTAPI unwind(void *frame, void *target, EXCEPTION_RECORD *exception, void *value)
{
    unwinding_listener();
    RtlUnwind(frame, target, exception, value);
}

enum { OWNERS = 3 };
static const wchar_t *const OWNER_NAMES[OWNERS] = {L"kernel32", L"kernelbase", L"ntdll"};

/* The system's functions whose calls come to the runtime first, with their name in each owner. */
static LASTING struct diversion {
    const char *names[OWNERS];
    void (*to)(void), (*from[OWNERS])(void);
} diversions[] = {
    {.names = {"ExitProcess", "ExitProcess", "RtlExitUserProcess"},
     .to = (void (*)(void))system_exit_process},
    {.names = {"RtlUnwindEx", "RtlUnwindEx", "RtlUnwindEx"},
     .to = (void (*)(void))unwind_with_context},
    {.names = {"RtlUnwind", "RtlUnwind", "RtlUnwind"}, .to = (void (*)(void))unwind},
};

/* Points a module's imports of one function at another. Returns false if it changed none. */
static bool divert(const struct pe *pe, void (*from)(void), void (*to)(void))
{
    bool is_done = false;
    for (struct cursor imports = cursor_over(pe_directory(pe, PE_IMPORTS)); imports.left;) {
        struct span slots = pe_bytes_at(pe, span_fixed(cursor_take(&imports, IMPORT_BYTES), 16, 4));
        void (**slot)(void) = (void (**)(void))slots.data;
        for (size_t left = slots.bytes / sizeof *slot; left && *slot; left--, slot++) {
            uint64_t offset = (uintptr_t)slot - (uintptr_t)pe->image.data;
            DWORD protection;
            if (*slot == from &&
                VirtualProtect((void *)slot, sizeof *slot,
                               pe_section_holding(pe, offset).is_code ? PAGE_EXECUTE_READWRITE
                                                                      : PAGE_READWRITE,
                               &protection)) {
                *slot = to;
                VirtualProtect((void *)slot, sizeof *slot, protection, &protection);
                is_done = true;
            }
        }
    }
    return is_done;
}

bool loader_divert(const wchar_t *module, void (*from)(void), void (*to)(void))
{
    struct pe pe = loaded_at(GetModuleHandleW(module));
    return divert(&pe, from, to);
}

/* The system's own DLLs are left alone, since they implement these functions. */
static void divert_imports(const struct pe *pe)
{
    static LASTING const void *owners[OWNERS];
    for (size_t owner = 0; owner < OWNERS && !owners[OWNERS - 1]; owner++) {
        for (size_t i = 0; i < COUNT_OF(diversions); i++)
            diversions[i].from[owner] =
                loader_export(OWNER_NAMES[owner], diversions[i].names[owner]);
        owners[owner] = GetModuleHandleW(OWNER_NAMES[owner]);
    }
    const void *base = pe->image.data;
    if (base == runtime || base == owners[0] || base == owners[1] || base == owners[2])
        return;
    for (size_t i = 0; i < COUNT_OF(diversions); i++)
        for (size_t owner = 0; owner < OWNERS; owner++)
            divert(pe, diversions[i].from[owner], diversions[i].to);
}

static struct listed **link_to(const void *base)
{
    struct listed **link = &first;
    while (*link && (*link)->pe.image.data != base)
        link = &(*link)->next;
    return link;
}

/* Without a path, the module is taken off the list. */
static void list(const void *base, const UNICODE_STRING *path)
{
    uint64_t signals = os_block_signals();
    AcquireSRWLockExclusive(&lock);
    struct listed **link = link_to(base), *module = *link;
    if (module && !path) {
        *link = module->next;
        VirtualFree(module, 0, MEM_RELEASE);
    } else if (!module && path &&
               (module = VirtualAlloc(NULL, sizeof *module + path->Length, MEM_RESERVE | MEM_COMMIT,
                                      PAGE_READWRITE))) {
        module->pe = loaded_at(base);
        module->path_units = base == GetModuleHandleW(NULL) ? 0 : path->Length / sizeof(wchar_t);
        memcpy(module->path, path->Buffer, path->Length);
        *link = module;
    }
    ReleaseSRWLockExclusive(&lock);
    os_restore_signals(signals);
}

static void CALLBACK on_notification(ULONG reason, const struct notification *module, void *context)
{
    KEEP_LAST_ERROR;
    (void)context;
    if (RtlDllShutdownInProgress())
        return;
    bool is_loaded = reason == REASON_LOADED;
    struct pe pe = loaded_at(module->base);
    list(module->base, is_loaded ? module->path : NULL);
    if (is_loaded)
        divert_imports(&pe);
    else
        unwind_forget();
    module_listener(module->base, is_loaded, imports_runtime(&pe));
}

void loader_begin(HINSTANCE self)
{
    KEEP_LAST_ERROR;
    HMODULE pinned;
    runtime = self;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                       (const wchar_t *)self, &pinned);
    system_note_own_stack();
    const LIST_ENTRY *head = &NtCurrentTeb()->ProcessEnvironmentBlock->Ldr->InMemoryOrderModuleList;
    for (const LIST_ENTRY *link = head->Flink; link != head; link = link->Flink) {
        const LDR_DATA_TABLE_ENTRY *entry =
            CONTAINING_RECORD(link, LDR_DATA_TABLE_ENTRY, InMemoryOrderLinks);
        list(entry->DllBase, &entry->FullDllName);
    }
}

void loader_watch(loader_listener *listener, void (*before_unwinding)(void))
{
    KEEP_LAST_ERROR;
    unwinding_listener = before_unwinding;
    module_listener = listener;
    void *cookie;
    ((registration *)loader_export(L"ntdll", "LdrRegisterDllNotification"))(0, on_notification,
                                                                            NULL, &cookie);
    for (const struct listed *module = first; module; module = module->next) {
        divert_imports(&module->pe);
        if (imports_runtime(&module->pe))
            listener(module->pe.image.data, true, true);
    }
}

/* The writer's thread starts in the runtime, and so do those that trace-ctl creates. */
static bool is_own_thread(void)
{
    KEEP_LAST_ERROR;
    uintptr_t start = 0;
    NtQueryInformationThread(GetCurrentThread(), ThreadQuerySetWin32StartAddress, &start,
                             sizeof start, NULL);
    return start - (uintptr_t)runtime < loaded_at(runtime).image.bytes;
}

bool loader_note_thread(void)
{
    system_note_own_stack();
    return is_own_thread();
}

void loader_end_thread(void)
{
    if (is_own_thread())
        return;
    system_note_ending_thread();
    if (thread_exit_handler)
        thread_exit_handler();
}

void host_at_thread_exit(void (*handler)(void))
{
    thread_exit_handler = handler;
    system_keep_thread_id();
}

void host_each_module(void (*visit)(const struct host_module *))
{
    struct buffer path = {0};
    AcquireSRWLockExclusive(&lock);
    for (struct listed *module = first; module; module = module->next) {
        uint8_t room[PE_BUILD_ID_BYTES];
        uintptr_t base = (uintptr_t)module->pe.image.data;
        path.bytes = 0;
        system_put_path(&path, module->path, module->path_units);
        visit(&(struct host_module){base, base + module->pe.image.bytes, base, text_of(&path),
                                    pe_build_id(&module->pe, room), 0});
    }
    ReleaseSRWLockExclusive(&lock);
    buffer_deinit(&path);
}
