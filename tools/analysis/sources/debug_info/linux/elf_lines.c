/* Finds the lines of functions in the DWARF of an ELF file, with libdw. It reads only the
 * compilation units that hold a queried offset. */
#include "tools/analysis/sources/debug_info/line_readers.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <errno.h>
#include <limits.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/cursor.h"
#include "core/names/function_name.h"
#include "core/objects/elf.h"
#include "tools/analysis/sources/debug_info/linux/dwarf_file.h"

struct lookup {
    struct profile *profile;
    struct source_query *queries;
    size_t count;
    bool failed, lacks_split_unit;
};

/* An iterator over the unanswered queries that lie in the address ranges of a unit or a function.
 * The ranges come from the DWARF entry itself, because Clang writes no .debug_aranges. */
struct covered {
    const struct lookup *lookup;
    Dwarf_Die *die;
    ptrdiff_t next_range;
    Dwarf_Addr base, end;
    size_t next_query;
};

static struct source_query *next_covered(struct covered *walk)
{
    const struct lookup *lookup = walk->lookup;
    for (;;) {
        while (walk->next_query < lookup->count &&
               lookup->queries[walk->next_query].offset < walk->end) {
            struct source_query *query = &lookup->queries[walk->next_query++];
            if (!query->file)
                return query;
        }
        Dwarf_Addr start;
        walk->next_range =
            dwarf_ranges(walk->die, walk->next_range, &walk->base, &start, &walk->end);
        if (walk->next_range <= 0)
            return NULL;
        /* Linkers move the ranges of discarded code to 0 or 1, where they overlap real code. */
        walk->next_query = start > 1
                               ? source_lines_first_from(lookup->queries, lookup->count, start)
                               : lookup->count;
    }
}

/* The path is made absolute and resolved, so that a file has one name however the units spell
 * it. */
static void answer(struct lookup *lookup, struct source_query *query, Dwarf_Die *unit,
                   const char *file, int line)
{
    lookup->failed |= errno == ENOMEM;
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute));
    char joined[PATH_MAX], resolved[PATH_MAX];
    if (file[0] != '/' && folder && folder[0] == '/' &&
        (size_t)snprintf(joined, sizeof joined, "%s/%s", folder, file) < sizeof joined)
        file = joined;
    if (file[0] == '/' && strstr(file, "./") && realpath(file, resolved))
        file = resolved;
    query->file = profile_keep_text(lookup->profile, span_of_text(file));
    query->line = line > 0 ? (uint32_t)line : 0;
    lookup->failed |= !query->file;
}

/* dwarf_decl_file() of elfutils 0.188 refuses file 0, which in Clang's DWARF 5 is the main one. */
static const char *declared_file(Dwarf_Die *function, Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Files *files;
    size_t file_count;
    if (dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &index) != 0 ||
        !dwarf_cu_die(attribute.cu, unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(unit, &files, &file_count) != 0 || index >= file_count)
        return NULL;
    return dwarf_filesrc(files, index, NULL, NULL);
}

static int answer_from_function(Dwarf_Die *function, void *context)
{
    struct covered walk = {.lookup = context, .die = function};
    for (struct source_query *query; (query = next_covered(&walk));) {
        Dwarf_Die unit;
        int line;
        const char *file = declared_file(function, &unit);
        if (file && dwarf_decl_line(function, &line) == 0)
            answer(context, query, &unit, file, line);
    }
    return DWARF_CB_OK;
}

/* The line table is only the second choice, because a function's first instruction may belong to
 * another function that was inlined into it. */
static void answer_from_line_table(struct lookup *lookup, Dwarf_Die *unit)
{
    struct covered walk = {.lookup = lookup, .die = unit};
    for (struct source_query *query; (query = next_covered(&walk));) {
        Dwarf_Line *row = dwarf_getsrc_die(unit, query->offset);
        const char *file = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
        int line;
        if (file && dwarf_lineno(row, &line) == 0)
            answer(lookup, query, unit, file, line);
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
        if (unit.addr && next_covered(&(struct covered){.lookup = lookup, .die = &unit}))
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
        struct lookup single = {.profile = lookup->profile, .queries = &version, .count = 1};
        read_units(dwarf, &single, answer_from_functions);
        query->file = version.file;
        query->line = version.line;
        lookup->failed |= single.failed;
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
    struct lookup search = {
        .profile = lookup->profile, .queries = lookup->queries, .count = lookup->count};
    struct dwarf_file file;
    bool is_open = dwarf_file_init(&file, lookup->binary);
    if (is_open)
        dwarf_new_oom_handler(file.dwarf, leave_libdw);
    bool is_read = is_open && read_units(file.dwarf, &search, answer_from_functions);
    if (is_read)
        answer_resolvers(file.dwarf, lookup->binary->image, &search);
    if (is_open)
        read_units(file.dwarf, &search, answer_from_line_table);
    if (search.lacks_split_unit)
        search.failed |= !profile_warn(lookup->profile,
                                       "a .dwo file of %s is missing or cannot be read, so its "
                                       "functions have the line of their first instruction",
                                       lookup->binary->path);
    search.failed |= errno == ENOMEM;
    dwarf_file_deinit(&file);
    if (search.failed)
        return SOURCE_NO_MEMORY;
    return is_read ? SOURCE_OK : SOURCE_UNREADABLE;
}
