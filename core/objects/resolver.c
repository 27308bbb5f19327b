#include "core/objects/resolver.h"

#include "core/base/path.h"
#include "core/objects/elf.h"
#include "core/objects/elf_ifunc.h"
#include "core/objects/elf_imports.h"
#include "core/objects/pe/pe_imports.h"

static bool find_module(const struct resolver *resolver, uint64_t address,
                        struct resolver_module *module)
{
    for (module->handle = NULL; resolver->next_module(resolver->context, module);)
        if (address >= module->start && address < module->end)
            return true;
    return false;
}

typedef bool export_finder(struct span image, struct span name, uint64_t *offset);

/* The runtime defines some functions of the C library, but only passes their calls on. */
static bool exports(const struct resolver *resolver, void *module, export_finder *find,
                    struct span symbol, uint64_t *offset)
{
    struct span image = resolver->image_of(resolver->context, module);
    uint64_t unused;
    return find(image, symbol, offset) && !find(image, span_of_text(RUNTIME_EXPORT), &unused);
}

/* The loader binds an import to the oldest module that exports the symbol. Returns that module's
 * handle, or NULL if no module exports the symbol. */
static void *find_exporter(const struct resolver *resolver, export_finder *find, struct span symbol,
                           uint64_t *offset)
{
    for (uint64_t first_id = 0;;) {
        struct resolver_module oldest = {0};
        for (struct resolver_module module = {0};
             resolver->next_module(resolver->context, &module);)
            if (module.id >= first_id && (!oldest.handle || module.id < oldest.id))
                oldest = module;
        if (!oldest.handle || exports(resolver, oldest.handle, find, symbol, offset))
            return oldest.handle;
        first_id = oldest.id + 1;
    }
}

static struct resolved_function library_call(void *module, uint64_t offset, struct span symbol)
{
    return (struct resolved_function){
        module, {offset, 1, .symbol = symbol}, .is_known = true, .is_library_call = true};
}

static bool find_entry(struct span image, struct span name, uint64_t *offset)
{
    struct pe pe = pe_of(image, false);
    return pe.image.bytes ? (*offset = pe_find_export_entry(&pe, name)) != 0
                          : elf_find_export_entry(image, name, offset);
}

/* Whether there is an import or an entry at an offset. An import by ordinal has no name. */
static bool name_at(struct span image, uint64_t offset, struct span *name)
{
    struct pe pe = pe_of(image, false);
    struct pe_import import;
    *name = pe.image.bytes ? pe_export_name(&pe, offset) : elf_name_at(image, offset);
    if (name->bytes || !pe_import_at(&pe, offset, &import))
        return name->bytes != 0;
    *name = import.name;
    return true;
}

/* On Windows an import names its DLL, which may pass the call on to another. The name of an API set
 * is that of no DLL. */
static void *find_named_library(const struct resolver *resolver, struct resolved_function slot,
                                uint64_t *entry)
{
    struct pe pe = pe_of(resolver->image_of(resolver->context, slot.module), false);
    struct pe_import import;
    if (!pe_import_at(&pe, slot.function.offset, &import))
        return NULL;
    for (struct resolver_module module = {0}; resolver->next_module(resolver->context, &module);) {
        pe = pe_of(resolver->image_of(resolver->context, module.handle), false);
        if (span_equal_in_any_case(pe_library_name(&pe), import.library) &&
            (*entry = import.name.bytes ? pe_find_export_entry(&pe, import.name)
                                        : pe_find_ordinal(&pe, import.ordinal)))
            return module.handle;
    }
    return NULL;
}

static struct resolved_function follow_import(const struct resolver *resolver, uint64_t address,
                                              struct resolved_function import)
{
    struct span symbol = import.function.symbol;
    struct resolver_module bound;
    uint64_t offset;
    void *exporter = find_named_library(resolver, import, &offset);
    if (!exporter)
        exporter = resolver->bound_to &&
                           find_module(resolver, resolver->bound_to(address), &bound) &&
                           exports(resolver, bound.handle, find_entry, symbol, &offset)
                       ? bound.handle
                       : find_exporter(resolver, find_entry, symbol, &offset);
    return exporter ? resolver_find_in(resolver, exporter, offset, NULL) : import;
}

struct resolved_function resolver_find_in(const struct resolver *resolver, void *module,
                                          uint64_t offset, struct buffer *aliases)
{
    struct span name;
    if (module && name_at(resolver->image_of(resolver->context, module), offset, &name))
        return library_call(module, offset, name);
    const struct symbol_table *symbols =
        module ? resolver->symbols_of(resolver->context, module) : NULL;
    struct symbol function;
    if (!symbols || !symbol_table_at(symbols, offset, &function, aliases))
        return (struct resolved_function){.module = module, .function.offset = offset};
    uint64_t distance = offset - function.offset;
    return (struct resolved_function){module, function, true, false,
                                      distance < function.bytes ? distance : 0};
}

struct resolved_function resolver_find(const struct resolver *resolver, uint64_t address,
                                       struct buffer *aliases)
{
    struct resolver_module module;
    if (!find_module(resolver, address, &module))
        return (struct resolved_function){.function.offset = address};
    uint64_t offset = elf_ifunc_follow(resolver->image_of(resolver->context, module.handle),
                                       address - module.bias);
    size_t earlier_bytes = aliases ? aliases->bytes : 0;
    struct resolved_function found = resolver_find_in(resolver, module.handle, offset, aliases);
    if (found.is_library_call)
        return follow_import(resolver, address, found);

    /* In a program that is not position-independent, the address of a library's function is the
     * program's own PLT slot for that function. */
    void *exporter = found.function.is_import
                         ? find_exporter(resolver, elf_find_export, found.function.symbol, &offset)
                         : NULL;
    if (!exporter)
        return found;
    if (aliases)
        aliases->bytes = earlier_bytes;
    return resolver_find_in(resolver, exporter, offset, aliases);
}
