/* The unwind table lists every function that has a frame. A leaf has no entry there, and is found
 * by its symbol or by a call. MSVC and Clang put a function's jump tables behind its last
 * instruction, inside its entry, so those are read here and cut off. */
#include "core/hooking/pe/pe_parts.h"

#include "core/base/cursor.h"
#include "core/code/x86_instruction.h"
#include "core/hooking/pe/pe_handlers.h"
#include "core/objects/pe/pe_unwind.h"

enum {
    PUSH = 0x50,
    LOAD_ADDRESS = 0x8d,
    LOAD = 0x8b,
    THROUGH_OPERAND = 0xff,
    BREAKPOINT = 0xcc,
    RETURN = 0xc3
};
enum { ALIGNMENT = 16 };

/* Each byte of the code has a mark. */
enum { IS_COVERED = 1, STARTS_LEAF = 2, IS_NAMED = 4, IS_LANDING = 8 };

/* Offsets here count from the module's base, and those of the input from the start of the code. */
struct finder {
    const struct pe *pe;
    struct plan_input *input;
    uint32_t start, end;
    uint8_t *code, *marks;   /* of the byte at `start` */
    struct buffer unvisited; /* the uint32_t offsets of leaves */
    struct buffer framed;    /* a struct plan_part for each function of the unwind table */
};

static bool holds(const struct finder *finder, uint64_t offset)
{
    return offset >= finder->start && offset < finder->end;
}

static uint8_t *mark_at(const struct finder *finder, uint64_t offset)
{
    return &finder->marks[offset - finder->start];
}

static struct span code_at(const struct finder *finder, uint32_t offset, uint32_t limit)
{
    return (struct span){finder->code + (offset - finder->start), limit - offset};
}

static void add_landing(void *context, uint64_t offset)
{
    struct finder *finder = context;
    if (!holds(finder, offset) || *mark_at(finder, offset) & IS_LANDING)
        return;
    *mark_at(finder, offset) |= IS_LANDING;
    buffer_put(&finder->input->landings, &(uint32_t){(uint32_t)offset - finder->start}, 4);
}

static void add_leaf(struct finder *finder, uint64_t offset)
{
    if (!holds(finder, offset) || *mark_at(finder, offset) & (IS_COVERED | STARTS_LEAF))
        return;
    *mark_at(finder, offset) |= STARTS_LEAF;
    buffer_put(&finder->unvisited, &(uint32_t){(uint32_t)offset}, 4);
}

/* A jump may also lead into the middle of a leaf. */
static bool looks_like_start(const struct finder *finder, uint64_t offset)
{
    uint8_t before = holds(finder, offset - 1) ? finder->code[offset - 1 - finder->start] : 0;
    return offset % ALIGNMENT == 0 || before == BREAKPOINT || before == RETURN;
}

/* The way through one function, from its first instruction to its last. */
struct sweep {
    uint32_t start, limit;
    uint32_t data;     /* where its tables begin, or else the limit */
    uint32_t furthest; /* the last place that it is known to jump to */
    uint8_t flags;
};

/* The entries of Clang's tables count from the table, and those of MSVC's from the module's base.
 * MSVC may have a table of bytes behind, which picks the entry. */
static void read_table(struct finder *finder, struct sweep *sweep, uint64_t table, uint64_t base)
{
    struct cursor entries =
        cursor_over(table % 4 ? (struct span){0} : pe_bytes_at(finder->pe, table));
    bool is_inside = table > sweep->start && table < sweep->limit;
    while (entries.left >= 4) {
        uint64_t target = base + (uint64_t)(int64_t)(int32_t)cursor_fixed(&entries, 4);
        bool is_own = target >= sweep->start && target < (is_inside ? table : sweep->limit);
        /* A case that seldom runs may lie in another part of the function. */
        if (!is_own && (base || !holds(finder, target) || !(*mark_at(finder, target) & IS_COVERED)))
            return;
        add_landing(finder, target);
        if (!is_own)
            continue;
        sweep->flags |= PART_HAS_TABLE;
        sweep->furthest = target > sweep->furthest ? (uint32_t)target : sweep->furthest;
        sweep->data = is_inside && table < sweep->data ? (uint32_t)table : sweep->data;
    }
}

static void note_tables(struct finder *finder, struct sweep *sweep, uint32_t end,
                        const struct x86_instruction *instruction)
{
    uint64_t near = end + (uint64_t)(int64_t)instruction->displacement;
    if (instruction->map != X86_MAP_PLAIN || !instruction->has_memory)
        return;
    if (instruction->opcode == LOAD_ADDRESS && instruction->base == X86_RIP)
        read_table(finder, sweep, near, near);
    else if (instruction->opcode == LOAD && instruction->index != X86_NO_REGISTER &&
             !(instruction->prefixes & X86_WIDE) &&
             instruction->displacement >= (int64_t)finder->start)
        read_table(finder, sweep, (uint64_t)instruction->displacement, 0);
}

/* Returns where the instructions end. Nothing says how long a leaf is, so it ends with the first
 * instruction that leaves it after the last place that it jumps to. */
static uint32_t follow(struct finder *finder, struct sweep *sweep, bool is_leaf)
{
    struct x86_instruction next;
    uint32_t at = sweep->start;
    sweep->data = sweep->limit;
    while (at < sweep->data && x86_decode(code_at(finder, at, sweep->data), &next)) {
        at += next.bytes;
        enum x86_flow flow = x86_flow_of(&next);
        uint64_t target = at + (uint64_t)next.immediate;
        note_tables(finder, sweep, at, &next);
        if (flow >= X86_CALL && flow <= X86_BRANCH && next.opcode != THROUGH_OPERAND) {
            bool is_own = flow != X86_CALL && target >= sweep->start && target < sweep->limit;
            bool pads = at < sweep->limit && finder->code[at - finder->start] == BREAKPOINT;
            if (is_own && !(flow == X86_JUMP && pads && sweep->furthest < at))
                sweep->furthest = target > sweep->furthest ? (uint32_t)target : sweep->furthest;
            else if (flow == X86_CALL || looks_like_start(finder, target))
                add_leaf(finder, target);
        }
        bool leaves = flow == X86_JUMP || flow == X86_RETURN || flow == X86_TRAP;
        if (is_leaf && leaves && sweep->furthest < at)
            return at;
    }
    return sweep->data > at ? sweep->data : at;
}

static uint32_t limit_of_leaf(const struct finder *finder, uint32_t start)
{
    struct pe_section section = pe_section_holding(finder->pe, start);
    uint32_t limit = start + 1;
    while (limit < finder->end && limit - section.offset < section.bytes &&
           !(*mark_at(finder, limit) & (IS_COVERED | STARTS_LEAF)))
        limit++;
    return limit;
}

/* The table's first bytes could pass for padding, unless control seems to arrive there. */
static struct plan_part measure(struct finder *finder, struct sweep sweep, bool is_leaf)
{
    uint32_t end = follow(finder, &sweep, is_leaf);
    if (sweep.data < sweep.limit)
        add_landing(finder, sweep.data);
    struct pe_section section = pe_section_holding(finder->pe, sweep.start);
    return (struct plan_part){
        sweep.start - finder->start, end - sweep.start,
        sweep.flags | (*mark_at(finder, sweep.start) & IS_NAMED ? PART_IS_NAMED : 0),
        .refusal = section.is_writable || !section.is_code ? REFUSED_DATA : NOT_REFUSED};
}

static uint8_t flags_of(const struct pe *pe, struct pe_function *whole)
{
    uint8_t flags = 0;
    for (int i = 0; i < PE_LONGEST_CHAIN && pe_earlier_part(pe, whole); i++)
        flags = PART_IS_FRAGMENT;
    struct span info = pe_bytes_at(pe, whole->unwind);
    /* GCC does not chain the cold part of a function, but gives it a frame without a prologue. */
    bool starts_inside_frame = !span_fixed(info, 1, 1) && span_fixed(info, 2, 1);
    return flags | (starts_inside_frame ? PART_IS_FRAGMENT : 0) |
           (span_fixed(info, 0, 1) & PE_HAS_HANDLER ? PART_HAS_HANDLER : 0);
}

/* Entries of one function that follow each other make one part, since control runs on from one to
 * the next. */
static bool list_framed(struct finder *finder)
{
    struct span entries = pe_directory(finder->pe, PE_FUNCTIONS);
    struct pe_function entry;
    uint32_t end = finder->start, owner = 0;
    for (size_t at = 0; span_copy_out(&entry, entries, at, sizeof entry); at += sizeof entry) {
        if (entry.start < end || entry.end <= entry.start || entry.end > finder->end)
            continue;
        struct pe_function whole = entry;
        struct plan_part part = {entry.start, entry.end - entry.start,
                                 .flags = flags_of(finder->pe, &whole)};
        if (finder->framed.bytes && entry.start == end && whole.start == owner)
            ((struct plan_part *)(finder->framed.data + finder->framed.bytes))[-1].bytes +=
                part.bytes;
        else
            buffer_put(&finder->framed, &part, sizeof part);
        memset(mark_at(finder, entry.start), IS_COVERED, part.bytes);
        end = entry.end;
        owner = whole.start;
    }
    for (size_t at = 0; span_copy_out(&entry, entries, at, sizeof entry); at += sizeof entry)
        if (!pe_each_landing_pad(finder->pe, entry, add_landing, finder))
            return false;
    return true;
}

/* Where constants were merged into the code's section, a symbol there may be that of data. */
static void take_symbols(struct finder *finder, const struct symbol_table *symbols)
{
    bool has_data = holds(finder, span_fixed(finder->pe->directories, PE_EXPORTS * 8, 4));
    for (size_t i = 0; i < symbols->count; i++) {
        struct symbol item = symbol_table_item(symbols, i), holder;
        if (!item.symbol.bytes || !holds(finder, item.offset) ||
            !symbol_table_at(symbols, item.offset, &holder, NULL) || holder.offset != item.offset)
            continue;
        if (!span_ends_with(item.symbol, ".cold"))
            *mark_at(finder, item.offset) |= IS_NAMED;
        if (!has_data)
            add_leaf(finder, item.offset);
    }
}

/* The stub of an import and the thunk of an incremental link are jumps, and no functions. Nor is
 * the probe that a prologue with a large frame calls, which pushes without unwind data. */
static bool is_stub(const struct finder *finder, uint32_t start)
{
    struct x86_instruction first;
    bool is_named = *mark_at(finder, start) & IS_NAMED;
    if (!x86_decode(code_at(finder, start, finder->end), &first))
        return false;
    if (x86_flow_of(&first) != X86_JUMP)
        return !is_named && first.bytes == 1 && (first.opcode & ~7) == PUSH;
    return first.base == X86_RIP ? !(first.prefixes & X86_WIDE) : first.bytes == 5 && !is_named;
}

static void list_parts(struct finder *finder)
{
    struct plan_part *framed = (struct plan_part *)finder->framed.data;
    size_t count = finder->framed.bytes / sizeof *framed;
    for (struct plan_part *part = framed; part != framed + count; part++)
        *part = measure(
            finder, (struct sweep){part->start, part->start + part->bytes, .flags = part->flags},
            false);
    /* A leaf may end at another that is found later, so the first visit only looks for more. */
    for (size_t at = 0; at < finder->unvisited.bytes; at += 4) {
        uint32_t start = *(const uint32_t *)(finder->unvisited.data + at);
        follow(finder, &(struct sweep){.start = start, .limit = limit_of_leaf(finder, start)},
               true);
    }
    size_t next = 0;
    for (uint32_t at = finder->start; at < finder->end; at++) {
        if (next < count && framed[next].start == at - finder->start) {
            buffer_put(&finder->input->parts, &framed[next++], sizeof *framed);
        } else if (*mark_at(finder, at) & STARTS_LEAF && !is_stub(finder, at)) {
            struct plan_part leaf = measure(
                finder, (struct sweep){.start = at, .limit = limit_of_leaf(finder, at)}, true);
            buffer_put(&finder->input->parts, &leaf, sizeof leaf);
            at += leaf.bytes - 1;
        }
    }
}

/* MinGW's start-up code may change instructions that use a DLL's variables. Its list has the offset
 * of the import, that of the place, and a width in bits. */
static void note_late_change(struct finder *finder, const uint32_t words[3])
{
    struct span slots = span_slice(finder->pe->directories, (uint64_t)PE_SLOTS * 8, 8);
    if ((words[2] == 32 || words[2] == 64) && holds(finder, words[1]) &&
        words[0] - span_fixed(slots, 0, 4) < span_fixed(slots, 4, 4))
        add_landing(finder, words[1]);
}

static void find_pointers(struct finder *finder)
{
    struct pe_section section;
    for (size_t i = 0; pe_section(finder->pe, i, &section); i++) {
        if (section.is_code || span_starts_with(section.name, ".debug"))
            continue;
        const uint8_t *data = section.contents.data;
        for (size_t at = 0; at + 8 <= section.contents.bytes; at += 4) {
            uint64_t pointer;
            uint32_t words[3];
            memcpy(&pointer, data + at, sizeof pointer);
            pointer -= finder->pe->preferred_base;
            if (holds(finder, pointer))
                buffer_put(&finder->input->pointers, &(uint32_t){(uint32_t)pointer - finder->start},
                           4);
            if (span_copy_out(words, section.contents, at, sizeof words))
                note_late_change(finder, words);
        }
    }
}

/* Each block has a page's offset and its own size, and then a kind and a place in two bytes. */
static void relocate(struct finder *finder, uint64_t base)
{
    enum { WHOLE_ADDRESS = 10 };
    struct cursor blocks = cursor_over(pe_directory(finder->pe, PE_RELOCATIONS));
    while (blocks.left) {
        uint64_t page = cursor_fixed(&blocks, 4);
        struct cursor places = cursor_over(cursor_take(&blocks, cursor_fixed(&blocks, 4) - 8));
        while (places.left) {
            uint64_t place = cursor_fixed(&places, 2), at = page + place % 4096;
            if (place >> 12 != WHOLE_ADDRESS || !holds(finder, at) || !holds(finder, at + 7))
                continue;
            uint64_t offset = span_fixed(code_at(finder, (uint32_t)at, finder->end), 0, 8) -
                              finder->pe->preferred_base;
            fixed_store(finder->code + (at - finder->start), base + offset, 8);
            add_landing(finder, offset);
        }
    }
}

static bool has_code(const struct pe *pe, struct pe_section section)
{
    return section.is_code && section.contents.bytes &&
           section.offset + section.contents.bytes <= pe->loaded_bytes &&
           section.offset + section.contents.bytes < ORIGIN_LIMIT_BYTES;
}

static bool copy_code(struct finder *finder, struct buffer *storage, struct buffer *marks)
{
    struct pe_section section;
    for (size_t i = 0; pe_section(finder->pe, i, &section); i++) {
        if (!has_code(finder->pe, section) || section.offset < finder->end)
            continue;
        finder->start = finder->end ? finder->start : (uint32_t)section.offset;
        buffer_item(storage, section.offset - finder->start + section.contents.bytes, 1);
        if (storage->failed)
            return false;
        memcpy(storage->data + section.offset - finder->start, section.contents.data,
               section.contents.bytes);
        finder->end = (uint32_t)(section.offset + section.contents.bytes);
    }
    buffer_item(marks, finder->end - finder->start, 1);
    finder->code = storage->data;
    finder->marks = marks->data;
    return !marks->failed;
}

bool pe_find_parts(const struct pe *pe, const struct symbol_table *symbols, uint64_t base,
                   struct plan_input *input, struct buffer *storage)
{
    struct finder finder = {.pe = pe, .input = input};
    struct buffer marks = {0};
    bool is_found = copy_code(&finder, storage, &marks) && list_framed(&finder);
    if (is_found) {
        relocate(&finder, base);
        take_symbols(&finder, symbols);
        list_parts(&finder);
        find_pointers(&finder);
        input->address = base + finder.start;
        input->code = (struct span){finder.code, finder.end - finder.start};
        input->has_fixed_address = base == pe->preferred_base && base >> 32 == 0;
    }
    is_found = is_found && !finder.unvisited.failed && !finder.framed.failed;
    buffer_deinit(&marks);
    buffer_deinit(&finder.unvisited);
    buffer_deinit(&finder.framed);
    return is_found;
}
