#include "tools/analysis/sources/lexicon.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/path.h"
#include "core/names/function_name.h"
#include "core/objects/module_file.h"
#include "core/objects/pdb.h"
#include "tools/analysis/base/arena.h"
#include "tools/analysis/sources/advice.h"
#include "tools/analysis/sources/map_choice.h"
#include "tools/analysis/sources/source_lines.h"
#include "tools/analysis/sources/source_map.h"

static const char *keep_span(struct lexicon *lexicon, struct span text)
{
    const char *kept = profile_keep_text(lexicon->profile, text);
    lexicon->failed |= !kept;
    return kept ? kept : "";
}

const char *lexicon_keep(struct lexicon *lexicon, struct buffer *text)
{
    const char *kept = keep_span(lexicon, buffer_span(text));
    lexicon->failed |= text->failed;
    buffer_deinit(text);
    return kept;
}

static const char *name_of_symbol(struct lexicon *lexicon, struct span symbol)
{
    struct buffer name = {0};
    function_name(symbol, &name);
    return lexicon_keep(lexicon, &name);
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Aliases that give one name, such as a constructor's two symbols, are not folded functions. */
static void set_folded(struct lexicon *lexicon, struct lexicon_entry *entry,
                       const char *const *aliases, size_t count)
{
    if (count == 0)
        return;
    const char **names = calloc(count, sizeof *names);
    if (!names) {
        lexicon->failed = true;
        return;
    }
    for (size_t i = 0; i < count; i++)
        names[i] = name_of_symbol(lexicon, span_of_text(aliases[i]));
    qsort(names, count, sizeof *names, compare_texts);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (strcmp(names[i], entry->name) != 0 && (!kept || strcmp(names[i], names[kept - 1]) != 0))
            names[kept++] = names[i];
    entry->folded = names;
    entry->folded_count = kept;
}

static const char *name_of_offset(struct lexicon *lexicon, const char *module, uint64_t offset)
{
    if (!module && offset == 0)
        return "(unknown)";
    struct buffer name = {0};
    if (module)
        append_format(&name, "%s+", module);
    append_format(&name, "0x%" PRIx64, offset);
    return lexicon_keep(lexicon, &name);
}

static enum function_kind kind_of(uint32_t flags)
{
    if (flags & FUNCTION_OVERFLOW)
        return KIND_MORE_PATHS;
    if (flags & FUNCTION_MISSING)
        return KIND_MISSING_FRAMES;
    return flags & FUNCTION_ZONE ? KIND_ZONE : KIND_FUNCTION;
}

static void name_from_trace(struct lexicon *lexicon, size_t index)
{
    const struct profile_function *function = &lexicon->profile->functions[index];
    struct lexicon_entry *entry = &lexicon->entries[index];
    entry->symbol = function->symbol;
    entry->unit = function->unit;
    entry->kind = kind_of(function->flags);
    if (entry->kind != KIND_FUNCTION) {
        entry->signature = entry->name = entry->symbol[0] ? entry->symbol : "(unnamed zone)";
        return;
    }
    if (function->module != PROFILE_NONE && lexicon->profile->modules[function->module].path[0])
        entry->module = path_base_name(lexicon->profile->modules[function->module].path);
    if (!entry->symbol[0]) {
        entry->name = name_of_offset(lexicon, entry->module, function->offset);
        return;
    }
    entry->name = name_of_symbol(lexicon, span_of_text(entry->symbol));
    set_folded(lexicon, entry, function->aliases, function->alias_count);
}

static void name_from_file(struct lexicon *lexicon, size_t index,
                           const struct symbol_table *symbols)
{
    struct lexicon_entry *entry = &lexicon->entries[index];
    struct symbol found;
    struct buffer joined = {0};
    if (symbol_table_at(symbols, lexicon->profile->functions[index].offset, &found, &joined) &&
        found.symbol.bytes) {
        entry->symbol = keep_span(lexicon, found.symbol);
        entry->unit = keep_span(lexicon, found.unit);
        entry->name = name_of_symbol(lexicon, found.symbol);
        const char *text = terminated(&joined);
        size_t count;
        const char **aliases = arena_split_joined(
            lexicon->profile->arena, (struct span){text, joined.failed ? 0 : joined.bytes}, &count);
        if (aliases)
            set_folded(lexicon, entry, aliases, count);
        lexicon->failed |= !aliases;
    }
    lexicon->failed |= joined.failed;
    buffer_deinit(&joined);
}

static size_t next_unnamed(const struct lexicon *lexicon, uint32_t module, size_t from)
{
    const struct profile *profile = lexicon->profile;
    while (from < profile->function_count &&
           (profile->functions[from].module != module || lexicon->entries[from].symbol[0]))
        from++;
    return from;
}

static void name_from_map(struct lexicon *lexicon, uint32_t module, const struct map_choice *map)
{
    size_t end = lexicon->profile->function_count, left = 0;
    for (size_t i = 0; (i = next_unnamed(lexicon, module, i)) < end; i++) {
        name_from_file(lexicon, i, &map->names.symbols);
        left += !lexicon->entries[i].symbol[0];
    }
    if (left)
        lexicon->failed |= !profile_warn(
            lexicon->profile, "%s lacks %zu of the functions of %s, so they show as offsets%s",
            map->path, left, lexicon->profile->modules[module].path,
            map->lists_all ? ""
                           : "; it is of another build, or they are static ones, which such a map "
                             "has only with -ffunction-sections");
}

static void locate_from_map(struct lexicon *lexicon, uint32_t module, const struct map_names *names)
{
    for (size_t i = 0; i < names->source_count; i++) {
        const struct map_source *source = &names->sources[i];
        lexicon->entries[source->function].file = source->file;
        lexicon->entries[source->function].line = source->line;
        lexicon->located[module] |= source->file != NULL;
    }
}

static void name_stripped_functions(struct lexicon *lexicon, uint32_t index,
                                    const struct map_choice *map)
{
    struct profile *profile = lexicon->profile;
    const struct profile_module *module = &profile->modules[index];
    size_t end = profile->function_count, first = next_unnamed(lexicon, index, 0);
    if (first == end)
        return;

    struct binary binary;
    struct binary_query query = {profile, index, lexicon->paths};
    enum binary_status status = binary_find(&binary, &query, NEED_NAMES);
    if (status == BINARY_FOUND) {
        struct symbol_table symbols;
        lexicon->failed |= !binary_read_symbols(&symbols, &binary, &query);
        status = pdb_is_partial(binary.image) ? BINARY_PDB_PARTIAL : status;
        for (size_t i = first; i < end; i = next_unnamed(lexicon, index, i + 1))
            name_from_file(lexicon, i, &symbols);
        symbol_table_deinit(&symbols);
        binary_close(&binary);
    }
    if (map->path)
        name_from_map(lexicon, index, map);
    else if (next_unnamed(lexicon, index, first) < end)
        lexicon->failed |=
            !profile_warn(profile, "%s %s", module->path, advice_on_offsets(module, status));
}

static void check_symbol_file(struct lexicon *lexicon, const char *path)
{
    struct binary binary;
    enum map_status status = map_file_status(path);
    lexicon->failed |= status == MAP_NO_MEMORY;
    if (status != MAP_FOREIGN || !binary_open(&binary, path))
        return;
    bool matches = false;
    for (size_t i = 0; i < lexicon->profile->module_count; i++) {
        struct span id = lexicon->profile->modules[i].build_id;
        matches |= id.bytes && module_file_has_build_id(binary.image, id);
    }
    binary_close(&binary);
    if (!matches)
        lexicon->failed |= !profile_warn(
            lexicon->profile, "%s is not used: no module of the trace has its build id", path);
}

bool lexicon_init(struct lexicon *lexicon, struct profile *profile, struct symbol_paths paths)
{
    *lexicon = (struct lexicon){
        .profile = profile,
        .paths = paths,
        .entries = calloc(profile->function_count + 1, sizeof *lexicon->entries),
        .located = calloc(profile->module_count + 1, sizeof *lexicon->located),
    };
    if (!lexicon->entries || !lexicon->located)
        return false;
    for (size_t i = 0; i < profile->function_count; i++)
        name_from_trace(lexicon, i);
    for (size_t i = 0; i < paths.count; i++)
        check_symbol_file(lexicon, paths.paths[i]);
    struct map_choice *maps = map_choices_create(profile, paths);
    if (!maps)
        return false;
    for (uint32_t i = 0; i < profile->module_count; i++) {
        name_stripped_functions(lexicon, i, &maps[i]);
        locate_from_map(lexicon, i, &maps[i].names);
    }
    map_choices_destroy(maps, profile->module_count);
    return !lexicon->failed;
}

void lexicon_deinit(struct lexicon *lexicon)
{
    for (size_t i = 0; lexicon->entries && i < lexicon->profile->function_count; i++)
        free(lexicon->entries[i].folded);
    free(lexicon->entries);
    free(lexicon->located);
    *lexicon = (struct lexicon){0};
}

const char *lexicon_symbol(struct lexicon *lexicon, uint32_t function)
{
    const struct lexicon_entry *entry = &lexicon->entries[function];
    struct span symbol = function_symbol(span_of_text(entry->symbol));
    return entry->kind == KIND_FUNCTION && entry->symbol[symbol.bytes] ? keep_span(lexicon, symbol)
                                                                       : entry->symbol;
}

const char *lexicon_signature(struct lexicon *lexicon, uint32_t function)
{
    struct lexicon_entry *entry = &lexicon->entries[function];
    if (!entry->signature && entry->symbol[0]) {
        struct buffer signature = {0};
        function_signature(span_of_text(entry->symbol), &signature);
        entry->signature = lexicon_keep(lexicon, &signature);
    }
    return entry->signature;
}

static void warn_of_no_sources(struct lexicon *lexicon, uint32_t module, const char *reason)
{
    lexicon->failed |= !profile_warn(lexicon->profile, "no files and lines for %s: %s",
                                     lexicon->profile->modules[module].path, reason);
}

static void read_sources(struct lexicon *lexicon, const struct binary_query *query,
                         const struct binary *binary)
{
    struct profile *profile = lexicon->profile;
    struct source_query *queries = calloc(profile->function_count, sizeof *queries);
    if (!queries) {
        lexicon->failed = true;
        return;
    }
    size_t count = 0;
    for (uint32_t i = 0; i < profile->function_count; i++)
        if (profile->functions[i].module == query->module)
            queries[count++] =
                (struct source_query){.offset = profile->functions[i].offset, .function = i};
    enum source_status status =
        source_lines_find(&(struct source_lookup){binary, query, profile, queries, count});
    bool lacks_some = false;
    for (size_t i = 0; i < count; i++) {
        lacks_some |= !queries[i].file;
        lexicon->entries[queries[i].function].file = queries[i].file;
        lexicon->entries[queries[i].function].line = queries[i].line;
    }
    free(queries);
    lexicon->failed |= status == SOURCE_NO_MEMORY;
    if (lacks_some && pdb_is_partial(binary->image))
        warn_of_no_sources(lexicon, query->module,
                           advice_on_binary(&profile->modules[query->module], BINARY_PDB_PARTIAL));
    else if (status == SOURCE_NONE ? lexicon->needs_sources
                                   : status != SOURCE_OK && status != SOURCE_NO_MEMORY)
        warn_of_no_sources(lexicon, query->module,
                           advice_on_reading(&profile->modules[query->module], status));
}

static void locate_module(struct lexicon *lexicon, uint32_t module)
{
    struct binary binary;
    struct binary_query query = {lexicon->profile, module, lexicon->paths};
    enum binary_status status = binary_find(&binary, &query, NEED_LINES);
    if (status == BINARY_FOUND) {
        read_sources(lexicon, &query, &binary);
        binary_close(&binary);
    } else if (status == BINARY_REBUILT || status == BINARY_PDB_REBUILT || lexicon->needs_sources) {
        warn_of_no_sources(lexicon, module,
                           advice_on_binary(&lexicon->profile->modules[module], status));
    }
}

const struct lexicon_entry *lexicon_locate(struct lexicon *lexicon, uint32_t function)
{
    uint32_t module = lexicon->profile->functions[function].module;
    if (module != PROFILE_NONE && !lexicon->located[module]) {
        lexicon->located[module] = true;
        locate_module(lexicon, module);
    }
    return &lexicon->entries[function];
}

const char *lexicon_source_path(struct lexicon *lexicon, uint32_t function)
{
    struct lexicon_entry *entry = &lexicon->entries[function];
    if (!entry->source_path && lexicon_locate(lexicon, function)->file) {
        struct buffer path = {0};
        bool is_mapped =
            source_map_apply(lexicon->source_maps, lexicon->source_map_count, entry->file, &path);
        entry->source_path = is_mapped ? lexicon_keep(lexicon, &path) : entry->file;
    }
    return entry->source_path;
}

bool lexicon_open_binary(const struct lexicon *lexicon, uint32_t function, struct binary *binary)
{
    uint32_t module = lexicon->profile->functions[function].module;
    struct binary_query query = {lexicon->profile, module, lexicon->paths};
    return module != PROFILE_NONE && binary_find(binary, &query, NEED_LINES) == BINARY_FOUND;
}
