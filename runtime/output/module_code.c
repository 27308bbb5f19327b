#include "runtime/output/module_code.h"

#include <elf.h>
#include <string.h>

#include "core/cursor.h"
#include "runtime/output/naming.h"
#include "runtime/platform/linux/eh_frame.h"
#include "runtime/platform/text.h"

enum { STUB_INSTRUCTIONS = 3 };

static struct span from_offset(struct span whole, uint64_t offset)
{
    struct cursor cursor = cursor_over(whole);
    cursor_take(&cursor, offset);
    return cursor_take(&cursor, cursor.left);
}

static bool read_item(struct span table, uint64_t index, void *item, size_t bytes)
{
    struct span rest = from_offset(table, index * bytes);
    if (rest.bytes >= bytes)
        memcpy(item, rest.data, bytes);
    return rest.bytes >= bytes;
}

bool module_code_init(struct module_code *code, struct module *module)
{
    *code = (struct module_code){.module = module, .image = module_image(module)};
    Elf64_Ehdr file;
    if (!read_item(code->image, 0, &file, sizeof file))
        return false;
    struct cursor headers = cursor_over(from_offset(code->image, file.e_phoff));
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
    struct cursor file = cursor_over(from_offset(code->image, segment.p_offset));
    return from_offset(cursor_take(&file, segment.p_filesz), offset - segment.p_vaddr);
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

/* A function starts with nothing on the stack but its return address. */
static bool starts_inside_frame(const uint8_t *entry, uint64_t start)
{
    struct frame_rule rule;
    return !eh_frame_rule(entry, start, &rule, &start) || rule.base != FRAME_BASE_SP ||
           rule.offset != 8;
}

bool module_code_part(const struct module_code *code, uint64_t address, struct code_part *part)
{
    if (!module_code_text(code, address).bytes)
        return false;
    const uint8_t *entry = find_frame_entry(code, address);
    struct frame_extent extent = {0};
    bool has_extent = entry && eh_frame_extent(entry, address, &extent);
    *part = (struct code_part){extent.start,
                               extent.bytes,
                               extent.handlers,
                               {0},
                               has_extent && starts_inside_frame(entry, extent.start)};

    struct named_function named = naming_look_up(address);
    if (named.module == code->module && named.function.bytes) {
        uint64_t start = code->module->bias + named.function.offset;
        if (has_extent && start != extent.start)
            return false;
        part->start = start;
        part->bytes = named.function.bytes;
        part->symbol = named.function.symbol;
        part->is_fragment |= text_after(part->symbol, ".cold").data != NULL;
    }
    return address - part->start < part->bytes &&
           module_code_text(code, part->start).bytes >= part->bytes;
}

bool module_code_is_in_got(const struct module_code *code, uint64_t address)
{
    return address % 8 == 0 &&
           address - code->module->bias - code->got.address < code->got.bytes.bytes;
}

/* Some linkers' PLT slots put their number into r11 first. */
bool module_code_stub(struct span text, uint64_t address, struct x86_effect *jump)
{
    struct x86_instruction instruction;
    for (int i = 0; i < STUB_INSTRUCTIONS && x86_decode(text, &instruction); i++) {
        *jump = x86_effect_of(&instruction, address);
        if (jump->flow == X86_JUMP)
            return jump->reference == X86_VALUE || jump->reference == X86_POINTER;
        if (!jump->does_nothing && !(jump->transfer == X86_SET && jump->to.reg == X86_R11))
            return false;
        text = from_offset(text, instruction.bytes);
        address += instruction.bytes;
    }
    return false;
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
    struct span rest = from_offset(code->names.bytes, symbol.st_name);
    size_t bytes = 0;
    while (bytes < rest.bytes && ((const char *)rest.data)[bytes])
        bytes++;
    return (struct span){rest.data, bytes};
}

static bool import_may_return(struct span name)
{
    static const char *const endings[] = {
        "abort",       "exit",          "_exit",          "_Exit",           "longjmp",
        "_longjmp",    "siglongjmp",    "__longjmp_chk",  "__assert_fail",   "__stack_chk_fail",
        "__cxa_throw", "__cxa_rethrow", "_Unwind_Resume", "_ZSt9terminatev",
    };
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        if (span_equal(name, span_of_text(endings[i])))
            return false;
    return !(text_after(name, "_ZSt").data && text_after(name, "__throw_").data);
}

bool module_code_may_return(const struct module_code *code, const struct x86_effect *call)
{
    if (call->reference != X86_VALUE)
        return true;
    struct span text = module_code_text(code, call->address);
    struct x86_effect effect;
    if (module_code_stub(text, call->address, &effect))
        return effect.reference != X86_POINTER ||
               import_may_return(module_code_import(code, effect.address));
    struct code_part part;
    if (!module_code_part(code, call->address, &part) || part.start != call->address)
        return true;
    struct x86_instruction instruction;
    effect.flow = X86_GO_ON;
    for (uint64_t at = 0; at < part.bytes; at += instruction.bytes) {
        if (!x86_decode(from_offset(text, at), &instruction))
            return true;
        effect = x86_effect_of(&instruction, part.start + at);
        bool stays = effect.reference == X86_VALUE && effect.address - part.start < part.bytes;
        if (effect.flow == X86_RETURN ||
            ((effect.flow == X86_JUMP || effect.flow == X86_BRANCH) && !stays))
            return true;
    }
    /* Hand-written code may run on into the next function. */
    return effect.flow == X86_GO_ON || effect.flow == X86_BRANCH;
}
