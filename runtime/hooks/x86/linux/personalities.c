/* Learns where exceptions land. The unwinder asks each function's personality routine about that,
 * and finds the routine through a word in the module's data. The runtime puts a watcher there. That
 * works with any C++ library and unwinder, however they are linked. */
#include <elf.h>
#include <sys/mman.h>
#include <unwind.h>

#include "core/code/x86_effect.h"
#include "core/objects/eh_frame.h"
#include "core/objects/elf.h"
#include "runtime/hooks/landing.h"
#include "runtime/hooks/value_events.h"
#include "runtime/platform/lasting.h"
#include "runtime/platform/linux/syscall.h"

#define PARAMETERS                                                                                 \
    int version, _Unwind_Action actions, _Unwind_Exception_Class kind,                             \
        struct _Unwind_Exception *exception, struct _Unwind_Context *context
typedef _Unwind_Reason_Code personality(PARAMETERS);

typedef uint32_t unaligned_word __attribute__((aligned(1)));

/* Each watcher stands for one routine. A module with its own copy of the C++ library has its own.
 */
enum { WATCHERS = 8 };
static LASTING personality *_Atomic routines[WATCHERS];

/* The program's pointer to the routine, if it is one that the loader sets on the first call. */
static LASTING personality *_Atomic *_Atomic lazy_word;

static void watch(personality *_Atomic *word);

static _Unwind_Reason_Code pass_on(_Unwind_Action actions, _Unwind_Reason_Code decision)
{
    if (lazy_word)
        watch(lazy_word);
    if (decision == _URC_INSTALL_CONTEXT) {
        value_events_note_unwinding(!(actions & _UA_HANDLER_FRAME));
        landing_expect();
    }
    return decision;
}

#define WATCHER(index)                                                                             \
    static _Unwind_Reason_Code watcher_##index(PARAMETERS)                                         \
    {                                                                                              \
        return pass_on(actions, routines[index](version, actions, kind, exception, context));      \
    }

WATCHER(0)
WATCHER(1)
WATCHER(2)
WATCHER(3)
WATCHER(4)
WATCHER(5)
WATCHER(6)
WATCHER(7)

static personality *const watchers[WATCHERS] = {watcher_0, watcher_1, watcher_2, watcher_3,
                                                watcher_4, watcher_5, watcher_6, watcher_7};

/* NULL if the routine is a watcher itself, or if all watchers are taken. */
static personality *watcher_of(personality *routine)
{
    for (size_t i = 0; i < WATCHERS && routine && routine != watchers[i]; i++) {
        personality *taken = NULL;
        if (atomic_compare_exchange_strong(&routines[i], &taken, routine) || taken == routine)
            return watchers[i];
    }
    return NULL;
}

static void watch(personality *_Atomic *word)
{
    personality *routine = *word, *watcher = watcher_of(routine);
    if (watcher)
        atomic_compare_exchange_strong(word, &routine, watcher);
}

/* How the loader has protected an address in a program. The program's headers are at its start. */
static int protection_of(const struct module *program, uint64_t address)
{
    const Elf64_Ehdr *file = (const void *)program->start;
    const Elf64_Phdr *segments = (const void *)(program->start + file->e_phoff);
    int protection = PROT_READ;
    for (const Elf64_Phdr *segment = segments; segment < segments + file->e_phnum; segment++) {
        uint64_t start = program->bias + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type == PT_GNU_RELRO && address >= start &&
            address < end / OS_PAGE_BYTES * OS_PAGE_BYTES)
            return PROT_READ;
        if (segment->p_type == PT_LOAD && address >= start && address < end)
            protection |= (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                          (segment->p_flags & PF_X ? PROT_EXEC : 0);
    }
    return protection;
}

/* Makes the pages of a word in a program writable, or protects them again. */
static bool set_writable(const struct module *program, uint64_t address, bool is_writable)
{
    int protection = protection_of(program, address);
    uint64_t before = address % OS_PAGE_BYTES;
    return protection & PROT_WRITE ||
           SYSCALL(SYS_mprotect, address - before, before + sizeof(uint32_t),
                   protection | (is_writable ? PROT_WRITE : 0)) == 0;
}

/* The bytes from an address to the end of a section, or none if it is not in that section. */
static struct span in_section(struct module *module, const char *name, uint64_t address)
{
    struct elf_section section;
    if (!elf_find_section(module_names(module), name, &section))
        return (struct span){0};
    uint64_t offset = address - module->bias - section.address;
    return offset < section.bytes.bytes
               ? (struct span){(const void *)address, section.bytes.bytes - offset}
               : (struct span){0};
}

/* A program that is not position-independent names the routine's PLT slot instead of a word. False
 * if this is no such slot. */
static bool watch_plt_slot(struct module *program, uint64_t slot)
{
    struct span text = in_section(program, ".plt", slot);
    struct x86_effect jump;
    if (!x86_is_stub(text.bytes ? text : in_section(program, ".plt.sec", slot), slot, &jump) ||
        jump.reference != X86_POINTER)
        return false;
    personality *_Atomic *word = (personality * _Atomic *)jump.address;
    if (modules_find((uintptr_t)*word) == program)
        lazy_word = word;
    if (watcher_of(*word) && set_writable(program, jump.address, true)) {
        watch(word);
        set_writable(program, jump.address, false);
    }
    return true;
}

/* A static one names the routine itself, so its tables are changed. The watchers are in the same
 * program, and within reach of the four bytes. */
static void watch_in_tables(struct module *program, const struct frame_personality *found)
{
    bool is_static = modules_find((uintptr_t)watchers[0]) == program;
    personality *watcher =
        is_static && found->field ? watcher_of((personality *)found->address) : NULL;
    if (!watcher || !set_writable(program, (uintptr_t)found->field, true))
        return;
    *(volatile unaligned_word *)found->field += (uint32_t)((uintptr_t)watcher - found->address);
    set_writable(program, (uintptr_t)found->field, false);
}

void landing_watch_module(struct module *module)
{
    struct elf_section tables;
    if (!module || !elf_find_section(module_names(module), ".gcc_except_table", &tables) ||
        !elf_find_section(module_names(module), ".eh_frame", &tables))
        return;
    struct span records = {(const void *)(module->bias + tables.address), tables.bytes.bytes};
    for (struct frame_personality found; eh_frame_next_personality(&records, &found);) {
        if (!found.is_indirect && module_is_program(module) &&
            !watch_plt_slot(module, found.address))
            watch_in_tables(module, &found);
        if (found.is_indirect && found.address % 8 == 0 &&
            in_section(module, ".data", found.address).bytes)
            watch((personality * _Atomic *)found.address);
    }
}
