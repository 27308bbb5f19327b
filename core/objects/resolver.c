#include "core/objects/resolver.h"

#include "core/objects/elf.h"
#include "core/objects/elf_ifunc.h"

static bool find_module(const struct resolver *resolver, uint64_t address,
                        struct resolver_module *module)
{
    for (module->handle = NULL; resolver->next_module(resolver->context, module);)
        if (address >= module->start && address < module->end)
            return true;
    return false;
}

/* The loader binds an import to the oldest module that exports the symbol. Returns that module's
 * handle, or NULL if no module exports the symbol. */
static void *find_exporter(const struct resolver *resolver, struct span symbol, uint64_t *offset)
{
    struct resolver_module oldest = {0};
    for (struct resolver_module module = {0}; resolver->next_module(resolver->context, &module);)
        if ((!oldest.handle || module.id < oldest.id) &&
            elf_find_export(resolver->image_of(resolver->context, module.handle), symbol, offset))
            oldest = module;
    return oldest.handle;
}

struct resolved_function resolver_find_in(const struct resolver *resolver, void *module,
                                          uint64_t offset, struct buffer *aliases)
{
    const struct symbol_table *symbols =
        module ? resolver->symbols_of(resolver->context, module) : NULL;
    struct symbol function;
    if (!symbols || !symbol_table_at(symbols, offset, &function, aliases))
        return (struct resolved_function){.module = module, .function.offset = offset};
    uint64_t distance = offset - function.offset;
    return (struct resolved_function){module, function, true,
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

    /* In a program that is not position-independent, the address of a library's function is the
     * program's own PLT slot for that function. */
    void *exporter =
        found.function.is_import ? find_exporter(resolver, found.function.symbol, &offset) : NULL;
    if (!exporter)
        return found;
    if (aliases)
        aliases->bytes = earlier_bytes;
    return resolver_find_in(resolver, exporter, offset, aliases);
}
