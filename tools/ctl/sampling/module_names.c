#include "tools/ctl/sampling/module_names.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/base/array.h"
#include "core/base/cursor.h"
#include "core/base/path.h"
#include "core/objects/elf.h"
#include "core/objects/module_file.h"
#include "core/objects/pe/pe_sweep.h"
#include "tools/analysis/base/append.h"
#include "tools/analysis/sources/advice.h"
#include "tools/analysis/sources/linker_maps/map_places.h"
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

/* A linker map gives lines along with its names. */
static bool read_symbols(struct module_names *names, const struct source_lookup *lookup)
{
    struct pe pe = pe_of(names->own.image, false);
    struct binary found;
    if (binary_find(&found, &names->query, NEED_NAMES) == BINARY_FOUND) {
        names->debug = found;
        return binary_read_symbols(&names->symbols, &names->debug, &names->query) &&
               pe_sweep_functions(&pe, &names->symbols);
    }
    if (pe.image.bytes && !map_places_read(&names->query, &pe, &names->symbols, lookup))
        return false;
    return names->symbols.count ||
           (module_file_read_symbols(&names->symbols, names->own.image, (struct span){0}, NULL) &&
            pe_sweep_functions(&pe, &names->symbols));
}

static bool read_lines(struct module_names *names, struct source_lookup lookup)
{
    struct binary found;
    struct elf_section unused;
    bool is_found = binary_find(&found, &names->query, NEED_LINES) == BINARY_FOUND;
    if (!is_found && !elf_find_section(names->own.image, ".debug_info", &unused))
        return true;
    lookup.binary = is_found ? &found : &names->own;
    enum source_status status = source_lines_find(&lookup);
    if (is_found)
        binary_close(&found);
    /* Only Wine has DWARF in the system's own libraries. */
    if (status == SOURCE_NO_DWARF_READER && !strstr(names->module->path, ":/windows/"))
        return profile_warn(
            lookup.profile, "no lines for %s: %s", names->module->path,
            advice_on_reading(&lookup.profile->modules[names->query.module], status));
    return status != SOURCE_NO_MEMORY;
}

bool module_names_read(struct module_names *names, struct source_query *queries, size_t count)
{
    open_own(names);
    struct source_lookup lookup = {NULL, (struct profile *)names->query.profile, queries, count,
                                   .scopes = &names->scopes};
    return read_symbols(names, &lookup) &&
           elf_read_unwind_extents(&names->extents, names->own.image) && read_lines(names, lookup);
}

void module_names_deinit(struct module_names *names)
{
    symbol_table_deinit(&names->symbols);
    symbol_table_deinit(&names->extents);
    buffer_deinit(&names->scopes);
    buffer_deinit(&names->text);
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

static bool is_reserved(struct span name)
{
    return span_starts_with(name, "_") && !span_starts_with(name, "_Z") &&
           !span_starts_with(name, "_R");
}

static bool is_plainer(struct span name, struct span other)
{
    return is_reserved(other) && (!is_reserved(name) || name.bytes < other.bytes);
}

/* A C library has many reserved names for one function, which would look like functions that the
 * linker has folded. Only the plainest is kept. */
static void drop_reserved_names(struct symbol *function, const struct buffer *all,
                                struct buffer *aliases)
{
    struct span first = function->symbol, joined = buffer_span(all);
    for (size_t at = 0; at < joined.bytes; at += span_text_at(joined, at).bytes + 1)
        if (is_plainer(span_text_at(joined, at), function->symbol))
            function->symbol = span_text_at(joined, at);
    for (size_t at = 0; at < joined.bytes; at += span_text_at(joined, at).bytes + 1) {
        struct span name = span_text_at(joined, at);
        if (is_reserved(name) || span_equal(name, function->symbol) || span_equal(name, first))
            continue;
        buffer_put(aliases, "", aliases->bytes != 0);
        buffer_put(aliases, name.data, name.bytes);
    }
}

struct symbol module_names_function(struct module_names *names, uint64_t offset,
                                    struct buffer *aliases)
{
    static const char *const STUB_SECTIONS[] = {".plt", ".plt.sec", ".plt.got"};
    struct symbol function;
    names->text.bytes = 0;
    if (symbol_table_at(&names->symbols, offset, &function, &names->text) && !function.is_import) {
        drop_reserved_names(&function, &names->text, aliases);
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
    /* Where the symbols have been read, a report should not advise to look for them. */
    if (names->debug.image.bytes ||
        elf_find_section(names->own.image, ".symtab", &(struct elf_section){0})) {
        append_format(&names->text, "%s+0x%" PRIx64, path_base_name(names->module->path),
                      function.offset);
        function.symbol = buffer_span(&names->text);
    }
    /* The kernel keeps no symbols for the inner functions of its own library. */
    if (strcmp(names->module->path, "[vdso]") == 0)
        function = (struct symbol){.symbol = span_of_text("[vdso]")};
    return function;
}
