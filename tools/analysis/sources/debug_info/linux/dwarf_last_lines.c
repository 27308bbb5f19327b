#include "tools/analysis/sources/debug_info/linux/dwarf_last_lines.h"

#include <dwarf.h>
#include <string.h>

#include "tools/analysis/sources/debug_info/linux/dwarf_lookup.h"

enum { MAX_SCOPE_DEPTH = 64 };

/* Where a function is declared that lies inside no other. */
struct declaration {
    const char *file;
    uint32_t line;
};

struct unit_search {
    const struct source_lookup *lookup;
    Dwarf_Die *unit;
    Dwarf_Lines *rows;
    size_t row_count;
    struct buffer declarations;
};

/* The compiler lists a function that is declared inside another as if it were outside. A closure in
 * Rust has a name in braces. */
static void add_declaration(struct unit_search *search, Dwarf_Die *function, bool is_member)
{
    Dwarf_Die unit;
    int line;
    const char *name = dwarf_diename(function);
    if (!dwarf_hasattr(function, DW_AT_decl_line) || dwarf_hasattr(function, DW_AT_artificial) ||
        (!is_member && dwarf_hasattr(function, DW_AT_declaration)) || (name && name[0] == '{') ||
        dwarf_decl_line(function, &line) != 0)
        return;
    struct declaration found = {dwarf_file_named_by(function, DW_AT_decl_file, &unit),
                                (uint32_t)line};
    if (found.file)
        buffer_put(&search->declarations, &found, sizeof found);
}

/* The class of a lambda has no name. */
static void list_declarations(struct unit_search *search, Dwarf_Die *scope, bool is_class,
                              int depth)
{
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        bool is_space = tag == DW_TAG_namespace || tag == DW_TAG_module;
        bool is_type =
            tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
        if (tag == DW_TAG_subprogram)
            add_declaration(search, &child, is_class);
        else if ((is_space || (is_type && dwarf_diename(&child))) && depth < MAX_SCOPE_DEPTH)
            list_declarations(search, &child, is_type, depth + 1);
    }
}

static uint32_t next_declared_line(const struct unit_search *search, const char *file,
                                   uint32_t after)
{
    const struct declaration *all = (const void *)search->declarations.data;
    uint32_t next = UINT32_MAX;
    for (size_t i = 0; i < search->declarations.bytes / sizeof *all; i++)
        if (all[i].line > after && all[i].line < next && strcmp(all[i].file, file) == 0)
            next = all[i].line;
    return next;
}

static Dwarf_Addr address_of(const struct unit_search *search, size_t row)
{
    Dwarf_Addr address = 0;
    dwarf_lineaddr(dwarf_onesrcline(search->rows, row), &address);
    return address;
}

static size_t first_row_from(const struct unit_search *search, Dwarf_Addr address)
{
    size_t low = 0;
    for (size_t high = search->row_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (address_of(search, middle) < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A function also has the lines of those that were inlined into it, and a constructor those of the
 * members' initialisers. Its own lines are those before the next function's declaration. */
static void find_last_line(struct unit_search *search, Dwarf_Die *function,
                           struct source_query *query)
{
    Dwarf_Die unit;
    const char *file = dwarf_file_named_by(function, DW_AT_decl_file, &unit);
    file = file ? file : dwarf_linesrc(dwarf_getsrc_die(search->unit, query->offset), NULL, NULL);
    uint32_t limit = file ? next_declared_line(search, file, query->line) : 0;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0;
         file && (next = dwarf_ranges(function, next, &base, &start, &end)) > 0;) {
        for (size_t i = first_row_from(search, start);
             i < search->row_count && address_of(search, i) < end; i++) {
            Dwarf_Line *row = dwarf_onesrcline(search->rows, i);
            const char *row_file = dwarf_linesrc(row, NULL, NULL);
            int line;
            bool is_end;
            if (row_file && dwarf_lineno(row, &line) == 0 && (uint32_t)line > query->last_line &&
                (uint32_t)line < limit && dwarf_lineendsequence(row, &is_end) == 0 && !is_end &&
                strcmp(row_file, file) == 0)
                query->last_line = (uint32_t)line;
        }
    }
}

/* Linkers move the ranges of discarded code to 0 or 1, where they overlap real code. */
static bool is_asked_for(const struct source_lookup *lookup, Dwarf_Die *die, size_t *first)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
        *first = source_lines_first_from(lookup->queries, lookup->count, start);
        if (start > 1 && *first < lookup->count && lookup->queries[*first].offset < end)
            return true;
    }
    return false;
}

static int search_function(Dwarf_Die *function, void *context)
{
    struct unit_search *search = context;
    size_t index;
    if (is_asked_for(search->lookup, function, &index) && search->lookup->queries[index].line &&
        !search->lookup->queries[index].last_line)
        find_last_line(search, function, &search->lookup->queries[index]);
    return DWARF_CB_OK;
}

bool dwarf_find_last_lines(Dwarf *dwarf, const struct source_lookup *lookup)
{
    bool has_memory = true;
    uint8_t type;
    Dwarf_Die unit, split;
    size_t first;
    for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, &type, &unit, &split) == 0;) {
        struct unit_search search = {.lookup = lookup, .unit = &unit};
        Dwarf_Die *functions = type == DW_UT_skeleton ? &split : &unit;
        if (!functions->addr || !is_asked_for(lookup, &unit, &first) ||
            dwarf_getsrclines(&unit, &search.rows, &search.row_count) != 0)
            continue;
        list_declarations(&search, functions, false, 0);
        dwarf_getfuncs(functions, search_function, &search, 0);
        has_memory &= !search.declarations.failed;
        buffer_deinit(&search.declarations);
    }
    return has_memory;
}
