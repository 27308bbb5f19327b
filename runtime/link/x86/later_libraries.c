/* The loader calls an empty function, for the sake of debuggers, once it has mapped the library
 * that was asked for. That is too early for hooks, since nothing is relocated. So the library is
 * lent a .preinit_array, which the loader runs after relocating, and before any constructor. */
#include "runtime/link/later_libraries.h"

#include <errno.h>
#include <string.h>

#include "runtime/hooks/lifecycle/lifecycle.h"
#include "runtime/link/loading.h"
#include "runtime/link/unwinders.h"
#include "runtime/platform/lasting.h"
#include "runtime/state/mailbox.h"
#include "runtime/state/settings.h"

#if HAS_NAMESPACES
enum { RETURN = 0xc3, JUMP = 0xe9, JUMP_BYTES = 5, FUNCTION_ALIGNMENT = 16 };

/* The loader's lock guards this. */
static LASTING struct {
    const struct r_debug *new_space;
    const struct link_map *library;
    const Elf64_Dyn **entries;
    Elf64_Dyn array, array_bytes;
} loan;

static struct {
    uintptr_t at;
    uint8_t before[JUMP_BYTES];
} patch;

static void end_loan(void)
{
    if (loan.entries[DT_PREINIT_ARRAY] == &loan.array)
        loan.entries[DT_PREINIT_ARRAY] = loan.entries[DT_PREINIT_ARRAYSZ] = NULL;
}

static bool is_loaded(const struct link_map *wanted)
{
    for (const struct r_debug *space = &_r_debug; space; space = namespaces_next(space))
        for (const struct link_map *library = space->r_map; library; library = library->l_next)
            if (library == wanted)
                return true;
    return false;
}

static void note_all(const void *first)
{
    for (const struct link_map *library = first; library; library = library->l_next)
        loading_note(library);
}

static void before_constructors(void)
{
    int saved = errno;
    end_loan();
    if (!lifecycle_is_withdrawn()) {
        lifecycle_work_unseen(note_all, loan.library);
        unwinders_tell_debugger();
    }
    errno = saved;
}

/* A few words after its public members, glibc's record of a library has a pointer for each tag of
 * the dynamic section. The two that every library has show where. */
static const Elf64_Dyn **find_entries(struct link_map *library)
{
    enum { MOST_WORDS_BETWEEN = 8 };
    const Elf64_Dyn *names = NULL, *symbols = NULL;
    for (const Elf64_Dyn *entry = library->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        names = entry->d_tag == DT_STRTAB ? entry : names;
        symbols = entry->d_tag == DT_SYMTAB ? entry : symbols;
    }
    const Elf64_Dyn **entries = (const Elf64_Dyn **)(library + 1);
    for (int i = 0; names && symbols && i < MOST_WORDS_BETWEEN; i++, entries++)
        if (entries[DT_STRTAB] == names && entries[DT_SYMTAB] == symbols)
            return entries;
    return NULL;
}

/* The last loan may have gone with a library that failed to load, or belong to one that is still
 * being relocated. */
static void lend_array(struct link_map *library)
{
    static void (*const array[])(void) = {before_constructors};
    if (is_loaded(loan.library))
        end_loan();
    const Elf64_Dyn **entries = find_entries(library);
    if (!entries || entries[DT_PREINIT_ARRAY])
        return;
    loan.library = library;
    loan.entries = entries;
    loan.array = (Elf64_Dyn){DT_PREINIT_ARRAY, {(uintptr_t)array - library->l_addr}};
    loan.array_bytes = (Elf64_Dyn){DT_PREINIT_ARRAYSZ, {sizeof array}};
    entries[DT_PREINIT_ARRAY] = &loan.array;
    entries[DT_PREINIT_ARRAYSZ] = &loan.array_bytes;
}

/* A new namespace shows its first library only at the next call, which says if that has loaded. */
static void on_change(void)
{
    if (loan.new_space && loan.new_space->r_state == RT_CONSISTENT && loan.new_space->r_map)
        lend_array(loan.new_space->r_map);
    loan.new_space = NULL;
    for (const struct r_debug *space = &_r_debug; space; space = namespaces_next(space)) {
        if (space->r_state != RT_ADD)
            continue;
        struct link_map *last = space->r_map;
        while (last && last->l_next)
            last = last->l_next;
        if (last)
            lend_array(last);
        else
            loan.new_space = space;
    }
}

/* A debugger may have its breakpoint on the function, and then it is left alone. */
static void write_jump(struct writer *writer, void *unused)
{
    (void)writer, (void)unused;
    const uint8_t *code = (const uint8_t *)_r_debug.r_brk;
    if (!code || _r_debug.r_brk % FUNCTION_ALIGNMENT)
        return;
    code += memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0; /* endbr64 */
    bool has_padding = memcmp(code + 1, "\x66\x66\x2e\x0f", 4) == 0 ||
                       memcmp(code + 1, "\x66\x2e\x0f\x1f", 4) == 0;
    int64_t distance = (intptr_t)on_change - (intptr_t)(code + JUMP_BYTES);
    uint8_t jump[JUMP_BYTES] = {JUMP};
    fixed_store(jump + 1, (uint64_t)distance, 4);
    if (code[0] != RETURN || !has_padding || distance != (int32_t)distance)
        return;
    memcpy(patch.before, code, JUMP_BYTES);
    if (os_write_code((uintptr_t)code, (struct span){jump, JUMP_BYTES}) == 0)
        patch.at = (uintptr_t)code;
}

void later_libraries_watch(void)
{
    uint64_t signals = os_block_signals();
    if (settings.modules.count && lifecycle_has_writer())
        mailbox_call((struct request){write_jump, NULL, false});
    os_restore_signals(signals);
}

/* A thread may be on its way there, so the return comes first. */
void later_libraries_unwatch(void)
{
    if (patch.at && os_write_code(patch.at, (struct span){patch.before, 1}) == 0)
        os_write_code(patch.at, (struct span){patch.before, JUMP_BYTES});
    patch.at = 0;
}
#endif
