#include "tools/analysis/sources/debug_info/source_lines.h"

#include <stdlib.h>

#include "core/base/path.h"
#include "core/objects/pe/pdb.h"
#include "tools/analysis/base/append.h"
#include "tools/analysis/sources/debug_info/line_readers.h"

/* MSVC gives these line numbers to code that a debugger should step through or over. */
enum { HIDDEN_LINE = 0xfeefee, OTHER_HIDDEN_LINE = 0xf00f00 };

static int compare_offsets(const void *left, const void *right)
{
    const struct source_query *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

void source_lines_sort(struct source_query *queries, size_t count)
{
    qsort(queries, count, sizeof *queries, compare_offsets);
}

size_t source_lines_first_from(const struct source_query *queries, size_t count, uint64_t offset)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (queries[middle].offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static enum source_status read_by_format(const struct source_lookup *lookup)
{
    uint8_t room[PE_BUILD_ID_BYTES];
    struct pe pe = pe_of(lookup->binary->image, false);
    if (pe.image.bytes)
        return addr2line_find(lookup, pe.preferred_base);
    return pdb_build_id(lookup->binary->image, room).bytes ? pdb_lines_find(lookup)
                                                           : elf_lines_find(lookup);
}

enum source_status source_lines_find(const struct source_lookup *lookup)
{
    source_lines_sort(lookup->queries, lookup->count);
    enum source_status status = read_by_format(lookup);
    bool has_any = false;
    for (size_t i = 0; i < lookup->count; i++)
        has_any |= lookup->queries[i].file != NULL;
    return status == SOURCE_OK && !has_any ? SOURCE_NONE : status;
}

/* Removes `.` and `..` from a path, so that a file has one name however the units spell it. */
static void drop_dots(char *path)
{
    char *root = path + strspn(path, "/"), *out = root;
    size_t depth = 0;
    for (const char *part = root; *part;) {
        size_t bytes = strcspn(part, "/"), step = bytes + (part[bytes] == '/');
        bool is_up = bytes == 2 && memcmp(part, "..", 2) == 0;
        if (is_up && depth) {
            depth--;
            for (out--; out > root && out[-1] != '/';)
                out--;
        } else if (bytes > 1 || (bytes && *part != '.')) {
            depth += !is_up && part[bytes - 1] != ':';
            memmove(out, part, step);
            out += step;
        }
        part += step;
    }
    *out = '\0';
}

/* Returns the path with its slashes and dots tidied, or NULL without memory. */
static const char *tidy(struct buffer *path, struct span file)
{
    buffer_put(path, file.data, file.bytes);
    buffer_put(path, "", 1);
    if (path->failed)
        return NULL;
    path_turn_slashes((char *)path->data, file.bytes);
    drop_dots((char *)path->data);
    return (const char *)path->data;
}

static uint32_t real_line(uint64_t line)
{
    bool is_real = line <= UINT32_MAX && line != HIDDEN_LINE && line != OTHER_HIDDEN_LINE;
    return is_real ? (uint32_t)line : 0;
}

bool source_lines_answer(const struct source_lookup *lookup, size_t query, struct span file,
                         uint64_t line)
{
    struct buffer path = {0};
    const char *text = tidy(&path, file);
    struct source_query *answer = &lookup->queries[query];
    const char *earlier = query ? answer[-1].file : NULL;
    if (text)
        answer->file = earlier && strcmp(earlier, text) == 0
                           ? earlier
                           : profile_keep_text(lookup->profile, span_of_text(text));
    answer->line = real_line(line);
    buffer_deinit(&path);
    return answer->file != NULL;
}

/* A constructor starts with the initialisers of members, which may stand far below it. Its last
 * code is its own. */
bool source_lines_extend(struct source_query *query, struct span file, uint64_t line)
{
    if (!query->file || real_line(line) <= (query->is_constructor ? query->line : query->last_line))
        return true;
    struct buffer path = {0};
    const char *text = tidy(&path, file);
    if (text && strcmp(text, query->file) == 0)
        query->last_line = real_line(line);
    buffer_deinit(&path);
    return text != NULL;
}
