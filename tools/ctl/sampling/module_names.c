#include "tools/ctl/sampling/module_names.h"

#include <stdio.h>

#include "core/base/array.h"
#include "core/base/cursor.h"
#include "core/objects/elf.h"
#include "core/objects/module_file.h"
#include "tools/platform/system.h"

/* The file may have been overwritten since it was loaded. */
static void open_own(struct module_names *names)
{
    const struct seen_module *module = names->module;
    struct binary own;
    if (module->descriptor < 0 || !binary_open(&own, system_name_of(module->descriptor).text))
        return;
    snprintf(own.path, sizeof own.path, "%s", module->path);
    if (module_file_has_build_id(own.image, module->build_id))
        names->own = own;
    else
        binary_close(&own);
}

static bool read_symbols(struct module_names *names)
{
    struct binary found;
    if (binary_find(&found, &names->query, NEED_NAMES) != BINARY_FOUND)
        return module_file_read_symbols(&names->symbols, names->own.image, (struct span){0}, NULL);
    names->debug = found;
    return binary_read_symbols(&names->symbols, &names->debug, &names->query);
}

static bool read_lines(struct module_names *names, struct source_query *queries, size_t count)
{
    struct binary found;
    struct elf_section unused;
    bool is_found = binary_find(&found, &names->query, NEED_LINES) == BINARY_FOUND;
    if (!is_found && !elf_find_section(names->own.image, ".debug_info", &unused))
        return true;
    enum source_status status = source_lines_find(&(struct source_lookup){
        is_found ? &found : &names->own, (struct profile *)names->query.profile, queries, count,
        &names->scopes});
    if (is_found)
        binary_close(&found);
    return status != SOURCE_NO_MEMORY;
}

bool module_names_read(struct module_names *names, struct source_query *queries, size_t count)
{
    open_own(names);
    return read_symbols(names) && elf_read_unwind_extents(&names->extents, names->own.image) &&
           read_lines(names, queries, count);
}

void module_names_deinit(struct module_names *names)
{
    symbol_table_deinit(&names->symbols);
    symbol_table_deinit(&names->extents);
    buffer_deinit(&names->scopes);
    if (names->own.image.bytes)
        binary_close(&names->own);
    if (names->debug.image.bytes)
        binary_close(&names->debug);
}

/* GCC moves the unlikely code of `f` to `f.cold`. Static functions may share a name, so one of the
 * same source file comes first. */
static uint64_t owner_of_cold_part(const struct symbol_table *symbols, const struct symbol *part)
{
    struct span name = {part->symbol.data, part->symbol.bytes - strlen(".cold")};
    uint64_t offset = part->offset;
    for (size_t i = 0; i < symbols->count; i++) {
        struct symbol other = symbol_table_item(symbols, i);
        if (!span_equal(other.symbol, name))
            continue;
        if (span_equal(other.unit, part->unit))
            return other.offset;
        offset = other.unit.bytes ? offset : other.offset;
    }
    return offset;
}

struct symbol module_names_function(const struct module_names *names, uint64_t offset,
                                    struct buffer *aliases)
{
    static const char *const STUB_SECTIONS[] = {".plt", ".plt.sec", ".plt.got"};
    struct symbol function;
    if (symbol_table_at(&names->symbols, offset, &function, aliases) && !function.is_import) {
        if (span_ends_with(function.symbol, ".cold"))
            symbol_table_at(&names->symbols, owner_of_cold_part(&names->symbols, &function),
                            &function, NULL);
        return function;
    }
    struct elf_section stubs;
    for (size_t i = 0; i < COUNT_OF(STUB_SECTIONS); i++)
        if (elf_find_section(names->own.image, STUB_SECTIONS[i], &stubs) &&
            offset - stubs.address < stubs.bytes.bytes)
            return (struct symbol){.offset = stubs.address, .symbol = span_of_text("[plt]")};
    if (!symbol_table_at(&names->extents, offset, &function, NULL))
        function = (struct symbol){.offset = offset};
    /* The kernel keeps no symbols for the inner functions of its own library. */
    if (strcmp(names->module->path, "[vdso]") == 0)
        function = (struct symbol){.symbol = span_of_text("[vdso]")};
    return function;
}
