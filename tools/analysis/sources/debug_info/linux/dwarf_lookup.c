#include "tools/analysis/sources/debug_info/linux/dwarf_lookup.h"

#include <dwarf.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/analysis/sources/debug_info/linux/line_header.h"

struct source_query *covered_next(struct covered *walk)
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

/* dwarf_decl_file() of elfutils 0.188 refuses file 0, which in Clang's DWARF 5 is the main one. */
const char *dwarf_file_named_by(Dwarf_Die *die, unsigned name, Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Files *files;
    size_t file_count;
    if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &index) != 0 ||
        !dwarf_cu_die(attribute.cu, unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(unit, &files, &file_count) != 0 || index >= file_count)
        return NULL;
    return dwarf_filesrc(files, index, NULL, NULL);
}

static const char *keep_path(struct lookup *lookup, Dwarf_Die *unit, const char *file)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute));
    char joined[PATH_MAX], resolved[PATH_MAX];
    if (file[0] != '/' && folder && folder[0] == '/' &&
        (size_t)snprintf(joined, sizeof joined, "%s/%s", folder, file) < sizeof joined)
        file = joined;
    if (file[0] == '/' && strstr(file, "./") && realpath(file, resolved))
        file = resolved;
    const char *kept = profile_keep_text(lookup->profile, span_of_text(file));
    lookup->failed |= !kept;
    return kept;
}

static const char **place_for_path(struct lookup *lookup, struct span key)
{
    lookup->failed |= errno == ENOMEM;
    const char **kept = (const char **)keyed_table_put(&lookup->paths, key);
    lookup->failed |= !kept;
    return kept;
}

const char *lookup_keep_path(struct lookup *lookup, Dwarf_Die *unit, const char *file)
{
    const char **kept = place_for_path(lookup, KEY_OF_ID((uintptr_t)file));
    if (kept && !*kept)
        *kept = keep_path(lookup, unit, file);
    return kept ? *kept : NULL;
}

const char *lookup_declaring_file(struct lookup *lookup, Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Die unit;
    if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &index) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL))
        return NULL;
    uint64_t key[] = {(uintptr_t)attribute.cu, index};
    const char **kept = place_for_path(lookup, (struct span){key, sizeof key});
    if (!kept || *kept)
        return kept ? *kept : NULL;
    char path[PATH_MAX];
    const char *file = line_header_path(&unit, index, path, sizeof path)
                           ? path
                           : dwarf_file_named_by(die, DW_AT_decl_file, &unit);
    return *kept = file ? keep_path(lookup, &unit, file) : NULL;
}
