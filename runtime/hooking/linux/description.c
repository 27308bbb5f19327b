#include "runtime/hooking/description.h"

#include "core/base/path.h"
#include "core/objects/eh_frame.h"
#include "core/objects/elf_imports.h"
#include "core/objects/elf_sections.h"
#include "runtime/platform/text.h"

static bool has_section(struct span image, const char *name)
{
    struct elf_section section;
    return elf_find_section(image, name, &section);
}

bool description_has_runtime(const struct module *module)
{
    return module == modules_find((uintptr_t)has_section);
}

const char *description_objection(struct module *module)
{
    struct span base = path_base(buffer_span(&module->path));
    bool is_ours = description_has_runtime(module);
    if (span_starts_with(base, "linux-vdso") || span_starts_with(base, "ld-linux") ||
        span_starts_with(base, "libtrace-") || (is_ours && !module_is_program(module)))
        return "";
    struct span image = module_image(module);
    if (!image.bytes)
        return "its file is gone, unreadable or replaced";
    if (!is_ours && has_section(image, "trace_hooks"))
        return "it has a runtime of its own";
    if (has_section(image, ".note.go.buildid") || has_section(image, ".gopclntab"))
        return "it is written in Go, whose stacks have no room for hooks";
    return NULL;
}

static bool is_hook(struct span name)
{
    return span_starts_with(name, "__cyg_profile_func_") || span_starts_with(name, "trace_hook_") ||
           span_equal(name, span_of_text("__fentry__")) ||
           span_equal(name, span_of_text("__return__")) ||
           span_equal(name, span_of_text("trace_module_changed"));
}

static bool look_for_hook(void *is_found, const struct elf_import *import)
{
    *(bool *)is_found = !import->is_own && is_hook(import->name);
    return !*(bool *)is_found;
}

bool description_is_instrumented(const struct module *module)
{
    struct os_file_info info;
    struct span image = os_map_for_reading(
        module_is_program(module) ? os_program_file() : (const char *)module->path.data, &info);
    bool is_found = false;
    elf_each_import(image, look_for_hook, &is_found);
    os_unmap_file(image);
    return is_found;
}

static bool pass_export(void *visit, struct span name, uint64_t entry_offset)
{
    (void)entry_offset;
    (*(void (**)(struct span))visit)(name);
    return true;
}

void description_each_export(struct module *module, void (*visit)(struct span name))
{
    elf_each_export(module_names(module), pass_export, &visit);
}

static bool is_code(const Elf64_Shdr *header)
{
    return header->sh_flags & SHF_ALLOC && header->sh_flags & SHF_EXECINSTR;
}

static struct span constants_at(void *context, uint64_t address)
{
    const struct description *description = context;
    struct sections sections = sections_of(description->image);
    uint64_t offset = address - description->module->bias;
    Elf64_Shdr header;
    for (uint64_t i = 0; section_header(&sections, i, &header); i++)
        if (header.sh_flags & SHF_ALLOC && offset - header.sh_addr < header.sh_size &&
            header.sh_type != SHT_NOBITS)
            return span_from(section_bytes(&sections, i), offset - header.sh_addr);
    return (struct span){0};
}

static uint64_t number_of_frame(const uint8_t *entry, uint64_t address, struct frame_rule *rule)
{
    uint64_t start;
    if (!entry || !eh_frame_rule(entry, address, rule, &start))
        return FRAME_UNKNOWN;
    if (rule->base == FRAME_BASE_SP && rule->offset == 8)
        return FRAME_EMPTY;
    return (uint64_t)rule->offset << 32 | (uint32_t)rule->saved_fp_offset << 8 | (rule->base + 2);
}

/* As eh_frame_row. */
static const uint8_t *frame_row(const struct description *description, uint32_t row,
                                uint64_t *start)
{
    if (description->frame_index)
        return eh_frame_row(description->frame_index, row, start);
    if (row >= description->listed_frames.count)
        return NULL;
    const struct symbol_entry *listed = (const void *)description->listed_frames.entries.data;
    *start = description->module->bias + listed[row].offset;
    return description->frames + listed[row].unit;
}

static const uint8_t *find_frame(const struct description *description, uint64_t address)
{
    if (description->frame_index)
        return eh_frame_find_indexed(description->frame_index, address);
    uint32_t end = 0;
    uint64_t start = 0;
    for (uint32_t high = (uint32_t)description->listed_frames.count; end < high;) {
        uint32_t middle = end + (high - end) / 2;
        if (frame_row(description, middle, &start) && start <= address)
            end = middle + 1;
        else
            high = middle;
    }
    return end ? frame_row(description, end - 1, &start) : NULL;
}

static uint64_t frame_at(void *context, uint64_t address)
{
    struct frame_rule rule;
    return number_of_frame(find_frame(context, address), address, &rule);
}

static void add_offset(struct buffer *offsets, const struct plan_input *input, uint64_t address)
{
    if (address - input->address < input->code.bytes)
        buffer_put(offsets, &(uint32_t){(uint32_t)(address - input->address)}, sizeof(uint32_t));
}

/* The code is copied, because its sections need not lie in the file as they do in memory. */
static const char *read_code(struct description *description, const struct sections *sections)
{
    uint64_t start = UINT64_MAX, end = 0;
    Elf64_Shdr header;
    for (uint64_t i = 0; section_header(sections, i, &header); i++) {
        start = is_code(&header) && header.sh_addr < start ? header.sh_addr : start;
        end = is_code(&header) && header.sh_addr + header.sh_size > end
                  ? header.sh_addr + header.sh_size
                  : end;
    }
    const struct module *module = description->module;
    if (start >= end || start + module->bias < module->start || end + module->bias > module->end)
        return "its file does not list the sections of its code";
    if (end - start >= ORIGIN_LIMIT_BYTES)
        return "it has more than 1 GiB of code";
    uint8_t *code = buffer_reserve(&description->code, end - start + 1);
    if (!code)
        return "out of memory";
    for (uint64_t i = 0; section_header(sections, i, &header); i++) {
        struct span bytes = section_bytes(sections, i);
        if (is_code(&header) && bytes.data)
            memcpy(code + header.sh_addr - start, bytes.data, bytes.bytes);
    }
    description->input.address = start + module->bias;
    description->input.code = (struct span){code, end - start};
    return NULL;
}

/* Relocations and exports hold addresses in the file just as tables of pointers do. In code that
 * can be loaded anywhere, constants hold none. */
static void read_pointers(struct description *description, const struct sections *sections)
{
    struct plan_input *input = &description->input;
    Elf64_Shdr header;
    for (uint64_t i = 0; section_header(sections, i, &header); i++) {
        bool may_hold = header.sh_flags & SHF_WRITE || header.sh_type == SHT_RELA ||
                        header.sh_type == SHT_DYNSYM || input->has_fixed_address;
        struct span words = section_bytes(sections, i);
        if (!may_hold || !(header.sh_flags & SHF_ALLOC) || is_code(&header) ||
            span_starts_with(section_name(sections, &header), ".eh_frame"))
            continue;
        for (size_t at = -header.sh_addr % 8; at + 8 <= words.bytes; at += 8)
            add_offset(&input->pointers, input,
                       span_fixed(words, at, 8) + description->module->bias);
    }
}

static bool is_in_stubs(const struct description *description, uint64_t address)
{
    return address - description->stubs.start < description->stubs.end - description->stubs.start;
}

static void find_stubs(struct description *description, const struct sections *sections)
{
    struct os_range *stubs = &description->stubs;
    Elf64_Shdr header;
    for (uint64_t i = 0; section_header(sections, i, &header); i++) {
        struct span name = section_name(sections, &header);
        uint64_t start = header.sh_addr + description->module->bias;
        if (!span_starts_with(name, ".plt") && !span_starts_with(name, ".iplt"))
            continue;
        /* Linkers keep these sections together, but for padding. */
        if (!stubs->end || start - stubs->end < OS_PAGE_BYTES)
            *stubs = (struct os_range){stubs->end ? stubs->start : start, start + header.sh_size};
    }
}

static void add_part(struct description *description, uint64_t start, uint64_t bytes,
                     unsigned flags, enum refusal refusal)
{
    struct plan_input *input = &description->input;
    const struct plan_part *end = (const void *)(input->parts.data + input->parts.bytes);
    uint64_t offset = start - input->address;
    if (!bytes || offset >= input->code.bytes || bytes > input->code.bytes - offset ||
        is_in_stubs(description, start))
        return;
    if (input->parts.bytes && offset < end[-1].start + end[-1].bytes) {
        add_offset(&input->landings, input, start);
        return;
    }
    if (memcmp((const void *)start, (const uint8_t *)input->code.data + offset, bytes) != 0)
        refusal = REFUSED_CHANGED;
    buffer_put(&input->parts,
               &(struct plan_part){(uint32_t)offset, (uint32_t)bytes, (uint8_t)flags,
                                   .refusal = (uint8_t)refusal},
               sizeof(struct plan_part));
}

static bool read_landing_pads(struct description *description, const struct frame_extent *extent,
                              struct buffer *pads)
{
    pads->bytes = 0;
    bool is_understood =
        !extent->handlers ||
        eh_frame_landing_pads(constants_at(description, extent->handlers), extent->start, pads);
    for (size_t i = 0; i < pads->bytes / sizeof(struct landing_pad); i++)
        add_offset(&description->input.landings, &description->input,
                   ((const struct landing_pad *)pads->data)[i].address);
    return is_understood;
}

/* A real function starts with nothing on the stack but its return address. */
static unsigned flags_of_entry(const uint8_t *entry, uint64_t start)
{
    struct frame_rule rule;
    uint64_t frame = number_of_frame(entry, start, &rule);
    if (frame == FRAME_UNKNOWN || rule.is_outermost || rule.base == FRAME_BASE_UNKNOWN)
        return PART_IS_FOREIGN;
    return frame == FRAME_EMPTY ? 0 : PART_IS_FRAGMENT;
}

/* The suffix may have a number. Rust writes two dots for the `::` in a path such as a::cold::B. */
static bool is_cold_part(struct span symbol)
{
    return span_ends_with(symbol, ".cold") ||
           span_fixed(text_after(symbol, ".cold."), 0, 1) - '0' < 10;
}

/* Adds the functions that have a symbol but no unwind table, up to an address. Returns the flags
 * that a symbol at that address gives. */
static unsigned add_symbols_to(struct description *description, const struct symbol_table *symbols,
                               size_t *next, uint64_t address)
{
    unsigned flags = 0;
    for (; *next < symbols->count; ++*next) {
        struct symbol symbol = symbol_table_item(symbols, *next);
        uint64_t start = description->module->bias + symbol.offset;
        if (start > address)
            break;
        unsigned own = is_cold_part(symbol.symbol) ? PART_IS_FRAGMENT : PART_IS_NAMED;
        if (start == address)
            flags |= own;
        else if (symbol.bytes <= address - start && !symbol.is_import)
            add_part(description, start, symbol.bytes, own, NOT_REFUSED);
    }
    return flags;
}

static void read_parts(struct description *description, const struct symbol_table *symbols)
{
    struct buffer pads = {0};
    size_t next = 0;
    uint64_t start;
    const uint8_t *entry;
    for (uint32_t row = 0; (entry = frame_row(description, row, &start)); row++) {
        struct frame_extent extent;
        if (!eh_frame_extent(entry, start, &extent))
            continue;
        unsigned flags =
            add_symbols_to(description, symbols, &next, start) | flags_of_entry(entry, start);
        add_part(description, start, extent.bytes, flags,
                 read_landing_pads(description, &extent, &pads) ? NOT_REFUSED : REFUSED_HANDLERS);
    }
    add_symbols_to(description, symbols, &next, UINT64_MAX);
    description->input.landings.failed |= pads.failed;
    buffer_deinit(&pads);
}

/* The kernel restarts such a sequence only while a thread stands at its very addresses. */
static void refuse_restartable_sequences(struct description *description)
{
    enum { SEQUENCE_BYTES = 32, START_AT = 8 };
    struct plan_input *input = &description->input;
    struct elf_section list = {0};
    elf_find_section(description->image, "__rseq_cs", &list);
    for (size_t at = 0; at + SEQUENCE_BYTES <= list.bytes.bytes; at += SEQUENCE_BYTES) {
        uint64_t start =
            *(const uint64_t *)(description->module->bias + list.address + at + START_AT);
        for (size_t i = 0; i < input->parts.bytes / sizeof(struct plan_part); i++) {
            struct plan_part *part = (struct plan_part *)input->parts.data + i;
            if (start - input->address - part->start < part->bytes)
                part->refusal = REFUSED_DATA;
        }
    }
}

static bool find_first_import(void *first, const struct elf_import *import)
{
    *(uint64_t *)first = import->offset < *(uint64_t *)first ? import->offset : *(uint64_t *)first;
    return true;
}

static bool add_import(void *context, const struct elf_import *import)
{
    struct description *description = context;
    uint64_t address = description->module->bias + import->offset;
    uint8_t *kind = address < description->module->end
                        ? buffer_item(&description->input.imports,
                                      (address - description->input.imports_address) / 8, 1)
                        : NULL;
    if (kind && address % 8 == 0)
        *kind = is_hook(import->name) ? IMPORT_OF_HOOK
                : import->is_own
                    ? IMPORT_OF_HOOKED
                    : (uint8_t)description->judge_import(description, import->name, address);
    return true;
}

const char *description_fill(struct description *description)
{
    struct module *module = description->module;
    struct plan_input *input = &description->input;
    description->image = module_image(module);
    struct sections sections = sections_of(description->image);
    const struct symbol_table *symbols = naming_symbols(description->naming, module);
    const char *problem = symbols ? read_code(description, &sections) : "out of memory";
    if (problem)
        return problem;
    struct elf_section index;
    if (elf_find_section(description->image, ".eh_frame_hdr", &index))
        description->frame_index = (const uint8_t *)(module->bias + index.address);
    else if (elf_find_section(description->image, ".eh_frame", &index))
        description->frames = (const uint8_t *)(module->bias + index.address);
    if (description->frames &&
        !elf_read_unwind_extents(&description->listed_frames, description->image))
        return "out of memory";
    input->has_fixed_address = !module->bias;
    input->mapping_unit_bytes = OS_PAGE_BYTES;
    input->context = description;
    input->constants_at = constants_at;
    input->frame_at = frame_at;
    find_stubs(description, &sections);
    read_parts(description, symbols);
    refuse_restartable_sequences(description);
    read_pointers(description, &sections);
    uint64_t first = UINT64_MAX;
    elf_each_import(description->image, find_first_import, &first);
    input->imports_address = module->bias + first;
    elf_each_import(description->image, add_import, description);
    return NULL;
}

/* runtime/link/unwinders.h serves the program's unwinders. */
void description_add_unwind_table(struct description *description, struct plan *plan)
{
    (void)description, (void)plan;
}

bool description_register_unwind_table(const struct description *description, uint64_t trampolines)
{
    (void)description, (void)trampolines;
    return true;
}
