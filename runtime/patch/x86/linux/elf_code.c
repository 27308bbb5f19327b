/* The parts of module_code.h that read an ELF file. */
#include <elf.h>

#include "core/base/cursor.h"
#include "core/objects/eh_frame.h"
#include "runtime/patch/x86/module_code.h"

static bool read_item(struct span table, uint64_t index, void *item, size_t bytes)
{
    return span_copy_out(item, table, index * bytes, bytes);
}

bool module_code_init(struct module_code *code, struct module *module, struct naming *naming)
{
    *code = (struct module_code){.module = module, .naming = naming, .image = module_image(module)};
    Elf64_Ehdr file;
    if (!read_item(code->image, 0, &file, sizeof file))
        return false;
    struct cursor headers = cursor_over(span_from(code->image, file.e_phoff));
    code->segments = cursor_take(&headers, file.e_phnum * sizeof(Elf64_Phdr));
    elf_find_section(code->image, ".got", &code->got);
    elf_find_section(code->image, ".eh_frame_hdr", &code->frame_index);
    elf_find_section(code->image, ".rela.plt", &code->imports);
    elf_find_section(code->image, ".dynsym", &code->symbols);
    elf_find_section(code->image, ".dynstr", &code->names);
    /* Without section headers, landing pads would go unseen. */
    return elf_find_section(code->image, ".eh_frame", &code->frames);
}

static bool find_segment(const struct module_code *code, uint64_t offset, uint32_t flag,
                         Elf64_Phdr *segment)
{
    for (uint64_t i = 0; read_item(code->segments, i, segment, sizeof *segment); i++)
        if (segment->p_type == PT_LOAD && offset - segment->p_vaddr < segment->p_filesz)
            return segment->p_flags & flag;
    return false;
}

struct span module_code_text(const struct module_code *code, uint64_t address)
{
    uint64_t offset = address - code->module->bias;
    Elf64_Phdr segment;
    if (!find_segment(code, offset, PF_X, &segment))
        return (struct span){0};
    struct cursor file = cursor_over(span_from(code->image, segment.p_offset));
    return span_from(cursor_take(&file, segment.p_filesz), offset - segment.p_vaddr);
}

struct span module_code_data(const struct module_code *code, uint64_t address)
{
    uint64_t offset = address - code->module->bias;
    Elf64_Phdr segment;
    if (!find_segment(code, offset, PF_R, &segment))
        return (struct span){0};
    return (struct span){(const void *)address, segment.p_vaddr + segment.p_filesz - offset};
}

static const uint8_t *find_frame_entry(const struct module_code *code, uint64_t address)
{
    uint64_t bias = code->module->bias;
    if (code->frame_index.bytes.bytes)
        return eh_frame_find_indexed((const uint8_t *)(bias + code->frame_index.address), address);
    return eh_frame_find_unindexed(
        (struct span){(const void *)(bias + code->frames.address), code->frames.bytes.bytes},
        address);
}

/* A real function starts with nothing on the stack but its return address. Code that starts with
 * more is a fragment of another function. */
static bool starts_inside_frame(const uint8_t *entry, uint64_t start)
{
    struct frame_rule rule;
    return !eh_frame_rule(entry, start, &rule, &start) || rule.base != FRAME_BASE_SP ||
           rule.offset != 8;
}

struct span module_code_import(const struct module_code *code, uint64_t pointer)
{
    const struct span imports = code->imports.bytes;
    uint64_t offset = pointer - code->module->bias;
    Elf64_Rela import;
    Elf64_Sym symbol;
    if (!read_item(imports, 0, &import, sizeof import))
        return (struct span){0};
    /* Linkers list the pointers in order, as a rule. */
    bool is_found = offset >= import.r_offset &&
                    read_item(imports, (offset - import.r_offset) / 8, &import, sizeof import) &&
                    import.r_offset == offset;
    for (uint64_t i = 0; !is_found && read_item(imports, i, &import, sizeof import); i++)
        is_found = import.r_offset == offset;
    if (!is_found ||
        !read_item(code->symbols.bytes, ELF64_R_SYM(import.r_info), &symbol, sizeof symbol) ||
        symbol.st_shndx != SHN_UNDEF)
        return (struct span){0};
    return span_text_at(code->names.bytes, symbol.st_name);
}

bool module_code_is_in_got(const struct module_code *code, uint64_t address)
{
    return address % 8 == 0 &&
           address - code->module->bias - code->got.address < code->got.bytes.bytes;
}

bool module_code_extent(const struct module_code *code, uint64_t address, struct code_part *part)
{
    const uint8_t *entry = find_frame_entry(code, address);
    struct frame_extent extent = {0};
    bool has_extent = entry && eh_frame_extent(entry, address, &extent);
    *part = (struct code_part){extent.start,
                               extent.bytes,
                               extent.handlers,
                               {0},
                               has_extent && starts_inside_frame(entry, extent.start)};
    return has_extent;
}
