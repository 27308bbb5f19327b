#include "runtime/capture/capture_catalog.h"

#include "runtime/platform/text.h"
#include "runtime/state/heap.h"

static void add(struct catalog *catalog, const struct named_function *named, uint32_t id)
{
    struct buffer *text = &catalog->text;
    struct span symbol = named->function.symbol;
    struct catalog_entry entry = {named->function.offset, named->module, id, text->bytes, 0, 0};
    buffer_put(text, symbol.data, symbol.bytes);
    entry.name_at = text->bytes;
    naming_put_name(named, text);
    entry.end_at = text->bytes;
    buffer_put(&catalog->entries, &entry, sizeof entry);
}

static const struct catalog *if_whole(const struct catalog *catalog)
{
    return catalog->entries.failed || catalog->text.failed ? NULL : catalog;
}

static void add_called(struct catalogs *catalogs, uint32_t id)
{
    size_t first = catalog_size(&catalogs->called);
    buffer_put(&catalogs->first_entries, &first, sizeof first);
    struct buffer aliases = {0};
    struct named_function named = naming_function(catalogs->naming, id, &aliases);
    add(&catalogs->called, &named, id);
    const char *joined = text_of(&aliases);
    for (size_t at = 0; !aliases.failed && at < aliases.bytes;
         at += named.function.symbol.bytes + 1) {
        named.function.symbol = span_of_text(joined + at);
        add(&catalogs->called, &named, id);
    }
    catalogs->called.entries.failed |= aliases.failed || catalogs->first_entries.failed;
    buffer_deinit(&aliases);
}

const struct catalog *catalog_of_called(struct catalogs *catalogs)
{
    for (uint32_t id = (uint32_t)(catalogs->first_entries.bytes / sizeof(size_t)) + 1;
         id <= naming_last_id(catalogs->naming) && if_whole(&catalogs->called); id++)
        add_called(catalogs, id);
    return if_whole(&catalogs->called);
}

const struct catalog_entry *catalog_entry_of(const struct catalogs *catalogs, uint32_t id)
{
    return catalog_at(&catalogs->called, ((const size_t *)catalogs->first_entries.data)[id - 1]);
}

const struct catalog *catalog_of_module(struct catalogs *catalogs, struct module *module)
{
    uint64_t *stored = map_at(&catalogs->modules, module->id);
    if (!stored || *stored)
        return stored ? if_whole((const struct catalog *)*stored) : NULL;
    const struct symbol_table *symbols = naming_symbols(catalogs->naming, module);
    struct catalog *catalog = symbols ? heap_allocate(sizeof *catalog) : NULL;
    if (!catalog)
        return NULL;
    *stored = (uintptr_t)catalog;
    for (size_t i = 0; i < symbols->count; i++) {
        struct named_function named = {module, .function = symbol_table_item(symbols, i)};
        if (!named.function.is_import)
            add(catalog, &named, 0);
    }
    return if_whole(catalog);
}
