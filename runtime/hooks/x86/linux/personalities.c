/* Learns where exceptions land. The unwinder asks each function's personality routine about that,
 * and finds the routine through a word in the module's data. The runtime puts a watcher there. That
 * works with any C++ library and unwinder, however they are linked. */
#include <unwind.h>

#include "core/code/x86_effect.h"
#include "core/objects/eh_frame.h"
#include "core/objects/elf.h"
#include "runtime/hooks/landing.h"
#include "runtime/hooks/value_events.h"
#include "runtime/platform/lasting.h"

#define PARAMETERS                                                                                 \
    int version, _Unwind_Action actions, _Unwind_Exception_Class kind,                             \
        struct _Unwind_Exception *exception, struct _Unwind_Context *context
typedef _Unwind_Reason_Code personality(PARAMETERS);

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

static void watch(personality *_Atomic *word)
{
    personality *routine = *word;
    for (size_t i = 0; i < WATCHERS && routine && routine != watchers[i]; i++) {
        personality *taken = NULL;
        if (atomic_compare_exchange_strong(&routines[i], &taken, routine) || taken == routine) {
            atomic_compare_exchange_strong(word, &routine, watchers[i]);
            return;
        }
    }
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

/* A program that is not position-independent names the routine's PLT slot instead of a word. The
 * pointer of that slot is writable if it has not been bound yet. */
static void watch_plt_slot(struct module *module, uint64_t slot)
{
    struct span text = in_section(module, ".plt", slot);
    struct x86_effect jump;
    if (module_is_program(module) &&
        x86_is_stub(text.bytes ? text : in_section(module, ".plt.sec", slot), slot, &jump) &&
        jump.reference == X86_POINTER && modules_find(*(const uint64_t *)jump.address) == module) {
        lazy_word = (personality * _Atomic *)jump.address;
        watch(lazy_word);
    }
}

void landing_watch_module(struct module *module)
{
    struct elf_section tables;
    if (!module || !elf_find_section(module_names(module), ".gcc_except_table", &tables) ||
        !elf_find_section(module_names(module), ".eh_frame", &tables))
        return;
    struct span records = {(const void *)(module->bias + tables.address), tables.bytes.bytes};
    for (struct frame_personality found; eh_frame_next_personality(&records, &found);) {
        if (!found.is_indirect)
            watch_plt_slot(module, found.address);
        else if (found.address % 8 == 0 && in_section(module, ".data", found.address).bytes)
            watch((personality * _Atomic *)found.address);
    }
}
