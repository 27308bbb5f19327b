/* The parts of module_code.h that read a PE file. */
#include "core/base/cursor.h"
#include "runtime/patch/x86/module_code.h"
#include "runtime/platform/windows/unwind_info.h"

bool module_code_init(struct module_code *code, struct module *module, struct naming *naming)
{
    struct span image = module_image(module);
    *code = (struct module_code){
        .module = module, .naming = naming, .image = image, .pe = pe_of(image, false)};
    return code->pe.image.bytes != 0;
}

static struct pe_section section_at(const struct module_code *code, uint64_t address)
{
    return pe_section_holding(&code->pe, address - code->module->bias);
}

struct span module_code_text(const struct module_code *code, uint64_t address)
{
    return section_at(code, address).is_code ? pe_bytes_at(&code->pe, address - code->module->bias)
                                             : (struct span){0};
}

struct span module_code_data(const struct module_code *code, uint64_t address)
{
    size_t bytes = pe_bytes_at(&code->pe, address - code->module->bias).bytes;
    return (struct span){bytes ? (const void *)address : NULL, bytes};
}

/* Linkers put the pointers to other modules' functions among the constants. */
bool module_code_is_in_got(const struct module_code *code, uint64_t address)
{
    struct pe_section section = section_at(code, address);
    struct span slots = pe_directory(&code->pe, PE_SLOTS);
    const uint8_t *stored = pe_bytes_at(&code->pe, address - code->module->bias).data;
    return address % 8 == 0 && stored &&
           ((!section.is_code && !section.is_writable) ||
            (uintptr_t)stored - (uintptr_t)slots.data < slots.bytes);
}

/* Imports are bound as the module loads, so none is wanted by its name. */
struct span module_code_import(const struct module_code *code, uint64_t pointer)
{
    (void)code, (void)pointer;
    return (struct span){0};
}

bool module_code_extent(const struct module_code *code, uint64_t address, struct code_part *part)
{
    (void)code;
    struct unwind_extent extent;
    *part = (struct code_part){0};
    if (!unwind_info_extent(address, &extent))
        return false;
    *part = (struct code_part){
        extent.start, extent.first_part_bytes, extent.handlers, {0}, extent.starts_inside_frame};
    return true;
}
