#include "runtime/link/unwinders.h"

#include <string.h>

#include "runtime/hooks/lifecycle/lifecycle.h"
#include "runtime/link/imports.h"
#include "runtime/platform/linux/mappings.h"
#include "runtime/platform/trampolines.h"
#include "runtime/state/heap.h"

#if HAS_NAMESPACES
/* A static program has none. */
#pragma weak _DYNAMIC

/* From DWARF, chapters 2.5 and 6.4, and the x86-64 ABI. */
enum {
    OP_CONSTANT_BYTE = 0x08,
    OP_CONSTANT = 0x10,
    OP_DUPLICATE = 0x12,
    OP_PICK = 0x15,
    OP_SWAP = 0x16,
    OP_ROTATE = 0x17,
    OP_AND = 0x1a,
    OP_MINUS = 0x1c,
    OP_TIMES = 0x1e,
    OP_PLUS = 0x22,
    OP_PLUS_CONSTANT = 0x23,
    OP_SHIFT_RIGHT = 0x25,
    OP_EQUAL = 0x29,
    OP_GREATER = 0x2b,
    OP_AT_MOST = 0x2c,
    OP_SMALL = 0x30,
    OP_REGISTER_PLUS = 0x70,
    OP_LOAD = 0x94,
    CFA_DEF_CFA = 0x0c,
    CFA_OFFSET = 0x80,
    POINTER_NEARBY = 0x1b,
    CFA_DEF_CFA_EXPRESSION = 0x0f,
    CFA_VAL_OFFSET = 0x14,
    CFA_VAL_EXPRESSION = 0x16,
    DWARF_SP = 7,
    DWARF_PC = 16,
    POINTER_OMITTED = 0xff,
    /* libgcc tells frames apart by their bases, so this one's must be no real frame's. */
    BASE_SKEW = 4,
};

#define PUT(out, ...)                                                                              \
    buffer_put(out, (const uint8_t[]){__VA_ARGS__}, sizeof(const uint8_t[]){__VA_ARGS__})

static void put_with_number(struct buffer *out, uint8_t operation, uint64_t number)
{
    PUT(out, operation);
    buffer_put_varint(out, number);
}

/* Does what origins_find does. It leaves the offset of the pc and the address of its row. */
static void put_search(struct buffer *out, const struct trampolines *some)
{
    PUT(out, OP_REGISTER_PLUS + DWARF_PC, 0);
    put_with_number(out, OP_CONSTANT, some->start);
    PUT(out, OP_MINUS);
    put_with_number(out, OP_CONSTANT, (uintptr_t)some->origins.data);
    for (size_t count = some->origins.bytes / 8; count > 1; count -= count / 2) {
        PUT(out, OP_DUPLICATE);
        put_with_number(out, OP_PLUS_CONSTANT, count / 2 * 8 + 4);
        PUT(out, OP_LOAD, 4, OP_PICK, 2, OP_AT_MOST);
        put_with_number(out, OP_CONSTANT, count / 2 * 8);
        PUT(out, OP_TIMES, OP_PLUS);
    }
}

/* Puts an entry of an .eh_frame that begins at `frames`, and empties the two expressions. */
static void put_entry(struct buffer *out, size_t frames, struct os_range code, struct buffer *base,
                      struct buffer *pc)
{
    size_t entry = out->bytes;
    buffer_put(out, (const uint32_t[]){0, (uint32_t)(entry + 4 - frames)}, 8);
    buffer_put(out, (const uint64_t[]){code.start, code.end - code.start}, 16);
    PUT(out, 0, CFA_DEF_CFA_EXPRESSION);
    buffer_put_string(out, buffer_span(base));
    PUT(out, CFA_VAL_OFFSET, DWARF_SP, 1, CFA_VAL_EXPRESSION, DWARF_PC);
    buffer_put_string(out, buffer_span(pc));
    while (out->bytes % 8 && !out->failed)
        PUT(out, 0);
    out->failed |= base->failed || pc->failed;
    if (!out->failed)
        fixed_store(out->data + entry, out->bytes - entry - 4, 4);
    buffer_deinit(base);
    buffer_deinit(pc);
}

/* One entry serves all trampolines. Its base does what origin_pushed_bytes does. */
static void put_frames(struct buffer *out, const struct trampolines *some)
{
    size_t frames = out->bytes;
    PUT(out, 20, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 'S', 0, 1, 0x80 - BASE_SKEW, DWARF_PC, 1, 0, 0,
        0, 0, 0, 0, 0);
    struct buffer base = {0}, pc = {0};
    put_search(&base, some);
    PUT(&base, OP_DUPLICATE, OP_LOAD, 4, OP_SMALL + (1 << ORIGIN_KIND_BITS) - 1, OP_AND,
        OP_SMALL + ORIGIN_OF_HOOK, OP_EQUAL, OP_ROTATE);
    PUT(&base, OP_PLUS_CONSTANT, 4, OP_LOAD, 4, OP_MINUS);
    PUT(&base, OP_DUPLICATE, OP_SMALL, OP_GREATER, OP_CONSTANT_BYTE, RED_ZONE_BYTES, OP_TIMES);
    PUT(&base, OP_SWAP, OP_SMALL + RED_ZONE_STEP_BYTES, OP_GREATER, OP_SMALL + 8, OP_TIMES);
    PUT(&base, OP_PLUS, OP_TIMES, OP_REGISTER_PLUS + DWARF_SP, BASE_SKEW, OP_PLUS);
    put_search(&pc, some);
    PUT(&pc, OP_LOAD, 4, OP_SMALL + ORIGIN_KIND_BITS, OP_SHIFT_RIGHT);
    put_with_number(&pc, OP_PLUS_CONSTANT, some->code);
    put_entry(out, frames, (struct os_range){some->start, some->start + some->bytes}, &base, &pc);

    const struct plan_stray *strays = some->strays.data;
    for (size_t i = 0; i < some->strays.bytes / sizeof *strays; i++) {
        uint64_t at = some->code + strays[i].at;
        PUT(&base, OP_REGISTER_PLUS + DWARF_SP, BASE_SKEW);
        put_with_number(&pc, OP_CONSTANT, some->code + strays[i].gate);
        put_entry(out, frames, (struct os_range){at, at + 1}, &base, &pc);
    }
    PUT(out, 0, 0, 0, 0);
}

/* GDB's manual fixes these two types and the two names, under "JIT Compilation Interface". */
struct debugger_entry {
    struct debugger_entry *next, *previous;
    const void *file;
    uint64_t file_bytes;
};

static struct {
    uint32_t version, action;
    struct debugger_entry *changed, *first;
} debugger_list __asm__("__jit_debug_descriptor") __attribute__((used)) = {1, 0, NULL, NULL};

static void tell_debugger(void) __asm__("__jit_debug_register_code");
__attribute__((noinline, used)) static void tell_debugger(void)
{
    __asm__ volatile("" : : : "memory");
}

#define SECTION_NAMES "\0.text\0.eh_frame\0.shstrtab"

/* The unwind table follows this. */
struct tables {
    uint8_t index[16];
    struct debugger_entry entry;
    struct file {
        Elf64_Ehdr header;
        Elf64_Shdr sections[4];
        char names[32];
    } file;
};

static struct file file_for(const struct trampolines *some, struct span frames)
{
    return (struct file){
        {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
         ET_EXEC,
         EM_X86_64,
         EV_CURRENT,
         .e_shoff = offsetof(struct file, sections),
         .e_ehsize = sizeof(Elf64_Ehdr),
         .e_shentsize = sizeof(Elf64_Shdr),
         .e_shnum = 4,
         .e_shstrndx = 3},
        {{0},
         {1, SHT_NOBITS, SHF_ALLOC | SHF_EXECINSTR, some->start, .sh_size = some->bytes},
         {7, SHT_PROGBITS, SHF_ALLOC, (uintptr_t)frames.data, sizeof(struct file),
          .sh_size = frames.bytes},
         {17, SHT_STRTAB, 0, 0, offsetof(struct file, names), .sh_size = sizeof SECTION_NAMES}},
        SECTION_NAMES};
}

static void describe(struct trampolines *some)
{
    struct buffer memory = {0};
    buffer_item(&memory, 0, sizeof(struct tables));
    put_frames(&memory, some);
    if (memory.failed)
        return;
    struct tables *tables = (struct tables *)memory.data;
    struct span frames = {tables + 1, memory.bytes - sizeof *tables};
    *tables = (struct tables){
        {1, 0, POINTER_OMITTED, POINTER_OMITTED},
        {debugger_list.first, NULL, &tables->file, sizeof tables->file + frames.bytes},
        file_for(some, frames)};
    fixed_store(tables->index + 4, (uintptr_t)frames.data, 8);
    some->description = tables;
    if (debugger_list.first)
        debugger_list.first->previous = &tables->entry;
    debugger_list.first = &tables->entry;
}

void unwinders_describe_trampolines(void)
{
    uint64_t signals = os_block_signals();
    for (struct trampolines *some = trampolines_first; some; some = some->next)
        if (!some->description)
            describe(some);
    if (os_is_hidden_thread())
        debugger_list.changed = debugger_list.first;
    os_restore_signals(signals);
}

void unwinders_tell_debugger(void)
{
    struct debugger_entry *told = debugger_list.changed, *first = debugger_list.first;
    if (first == told)
        return;
    debugger_list.action = 1;
    for (struct debugger_entry *entry = first; entry != told; entry = entry->next) {
        debugger_list.changed = entry;
        tell_debugger();
    }
    debugger_list.changed = first;
}

const void *unwinders_frames_of(const struct trampolines *some)
{
    return some && some->description ? (const struct tables *)some->description + 1 : NULL;
}

/* An index and an .eh_frame which say, of any address, that the return address is on top of the
 * stack. That holds in the stubs of redirected hook calls. */
static const struct {
    _Alignas(8) uint8_t index[8];
    uint8_t common[24];
    uint32_t entry_bytes, back_to_common;
    uint64_t start, bytes, no_rules, end;
} tables_of_jumps = {
    {1, POINTER_NEARBY, POINTER_OMITTED, POINTER_OMITTED, 4},
    {20, [8] = 1, 'z', 'R', 0, 1, 0x80 - 8, DWARF_PC, 1, 0, CFA_DEF_CFA, DWARF_SP, 8,
     CFA_OFFSET + DWARF_PC, 1},
    .entry_bytes = 28,
    .back_to_common = 28,
    .start = 1,
    .bytes = INT64_MAX,
};

static int find_object(void *pc, struct dl_find_object *found)
{
    const struct trampolines *some = NULL;
    if (!lifecycle_is_withdrawn() && !(some = trampolines_at((uintptr_t)pc)))
        some = trampolines_of_stray((uintptr_t)pc);
    void *tables = some ? some->description : NULL;
    int result = _dl_find_object(tables ? (void *)some->code : pc, found);
    if (tables) {
        found->dlfo_map_start = pc;
        found->dlfo_map_end = (char *)pc + 1;
        found->dlfo_eh_frame = tables;
    }
    if (result != 0 && mappings_have_jump_at((uintptr_t)pc)) {
        *found = (struct dl_find_object){.dlfo_map_start = pc,
                                         .dlfo_map_end = (char *)pc + 1,
                                         .dlfo_eh_frame = (void *)&tables_of_jumps};
        return 0;
    }
    return result;
}

static void *choose_target(const struct link_map *library, const char *name, void *bound)
{
    (void)bound;
    return strcmp(name, "_dl_find_object") == 0 && library->l_ld != _DYNAMIC ? (void *)find_object
                                                                             : NULL;
}

void unwinders_rebind(const struct link_map *module)
{
    imports_rebind(module, choose_target);
}
#endif
