/* Turns the sections and symbols in the maps of GNU ld and lld into functions. If a function has a
 * section to itself, the section gives its size. The section's name also gives its symbol, where
 * the map leaves the symbol out or demangles it. */
#include "core/base/array.h"
#include "tools/analysis/sources/linker_maps/map_formats.h"

/* A map does not say which sections hold code, and a program may put code in a section of any name.
 * So every section counts as code, except those with a well-known name for data. */
static bool is_data(struct span name)
{
    static const char *const PREFIXES[] = {
        ".bss",   ".data",  ".debug", ".dyn", ".eh_frame", ".gcc_except", ".gnu.",   ".got",
        ".idata", ".note",  ".pdata", ".rel", ".rdata",    ".rodata",     ".rsrc",   ".tbss",
        ".tdata", ".xdata", ".tls",   ".CRT", ".edata",    ".init_array", ".interp", ".fini_array",
    };
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++)
        if (span_starts_with(name, PREFIXES[i]))
            return true;
    return false;
}

/* Returns the `f` in a name such as `.text.f`, `.text.startup.f` or `.text$f`, or an empty span. */
static struct span function_in_name(struct span name)
{
    static const char *const GROUPS[] = {"startup", "unlikely", "hot", "exit", "split", "mn"};
    if (!take_prefix(&name, ".text.") && !take_prefix(&name, ".text$"))
        return (struct span){0};
    for (size_t i = 0; i < COUNT_OF(GROUPS); i++) {
        struct span rest = name;
        if (take_prefix(&rest, GROUPS[i]) &&
            (!rest.bytes || take_prefix(&rest, ".") || take_prefix(&rest, "$")))
            return rest;
    }
    return name;
}

void map_end_input(struct map_sections *sections)
{
    struct map *map = sections->map;
    struct span function = function_in_name(sections->name), symbol = sections->symbol;
    if (map->is_of_windows && map->lists_all)
        take_prefix(&function, "n_"); /* Free Pascal's mark for a routine's section */
    /* A section with a plain name and no symbol may hold many functions, so its size is not
     * used. */
    bool is_alone = span_starts_with(function, "_Z") || span_equal(function, symbol);
    if (function.bytes && sections->bytes && !sections->has_others && (is_alone || !symbol.bytes)) {
        uint32_t unit = symbol.bytes
                            ? 0
                            : symbol_table_keep(&map->functions, map_object_name(sections->object));
        map->functions.entries.bytes = sections->entry_bytes;
        map_add_function(map, sections->start, is_alone ? sections->bytes : 0, function, unit);
    }
    *sections = (struct map_sections){.map = map, .in_code = sections->in_code};
}

void map_begin_output(struct map_sections *sections, struct span name, uint64_t offset,
                      uint64_t bytes)
{
    map_end_input(sections);
    sections->in_code = offset && bytes && !is_data(name);
    if (sections->in_code)
        map_add_code(sections->map, offset, bytes);
    if (span_equal(name, span_of_text(".text"))) {
        sections->map->text_start = offset;
        sections->map->text_bytes = bytes;
    }
}

void map_begin_input(struct map_sections *sections, struct span name, uint64_t offset,
                     uint64_t bytes, struct span object)
{
    map_end_input(sections);
    if (!sections->in_code)
        return;
    sections->start = offset;
    sections->bytes = bytes;
    sections->name = name;
    sections->object = object;
    sections->entry_bytes = sections->map->functions.entries.bytes;
}

void map_add_symbol(struct map_sections *sections, struct span name, uint64_t offset,
                    uint64_t bytes)
{
    struct map *map = sections->map;
    size_t entry_bytes = map->functions.entries.bytes;
    if (offset - sections->start < sections->bytes)
        map_add_function(map, offset, bytes, name, 0);
    if (map->functions.entries.bytes == entry_bytes)
        return;
    if (!sections->symbol.bytes)
        sections->symbol = name;
    sections->has_others |= offset != sections->start || !span_equal(name, sections->symbol);
}
