#include "tools/ctl/sampling/linux/walk/code_file.h"

#include <gelf.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/base/arithmetic.h"
#include "core/base/cursor.h"
#include "core/objects/elf.h"
#include "tools/analysis/base/regular_file.h"
#include "tools/ctl/sampling/linux/walk/machine.h"
#include "tools/ctl/sampling/nearby_entry.h"

/* The loader's first instructions have no unwind tables. They end within this distance. */
enum { ENTRY_CODE_BYTES = 128 };

static bool next_segment(const struct code_file *file, int *index, GElf_Phdr *segment)
{
    while (gelf_getphdr(file->elf, (*index)++, segment))
        if (segment->p_type == PT_LOAD)
            return true;
    return false;
}

/* Without a build id, the headers serve. They have the sizes of all parts of the file. */
static void choose_mark(struct code_file *file, struct span build_id)
{
    enum { HEADERS_BYTES = 512 };
    struct span image = file->binary.image;
    struct span mark = build_id.bytes ? build_id : span_slice(image, 0, HEADERS_BYTES);
    uint64_t at = mark.bytes ? (uint64_t)((const char *)mark.data - (const char *)image.data) : 0;
    GElf_Phdr segment;
    for (int i = 0; next_segment(file, &i, &segment);) {
        if (at - segment.p_offset < segment.p_filesz && !(segment.p_flags & PF_W)) {
            void *copy = arena_allocate(file->samples->arena, mark.bytes + 1);
            if (copy && mark.data && span_copy_out(copy, mark, 0, mark.bytes))
                file->mark = (struct span){copy, mark.bytes};
            file->mark_offset = at - segment.p_offset + segment.p_vaddr;
        }
    }
}

struct code_file *code_file_create(struct samples *samples, const char *path, int descriptor)
{
    elf_version(EV_CURRENT);
    struct code_file *file = calloc(1, sizeof *file);
    samples->failed |= !file;
    GElf_Ehdr header;
    if (file) {
        file->binary.image = regular_file_map(descriptor);
        file->elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    }
    if (!file || !gelf_getehdr(file->elf, &header)) {
        code_file_destroy(file);
        close(descriptor);
        return NULL;
    }
    struct span build_id = elf_build_id(file->binary.image);
    file->samples = samples;
    file->binary.descriptor = descriptor;
    file->module =
        samples_add_module(samples, (struct seen_module){path, build_id, descriptor, false});
    file->is_32_bit = header.e_ident[EI_CLASS] == ELFCLASS32;
    file->entry = header.e_entry;
    file->tables = dwarf_getcfi_elf(file->elf);
    Dwarf_Frame *at_entry = NULL;
    if (dwarf_cfi_addrframe(file->tables, file->entry, &at_entry) == 0)
        file->entry = 0;
    free(at_entry);
    file->rules = KEYED_TABLE_OF(struct unwind_rule);
    file->frames = KEYED_TABLE_OF(struct x86_frame);
    choose_mark(file, build_id);
    return file;
}

void code_file_destroy(struct code_file *file)
{
    if (!file)
        return;
    dwarf_file_deinit(&file->debug);
    dwarf_cfi_end(file->tables);
    elf_end(file->elf);
    if (file->binary.image.bytes)
        regular_file_unmap(file->binary.image);
    symbol_table_deinit(&file->extents);
    keyed_table_deinit(&file->rules);
    keyed_table_deinit(&file->frames);
    x86_frame_reader_destroy(file->reader);
    free(file);
}

/* A mapping begins at a page, which may be before its segment does. */
bool code_file_bias(const struct code_file *file, uint64_t address, uint64_t file_offset,
                    uint64_t *bias)
{
    GElf_Phdr segment;
    for (int i = 0; next_segment(file, &i, &segment);) {
        *bias = address - file_offset + segment.p_offset - segment.p_vaddr;
        if (segment.p_flags & PF_X && file_offset < segment.p_offset + segment.p_filesz)
            return true;
    }
    return false;
}

struct span code_file_bytes(const struct code_file *file, uint64_t offset)
{
    GElf_Phdr segment;
    for (int i = 0; next_segment(file, &i, &segment);)
        if (offset - segment.p_vaddr < segment.p_filesz)
            return span_from(span_slice(file->binary.image, segment.p_offset, segment.p_filesz),
                             offset - segment.p_vaddr);
    return (struct span){0};
}

static const void *keep(struct code_file *file, const void *items, size_t bytes)
{
    void *kept = arena_allocate(file->samples->arena, bytes + 1);
    file->samples->failed |= !kept;
    return kept ? memcpy(kept, items, bytes) : NULL;
}

static struct expression keep_expression(struct code_file *file, const Dwarf_Op *steps,
                                         size_t count, int target)
{
    steps = keep(file, steps, count * sizeof *steps);
    return (struct expression){steps, steps ? (uint32_t)count : 0, (uint32_t)target};
}

/* A register without a rule keeps its value. libdw calls some of those undefined that are not, so
 * that is believed only of the return address. */
static void read_rule(struct code_file *file, Dwarf_Frame *frame, struct unwind_rule *rule)
{
    struct expression saved[REGISTER_COUNT];
    Dwarf_Op room[3], *steps;
    size_t count;
    int return_register = dwarf_frame_info(frame, NULL, NULL, &rule->is_signal);
    if (return_register < 0 || return_register >= REGISTER_COUNT ||
        dwarf_frame_cfa(frame, &steps, &count) != 0 || !count)
        return;
    rule->return_register = (uint8_t)return_register;
    rule->frame_address = keep_expression(file, steps, count, NO_REGISTER);
    for (int i = 0; i < REGISTER_COUNT; i++) {
        if (dwarf_frame_register(frame, i, room, &steps, &count) != 0)
            continue;
        rule->is_root |= i == return_register && !count && steps;
        if (count)
            saved[rule->saved_count++] = keep_expression(file, steps, count, i);
    }
    rule->saved = keep(file, saved, rule->saved_count * sizeof *saved);
    rule->saved_count = rule->saved ? rule->saved_count : 0;
}

/* Go and Free Pascal have their tables only in .debug_frame, as has C that is built without
 * asynchronous unwind tables. */
static Dwarf_Frame *find_frame(struct code_file *file, uint64_t offset)
{
    Dwarf_Frame *frame;
    struct elf_section unused;
    if (dwarf_cfi_addrframe(file->tables, offset, &frame) == 0)
        return frame;
    if (!file->has_tried_debug && elf_find_section(file->binary.image, ".debug_frame", &unused))
        dwarf_file_init(&file->debug, &file->binary);
    file->has_tried_debug = true;
    return dwarf_cfi_addrframe(dwarf_getcfi(file->debug.dwarf), offset, &frame) == 0 ? frame : NULL;
}

const struct unwind_rule *code_file_rule(struct code_file *file, uint64_t offset)
{
    struct unwind_rule *rule = keyed_table_put(&file->rules, KEY_OF_ID(offset));
    file->samples->failed |= !rule;
    if (!rule || rule->frame)
        return rule;
    Dwarf_Frame *frame = find_frame(file, offset);
    if (frame)
        read_rule(file, frame, rule);
    else
        rule->is_at_entry = file->entry && offset - file->entry < ENTRY_CODE_BYTES;
    free(frame);
    /* A handler returns to the very start of the code that leaves a signal. */
    rule->frame =
        samples_frame(file->samples, (struct seen_frame){.module = file->module,
                                                         .offset = offset + rule->is_signal});
    return rule->frame ? rule : NULL;
}

static struct span bytes_at(void *file, uint64_t offset)
{
    return code_file_bytes(file, offset);
}

/* The way from the entry serves for a function that never returns, or that has a jump table. */
static struct x86_frame read_frame(struct code_file *file, uint64_t offset, bool is_in_call)
{
    struct x86_frame frame = x86_frame_by_return(file->reader, offset);
    GElf_Phdr segment;
    for (int i = 0; !frame.is_exact && next_segment(file, &i, &segment);) {
        uint64_t before = offset - is_in_call - segment.p_vaddr;
        struct nearby_code code = {file->reader,
                                   {bytes_at, file},
                                   file->is_32_bit,
                                   segment.p_vaddr + less(before, NEARBY_ENTRY_BYTES - 1)};
        if (before < segment.p_filesz && !nearby_entry_frame(code, offset, is_in_call, &frame))
            return (struct x86_frame){0};
    }
    return frame;
}

struct x86_frame code_file_frame(struct code_file *file, uint64_t offset, bool is_in_call)
{
    struct address_space code = {bytes_at, file};
    if (!file->reader)
        file->reader = x86_frame_reader_create(code, file->is_32_bit);
    size_t count = file->frames.count;
    struct x86_frame *frame =
        file->reader ? keyed_table_put(&file->frames, KEY_OF_ID(2 * offset + is_in_call)) : NULL;
    file->samples->failed |= !frame;
    if (frame && file->frames.count > count)
        *frame = read_frame(file, offset, is_in_call);
    return frame && frame->is_exact ? *frame : (struct x86_frame){0};
}

bool code_file_function(struct code_file *file, uint64_t offset, uint64_t *start)
{
    struct symbol function = {0};
    if (!file->extents.count)
        file->samples->failed |= !elf_read_unwind_extents(&file->extents, file->binary.image);
    bool is_found = symbol_table_at(&file->extents, offset, &function, NULL);
    *start = function.offset;
    return is_found;
}
