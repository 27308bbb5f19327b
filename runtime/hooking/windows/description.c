#include "runtime/hooking/description.h"

#include "core/base/array.h"
#include "core/base/cursor.h"
#include "core/base/path.h"
#include "core/hooking/pe/pe_frames.h"
#include "core/hooking/pe/pe_parts.h"
#include "core/objects/pe/pe_imports.h"
#include "runtime/hooking/hooked_modules.h"

/* Slots that lie further apart than this belong to a damaged file. */
enum { SLOTS_REACH_BYTES = 1 << 30 };

enum { MACHINE_X64 = 0x8664 };

static bool is_named(const struct module *module, struct span name)
{
    return span_equal_in_any_case(path_last_part(buffer_span(&module->path)), name);
}

bool description_has_runtime(const struct module *module)
{
    return module == modules_find((uintptr_t)description_has_runtime);
}

const char *description_objection(struct module *module)
{
    static const char *const NEEDED[] = {"ntdll.dll", "kernel32.dll", "kernelbase.dll"};
    if (module == modules_find((uintptr_t)is_named))
        return "";
    for (size_t i = 0; i < COUNT_OF(NEEDED); i++)
        if (is_named(module, span_of_text(NEEDED[i])))
            return "the hooks themselves need it; calls into it have rows";
    struct pe pe = pe_of(module_image(module), false);
    if (!pe.image.bytes)
        return "its file is gone, unreadable or replaced";
    if (span_fixed(pe.header, 4, 2) != MACHINE_X64 || pe_directory(&pe, PE_DOT_NET).bytes)
        return "it is a .NET assembly, or has other code than that of x64";
    return pe_is_of_go(&pe) ? "it is written in Go, whose stacks have no room for hooks" : NULL;
}

static bool is_of_runtime(const struct pe_import *import)
{
    return span_equal_in_any_case(import->library, span_of_text("trace.dll"));
}

static bool is_hook(const struct pe_import *import)
{
    return is_of_runtime(import) && span_starts_with(import->name, "_");
}

static void look_for_hook(void *is_found, const struct pe_import *import)
{
    *(bool *)is_found |= is_hook(import);
}

bool description_is_instrumented(const struct module *module)
{
    struct pe pe = pe_of(module_image((struct module *)module), false);
    bool is_found = false;
    pe_each_import(&pe, look_for_hook, &is_found);
    return is_found;
}

/* An import names its library, so it is judged by that and not by who else exports its name. */
void description_each_export(struct module *module, void (*visit)(struct span name))
{
    (void)module, (void)visit;
}

struct slots {
    struct description *description;
    uint64_t first;
    struct span library;
    bool is_reporting; /* that library's functions report their own calls */
};

static bool reports_calls(struct span library)
{
    for (const struct module *module = modules_first(); module; module = module->next)
        if (!module->is_retired && is_named(module, library))
            return module->hooking && module->hooking->wants;
    return false;
}

static void find_first_slot(void *context, const struct pe_import *import)
{
    struct slots *slots = context;
    slots->first = import->slot < slots->first ? import->slot : slots->first;
}

static void add_import(void *context, const struct pe_import *import)
{
    struct slots *slots = context;
    struct description *description = slots->description;
    uint64_t distance = import->slot - slots->first;
    uint8_t *kind = distance < SLOTS_REACH_BYTES && distance % 8 == 0
                        ? buffer_item(&description->input.imports, distance / 8, 1)
                        : NULL;
    if (!kind)
        return;
    if (slots->library.data != import->library.data)
        slots->is_reporting = reports_calls(import->library);
    slots->library = import->library;
    *kind = is_hook(import)         ? IMPORT_OF_HOOK
            : is_of_runtime(import) ? IMPORT_WITHOUT_ROW
            : slots->is_reporting
                ? IMPORT_OF_HOOKED
                : (uint8_t)description->judge_import(description, import->name,
                                                     description->module->bias + import->slot);
}

static struct span constants_at(void *context, uint64_t address)
{
    const struct description *description = context;
    return pe_bytes_at(&description->pe, address - description->module->bias);
}

static uint64_t frame_at(void *context, uint64_t address)
{
    const struct description *description = context;
    return pe_frame_at(&description->pe, address - description->module->bias);
}

/* Breakpoints and other software's hooks show as such changes. */
static void refuse_changed_parts(struct plan_input *input)
{
    for (size_t i = 0; i < input->parts.bytes / sizeof(struct plan_part); i++) {
        struct plan_part *part = (struct plan_part *)input->parts.data + i;
        if (!part->refusal &&
            memcmp((const uint8_t *)input->address + part->start,
                   (const uint8_t *)input->code.data + part->start, part->bytes) != 0)
            part->refusal = REFUSED_CHANGED;
    }
}

const char *description_fill(struct description *description)
{
    struct module *module = description->module;
    struct plan_input *input = &description->input;
    description->pe = pe_of(module_image(module), false);
    const struct symbol_table *symbols = naming_symbols(description->naming, module);
    if (!symbols ||
        !pe_find_parts(&description->pe, symbols, module->bias, input, &description->code))
        return "out of memory";
    refuse_changed_parts(input);
    input->marks_jumps = true;
    input->mapping_unit_bytes = 1 << 16;
    input->context = description;
    input->constants_at = constants_at;
    input->frame_at = frame_at;
    struct slots slots = {.description = description, .first = UINT64_MAX};
    pe_each_import(&description->pe, find_first_slot, &slots);
    input->imports_address = module->bias + slots.first;
    pe_each_import(&description->pe, add_import, &slots);
    return NULL;
}
