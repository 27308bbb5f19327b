/* Finds the lines of functions in the DWARF of an ELF file, with libdw. It reads only the
 * compilation units that hold a queried offset. */
#include "tools/analysis/sources/debug_info/line_readers.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <errno.h>
#include <setjmp.h>

#include "core/base/cursor.h"
#include "core/names/function_name.h"
#include "core/objects/elf.h"
#include "tools/analysis/sources/debug_info/linux/dwarf_file.h"
#include "tools/analysis/sources/debug_info/linux/dwarf_last_lines.h"
#include "tools/analysis/sources/debug_info/linux/dwarf_lookup.h"
#include "tools/analysis/sources/debug_info/linux/dwarf_scopes.h"

static void answer(struct source_query *query, const char *kept_file, int line)
{
    query->file = kept_file;
    query->line = line > 0 ? (uint32_t)line : 0;
}

static int answer_from_function(Dwarf_Die *function, void *context)
{
    struct covered walk = {.lookup = context, .die = function};
    for (struct source_query *query; (query = covered_next(&walk));) {
        int line;
        const char *file = lookup_declaring_file(context, function);
        if (file && dwarf_decl_line(function, &line) == 0)
            answer(query, file, line);
    }
    return DWARF_CB_OK;
}

/* The line table is only the second choice, because a function's first instruction may belong to
 * another function that was inlined into it. */
static void answer_from_line_table(struct lookup *lookup, Dwarf_Die *unit)
{
    struct covered walk = {.lookup = lookup, .die = unit};
    for (struct source_query *query; (query = covered_next(&walk));) {
        Dwarf_Line *row = dwarf_getsrc_die(unit, query->offset);
        const char *file = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
        int line;
        if (file && dwarf_lineno(row, &line) == 0)
            answer(query, lookup_keep_path(lookup, unit, file), line);
    }
}

static jmp_buf out_of_memory;

/* When memory runs out, libdw would by default exit with status 1, which to our users means that a
 * check failed. */
static __attribute__((noreturn)) void leave_libdw(void)
{
    longjmp(out_of_memory, 1);
}

/* Under -gsplit-dwarf the functions are in a .dwo file, which libdw opens when it is asked. */
static void answer_from_functions(struct lookup *lookup, Dwarf_Die *unit)
{
    uint8_t type;
    Dwarf_Die split;
    if (dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL) != 0)
        return;
    if (type == DW_UT_skeleton && !split.addr)
        lookup->lacks_split_unit = true;
    else if (lookup->scopes)
        dwarf_scopes_find(lookup, type == DW_UT_skeleton ? &split : unit);
    else
        dwarf_getfuncs(type == DW_UT_skeleton ? &split : unit, answer_from_function, lookup, 0);
}

static bool read_units(Dwarf *dwarf, struct lookup *lookup,
                       void (*read)(struct lookup *lookup, Dwarf_Die *unit))
{
    Dwarf_CU *at = NULL;
    Dwarf_Die unit;
    int status;
    while ((status = dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL)) == 0)
        if (unit.addr && covered_next(&(struct covered){.lookup = lookup, .die = &unit}))
            read(lookup, &unit);
    return status > 0;
}

/* Given `scale.resolver`, returns the offset of `scale.default`, or 0. Static functions in
 * different files may share a name, so it takes the nearest: a compiler keeps the versions near
 * their resolver. */
static uint64_t default_version(const struct symbol_table *symbols, const struct symbol *resolver)
{
    uint64_t nearest = 0, least = UINT64_MAX;
    for (size_t i = 0; i < symbols->count; i++) {
        struct symbol version = symbol_table_item(symbols, i);
        uint64_t distance = version.offset < resolver->offset ? resolver->offset - version.offset
                                                              : version.offset - resolver->offset;
        if (distance < least && span_ends_with(version.symbol, ".default") &&
            function_stands_for(resolver->symbol, version.symbol)) {
            nearest = version.offset;
            least = distance;
        }
    }
    return nearest;
}

/* In a trace, the resolver that GCC makes for `target_clones` stands for the function. It has no
 * debug information, so the function's default version answers. */
static void answer_resolvers(Dwarf *dwarf, struct span image, struct lookup *lookup)
{
    struct symbol_table symbols = {0};
    for (size_t i = 0; i < lookup->count; i++) {
        struct source_query *query = &lookup->queries[i];
        if (query->file)
            continue;
        if (!symbols.count && (!elf_read_symbols(&symbols, image) || !symbols.count))
            break;
        struct symbol resolver;
        if (!symbol_table_at(&symbols, query->offset, &resolver, NULL) ||
            !span_ends_with(resolver.symbol, RESOLVER_SUFFIX))
            continue;
        struct source_query version = {.offset = default_version(&symbols, &resolver)};
        struct lookup single = {.profile = lookup->profile,
                                .queries = &version,
                                .count = 1,
                                .paths = KEYED_TABLE_OF(const char *)};
        read_units(dwarf, &single, answer_from_functions);
        query->file = version.file;
        query->line = version.line;
        lookup->failed |= single.failed;
        keyed_table_deinit(&single.paths);
    }
    symbol_table_deinit(&symbols);
}

/* When libdw survives a failed allocation, only errno tells that apart from missing information.
 * After the longjmp libdw may still hold a lock, so its handle is not closed. */
enum source_status elf_lines_find(const struct source_lookup *lookup)
{
    if (setjmp(out_of_memory))
        return SOURCE_NO_MEMORY;
    errno = 0;
    struct lookup search = {.profile = lookup->profile,
                            .queries = lookup->queries,
                            .count = lookup->count,
                            .scopes = lookup->scopes,
                            .paths = KEYED_TABLE_OF(const char *)};
    struct dwarf_file file;
    bool is_open = dwarf_file_init(&file, lookup->binary);
    if (is_open)
        dwarf_new_oom_handler(file.dwarf, leave_libdw);
    bool is_read = is_open && read_units(file.dwarf, &search, answer_from_functions);
    if (is_read && !search.scopes)
        answer_resolvers(file.dwarf, lookup->binary->image, &search);
    if (is_open)
        read_units(file.dwarf, &search, answer_from_line_table);
    if (is_read && lookup->wants_last_lines)
        search.failed |= !dwarf_find_last_lines(file.dwarf, lookup);
    if (search.lacks_split_unit && !lookup->wants_last_lines)
        search.failed |= !profile_warn(lookup->profile,
                                       "a .dwo file of %s is missing or cannot be read, so its "
                                       "functions have the line of their first instruction",
                                       lookup->binary->path);
    search.failed |= errno == ENOMEM;
    dwarf_file_deinit(&file);
    keyed_table_deinit(&search.paths);
    if (search.failed)
        return SOURCE_NO_MEMORY;
    return is_read ? SOURCE_OK : SOURCE_UNREADABLE;
}
