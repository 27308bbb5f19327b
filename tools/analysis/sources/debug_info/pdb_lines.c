/* Finds the lines of functions in one pass over a PDB's line tables. llvm-symbolizer would search a
 * whole unit for each address, which takes minutes for 100,000 functions. */
#include <stdlib.h>

#include "core/objects/pe/pdb.h"
#include "tools/analysis/sources/debug_info/line_readers.h"

struct pass {
    const struct source_lookup *lookup;
    uint64_t *starts; /* for each query, the start of the line that has answered it so far */
    bool failed;
};

static void answer_from_line(void *context, const struct pdb_line *line)
{
    struct pass *pass = context;
    const struct source_lookup *lookup = pass->lookup;
    for (size_t i = source_lines_first_from(lookup->queries, lookup->count, line->start);
         i < lookup->count && lookup->queries[i].offset < line->end; i++) {
        if (line->start <= pass->starts[i])
            continue;
        pass->starts[i] = line->start;
        pass->failed |= !source_lines_answer(lookup, i, line->file, line->number);
    }
}

/* A PDB gives code that was inlined the line of its call, so every line is the function's own. */
static void extend_by_line(void *context, const struct pdb_line *line)
{
    struct pass *pass = context;
    const struct source_lookup *lookup = pass->lookup;
    for (size_t i = source_lines_first_from(lookup->queries, lookup->count, line->function_start);
         i < lookup->count && lookup->queries[i].offset == line->function_start; i++)
        pass->failed |= !source_lines_extend(&lookup->queries[i], line->file, line->number);
}

enum source_status pdb_lines_find(const struct source_lookup *lookup)
{
    struct pass pass = {lookup, calloc(lookup->count + 1, sizeof *pass.starts), false};
    bool is_whole = pass.starts && pdb_visit_lines(lookup->binary->image, answer_from_line, &pass);
    if (is_whole && lookup->wants_last_lines)
        is_whole = pdb_visit_lines(lookup->binary->image, extend_by_line, &pass);
    free(pass.starts);
    return is_whole && !pass.failed ? SOURCE_OK : SOURCE_NO_MEMORY;
}
