/* The list of modules is kept here, since to ask the loader would take its lock. */
#include "runtime/platform/windows/loader.h"

#include "core/base/array.h"
#include "core/base/cursor.h"
#include "core/base/memory.h"
#include "core/base/path.h"
#include "core/objects/pe.h"
#include "runtime/platform/host.h"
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

struct listed {
    struct listed *next;
    struct pe pe;
    struct buffer path;
};

static SRWLOCK lock = SRWLOCK_INIT;
static struct listed *first;
static const void *runtime;
static void (*module_listener)(const void *base, bool is_loaded);
static void (*unwinding_listener)(void);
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

static void (*export_of(const wchar_t *module, const char *name))(void)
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
static struct diversion {
    const char *names[OWNERS];
    void (*to)(void), (*from[OWNERS])(void);
} diversions[] = {
    {.names = {"ExitProcess", "ExitProcess", "RtlExitUserProcess"},
     .to = (void (*)(void))system_exit_process},
    {.names = {"RtlUnwindEx", "RtlUnwindEx", "RtlUnwindEx"},
     .to = (void (*)(void))unwind_with_context},
    {.names = {"RtlUnwind", "RtlUnwind", "RtlUnwind"}, .to = (void (*)(void))unwind},
};

static const struct diversion *diversion_from(void (*function)(void))
{
    for (size_t i = 0; i < COUNT_OF(diversions); i++)
        for (size_t owner = 0; owner < OWNERS; owner++)
            if (diversions[i].from[owner] == function)
                return &diversions[i];
    return NULL;
}

/* The system's own DLLs are left alone, since they implement these functions. */
static void divert_imports(const struct pe *pe)
{
    static const void *owners[OWNERS];
    for (size_t owner = 0; owner < OWNERS && !owners[OWNERS - 1]; owner++) {
        for (size_t i = 0; i < COUNT_OF(diversions); i++)
            diversions[i].from[owner] = export_of(OWNER_NAMES[owner], diversions[i].names[owner]);
        owners[owner] = GetModuleHandleW(OWNER_NAMES[owner]);
    }
    const void *base = pe->image.data;
    if (base == runtime || base == owners[0] || base == owners[1] || base == owners[2])
        return;
    for (struct cursor imports = cursor_over(pe_directory(pe, PE_IMPORTS)); imports.left;) {
        struct span slots = pe_bytes_at(pe, span_fixed(cursor_take(&imports, IMPORT_BYTES), 16, 4));
        void (**slot)(void) = (void (**)(void))slots.data;
        for (size_t left = slots.bytes / sizeof *slot; left && *slot; left--, slot++) {
            const struct diversion *diversion = diversion_from(*slot);
            DWORD protection;
            if (diversion &&
                VirtualProtect((void *)slot, sizeof *slot,
                               pe_section_holding(pe, (uintptr_t)slot - (uintptr_t)base).is_code
                                   ? PAGE_EXECUTE_READWRITE
                                   : PAGE_READWRITE,
                               &protection)) {
                *slot = diversion->to;
                VirtualProtect((void *)slot, sizeof *slot, protection, &protection);
            }
        }
    }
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
        buffer_deinit(&module->path);
        memory_resize(module, sizeof *module, 0);
    } else if (!module && path && (module = memory_resize(NULL, 0, sizeof *module))) {
        module->pe = loaded_at(base);
        if (base != GetModuleHandleW(NULL))
            system_put_path(&module->path, path->Buffer, path->Length / sizeof *path->Buffer);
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
    if (imports_runtime(&pe))
        module_listener(module->base, is_loaded);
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

void loader_watch(void (*listener)(const void *base, bool is_loaded),
                  void (*before_unwinding)(void))
{
    KEEP_LAST_ERROR;
    unwinding_listener = before_unwinding;
    module_listener = listener;
    void *cookie;
    ((registration *)export_of(L"ntdll", "LdrRegisterDllNotification"))(0, on_notification, NULL,
                                                                        &cookie);
    for (const struct listed *module = first; module; module = module->next) {
        divert_imports(&module->pe);
        if (imports_runtime(&module->pe))
            listener(module->pe.image.data, true);
    }
}

bool loader_note_thread(void)
{
    system_note_own_stack();
    return system_is_hidden_thread(GetCurrentThreadId());
}

void loader_end_thread(void)
{
    if (system_is_hidden_thread(GetCurrentThreadId()))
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
    AcquireSRWLockExclusive(&lock);
    for (struct listed *module = first; module; module = module->next) {
        uint8_t room[PE_BUILD_ID_BYTES];
        uintptr_t base = (uintptr_t)module->pe.image.data;
        visit(&(struct host_module){base, base + module->pe.image.bytes, base,
                                    text_of(&module->path), pe_build_id(&module->pe, room), 0});
    }
    ReleaseSRWLockExclusive(&lock);
}
