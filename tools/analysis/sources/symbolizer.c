#include "tools/analysis/sources/symbolizer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/path.h"
#include "core/names/function_name.h"
#include "core/objects/module_file.h"
#include "core/objects/pe/pdb.h"
#include "tools/analysis/base/arena.h"
#include "tools/analysis/sources/advice.h"
#include "tools/analysis/sources/debug_info/source_lines.h"
#include "tools/analysis/sources/linker_maps/map_choice.h"
#include "tools/analysis/sources/source_map.h"

static const char *keep_span(struct symbolizer *symbolizer, struct span text)
{
    const char *kept = profile_keep_text(symbolizer->profile, text);
    symbolizer->failed |= !kept;
    return kept ? kept : "";
}

const char *symbolizer_keep(struct symbolizer *symbolizer, struct buffer *text)
{
    const char *kept = keep_span(symbolizer, buffer_span(text));
    symbolizer->failed |= text->failed;
    buffer_deinit(text);
    return kept;
}

static const char *name_of_symbol(struct symbolizer *symbolizer, struct span symbol)
{
    struct buffer name = {0};
    function_name(symbol, &name);
    return symbolizer_keep(symbolizer, &name);
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* An alias counts as a folded function only if its name differs. The two symbols of a constructor,
 * for example, give the same name. */
static void set_folded(struct symbolizer *symbolizer, struct function_info *entry,
                       const char *const *aliases, size_t count)
{
    if (count == 0)
        return;
    const char **names = calloc(count, sizeof *names);
    if (!names) {
        symbolizer->failed = true;
        return;
    }
    for (size_t i = 0; i < count; i++)
        names[i] = name_of_symbol(symbolizer, span_of_text(aliases[i]));
    qsort(names, count, sizeof *names, compare_texts);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (strcmp(names[i], entry->name) != 0 && (!kept || strcmp(names[i], names[kept - 1]) != 0))
            names[kept++] = names[i];
    entry->folded = names;
    entry->folded_count = kept;
}

static const char *name_of_offset(struct symbolizer *symbolizer, const char *module,
                                  uint64_t offset)
{
    if (!module && offset == 0)
        return "(unknown)";
    struct buffer name = {0};
    if (module)
        append_format(&name, "%s+", module);
    append_format(&name, "0x%" PRIx64, offset);
    return symbolizer_keep(symbolizer, &name);
}

static enum function_kind kind_of(uint32_t flags)
{
    if (flags & FUNCTION_OVERFLOW)
        return KIND_MORE_PATHS;
    if (flags & FUNCTION_OUTSIDE)
        return KIND_OUTSIDE;
    if (flags & FUNCTION_MISSING)
        return KIND_MISSING_FRAMES;
    return flags & FUNCTION_ZONE ? KIND_ZONE : KIND_FUNCTION;
}

static void name_from_trace(struct symbolizer *symbolizer, size_t index)
{
    const struct profile_function *function = &symbolizer->profile->functions[index];
    struct function_info *entry = &symbolizer->entries[index];
    entry->symbol = function->symbol;
    entry->unit = function->unit;
    entry->kind = kind_of(function->flags);
    if (entry->kind != KIND_FUNCTION) {
        entry->signature = entry->name = entry->symbol[0] ? entry->symbol : "(unnamed zone)";
        return;
    }
    if (function->module != PROFILE_NONE && symbolizer->profile->modules[function->module].path[0])
        entry->module = path_base_name(symbolizer->profile->modules[function->module].path);
    if (function->flags & FUNCTION_DECLARED) {
        entry->file = function->unit[0] ? function->unit : NULL;
        entry->line = (uint32_t)function->offset;
        entry->unit = path_base_name(function->unit);
    }
    if (!entry->symbol[0]) {
        entry->name = name_of_offset(symbolizer, entry->module, function->offset);
        return;
    }
    entry->name = name_of_symbol(symbolizer, span_of_text(entry->symbol));
    set_folded(symbolizer, entry, function->aliases, function->alias_count);
}

static void name_from_file(struct symbolizer *symbolizer, size_t index,
                           const struct symbol_table *symbols)
{
    struct function_info *entry = &symbolizer->entries[index];
    struct symbol found;
    struct buffer joined = {0};
    if (symbol_table_at(symbols, symbolizer->profile->functions[index].offset, &found, &joined) &&
        found.symbol.bytes) {
        entry->symbol = keep_span(symbolizer, found.symbol);
        entry->unit = keep_span(symbolizer, found.unit);
        entry->name = name_of_symbol(symbolizer, found.symbol);
        const char *text = terminated(&joined);
        size_t count;
        const char **aliases =
            arena_split_joined(symbolizer->profile->arena,
                               (struct span){text, joined.failed ? 0 : joined.bytes}, &count);
        if (aliases)
            set_folded(symbolizer, entry, aliases, count);
        symbolizer->failed |= !aliases;
    }
    symbolizer->failed |= joined.failed;
    buffer_deinit(&joined);
}

static size_t next_unnamed(const struct symbolizer *symbolizer, uint32_t module, size_t from)
{
    const struct profile *profile = symbolizer->profile;
    while (from < profile->function_count &&
           (profile->functions[from].module != module || symbolizer->entries[from].symbol[0]))
        from++;
    return from;
}

static void name_from_map(struct symbolizer *symbolizer, uint32_t module,
                          const struct map_choice *map)
{
    size_t end = symbolizer->profile->function_count, left = 0;
    for (size_t i = 0; (i = next_unnamed(symbolizer, module, i)) < end; i++) {
        name_from_file(symbolizer, i, &map->names.symbols);
        left += !symbolizer->entries[i].symbol[0];
    }
    if (left)
        symbolizer->failed |= !profile_warn(
            symbolizer->profile, "%s lacks %zu of the functions of %s, so they show as offsets%s",
            map->path, left, symbolizer->profile->modules[module].path,
            map->lists_all ? ""
                           : "; it is of another build, or they are static ones, which such a map "
                             "has only with -ffunction-sections");
}

static void locate_from_map(struct symbolizer *symbolizer, uint32_t module,
                            const struct map_names *names)
{
    for (size_t i = 0; i < names->source_count; i++) {
        const struct map_source *source = &names->sources[i];
        symbolizer->entries[source->function].file = source->file;
        symbolizer->entries[source->function].line = source->line;
        symbolizer->located[module] |= source->file != NULL;
    }
}

static void name_stripped_functions(struct symbolizer *symbolizer, uint32_t index,
                                    const struct map_choice *map)
{
    struct profile *profile = symbolizer->profile;
    const struct profile_module *module = &profile->modules[index];
    size_t end = profile->function_count, first = next_unnamed(symbolizer, index, 0);
    if (first == end)
        return;

    struct binary binary;
    struct binary_query query = {profile, index, symbolizer->paths};
    enum binary_status status = binary_find(&binary, &query, NEED_NAMES);
    if (status == BINARY_FOUND) {
        struct symbol_table symbols;
        symbolizer->failed |= !binary_read_symbols(&symbols, &binary, &query);
        status = pdb_is_partial(binary.image) ? BINARY_PDB_PARTIAL : status;
        for (size_t i = first; i < end; i = next_unnamed(symbolizer, index, i + 1))
            name_from_file(symbolizer, i, &symbols);
        symbol_table_deinit(&symbols);
        binary_close(&binary);
    }
    if (map->path)
        name_from_map(symbolizer, index, map);
    else if (next_unnamed(symbolizer, index, first) < end)
        symbolizer->failed |=
            !profile_warn(profile, "%s %s", module->path, advice_on_offsets(module, status));
}

static void check_symbol_file(struct symbolizer *symbolizer, const char *path)
{
    struct binary binary;
    enum map_status status = map_file_status(path);
    symbolizer->failed |= status == MAP_NO_MEMORY;
    if (status != MAP_FOREIGN || !binary_open(&binary, path))
        return;
    bool matches = false;
    for (size_t i = 0; i < symbolizer->profile->module_count; i++) {
        struct span id = symbolizer->profile->modules[i].build_id;
        matches |= id.bytes && module_file_has_build_id(binary.image, id);
    }
    binary_close(&binary);
    if (!matches)
        symbolizer->failed |= !profile_warn(
            symbolizer->profile, "%s is not used: no module of the trace has its build id", path);
}

bool symbolizer_init(struct symbolizer *symbolizer, struct profile *profile,
                     struct symbol_paths paths)
{
    *symbolizer = (struct symbolizer){
        .profile = profile,
        .paths = paths,
        .sites = KEYED_TABLE_OF(const char *),
        .entries = calloc(profile->function_count + 1, sizeof *symbolizer->entries),
        .located = calloc(profile->module_count + 1, sizeof *symbolizer->located),
    };
    if (!symbolizer->entries || !symbolizer->located)
        return false;
    for (size_t i = 0; i < profile->function_count; i++)
        name_from_trace(symbolizer, i);
    for (size_t i = 0; i < paths.count; i++)
        check_symbol_file(symbolizer, paths.paths[i]);
    struct map_choice *maps = map_choices_create(profile, paths);
    if (!maps)
        return false;
    for (uint32_t i = 0; i < profile->module_count; i++) {
        name_stripped_functions(symbolizer, i, &maps[i]);
        locate_from_map(symbolizer, i, &maps[i].names);
    }
    map_choices_destroy(maps, profile->module_count);
    return !symbolizer->failed;
}

void symbolizer_deinit(struct symbolizer *symbolizer)
{
    for (size_t i = 0; symbolizer->entries && i < symbolizer->profile->function_count; i++)
        free(symbolizer->entries[i].folded);
    free(symbolizer->entries);
    free(symbolizer->located);
    keyed_table_deinit(&symbolizer->sites);
    *symbolizer = (struct symbolizer){0};
}

const char *symbolizer_symbol(struct symbolizer *symbolizer, uint32_t function)
{
    const struct function_info *entry = &symbolizer->entries[function];
    struct span symbol = function_symbol(span_of_text(entry->symbol));
    return entry->kind == KIND_FUNCTION && entry->symbol[symbol.bytes]
               ? keep_span(symbolizer, symbol)
               : entry->symbol;
}

const char *symbolizer_signature(struct symbolizer *symbolizer, uint32_t function)
{
    struct function_info *entry = &symbolizer->entries[function];
    if (!entry->signature && entry->symbol[0]) {
        struct buffer signature = {0};
        function_signature(span_of_text(entry->symbol), &signature);
        entry->signature = symbolizer_keep(symbolizer, &signature);
    }
    return entry->signature;
}

static void warn_of_no_sources(struct symbolizer *symbolizer, uint32_t module, const char *reason)
{
    symbolizer->failed |= !profile_warn(symbolizer->profile, "no files and lines for %s: %s",
                                        symbolizer->profile->modules[module].path, reason);
}

static void read_sources(struct symbolizer *symbolizer, const struct binary_query *query,
                         const struct binary *binary)
{
    struct profile *profile = symbolizer->profile;
    struct source_query *queries = calloc(profile->function_count, sizeof *queries);
    if (!queries) {
        symbolizer->failed = true;
        return;
    }
    size_t count = 0;
    for (uint32_t i = 0; i < profile->function_count; i++)
        if (profile->functions[i].module == query->module &&
            !(profile->functions[i].flags & FUNCTION_DECLARED))
            queries[count++] =
                (struct source_query){.offset = profile->functions[i].offset, .function = i};
    enum source_status status =
        source_lines_find(&(struct source_lookup){binary, profile, queries, count, NULL, false});
    bool lacks_some = false;
    for (size_t i = 0; i < count; i++) {
        lacks_some |= !queries[i].file;
        symbolizer->entries[queries[i].function].file = queries[i].file;
        symbolizer->entries[queries[i].function].line = queries[i].line;
    }
    free(queries);
    symbolizer->failed |= status == SOURCE_NO_MEMORY;
    if (lacks_some && pdb_is_partial(binary->image))
        warn_of_no_sources(symbolizer, query->module,
                           advice_on_binary(&profile->modules[query->module], BINARY_PDB_PARTIAL));
    else if (status == SOURCE_NONE ? symbolizer->needs_sources
                                   : status != SOURCE_OK && status != SOURCE_NO_MEMORY)
        warn_of_no_sources(symbolizer, query->module,
                           advice_on_reading(&profile->modules[query->module], status));
}

static void locate_module(struct symbolizer *symbolizer, uint32_t module)
{
    struct binary binary;
    struct binary_query query = {symbolizer->profile, module, symbolizer->paths};
    enum binary_status status = binary_find(&binary, &query, NEED_LINES);
    if (status == BINARY_FOUND) {
        read_sources(symbolizer, &query, &binary);
        binary_close(&binary);
    } else if (status == BINARY_REBUILT || status == BINARY_PDB_REBUILT ||
               symbolizer->needs_sources) {
        warn_of_no_sources(symbolizer, module,
                           advice_on_binary(&symbolizer->profile->modules[module], status));
    }
}

const struct function_info *symbolizer_locate(struct symbolizer *symbolizer, uint32_t function)
{
    uint32_t module = symbolizer->profile->functions[function].module;
    if (module != PROFILE_NONE && !symbolizer->located[module] &&
        !(symbolizer->profile->functions[function].flags & FUNCTION_DECLARED)) {
        symbolizer->located[module] = true;
        locate_module(symbolizer, module);
    }
    return &symbolizer->entries[function];
}

const char *symbolizer_source_path(struct symbolizer *symbolizer, uint32_t function)
{
    struct function_info *entry = &symbolizer->entries[function];
    if (!entry->source_path && symbolizer_locate(symbolizer, function)->file) {
        struct buffer path = {0};
        bool is_mapped = source_map_apply(symbolizer->source_maps, symbolizer->source_map_count,
                                          entry->file, &path);
        entry->source_path = is_mapped ? symbolizer_keep(symbolizer, &path) : entry->file;
    }
    return entry->source_path;
}

bool symbolizer_open_binary(const struct symbolizer *symbolizer, uint32_t function,
                            struct binary *binary)
{
    uint32_t module = symbolizer->profile->functions[function].module;
    struct binary_query query = {symbolizer->profile, module, symbolizer->paths};
    return module != PROFILE_NONE && binary_find(binary, &query, NEED_LINES) == BINARY_FOUND;
}
