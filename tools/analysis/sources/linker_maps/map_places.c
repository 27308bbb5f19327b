#include "tools/analysis/sources/linker_maps/map_places.h"

#include <stdlib.h>

#include "core/base/path.h"
#include "core/base/text_encoding.h"
#include "core/objects/pe/pe_sweep.h"
#include "tools/analysis/base/append.h"
#include "tools/analysis/sources/linker_maps/map_choice.h"

struct reading {
    const struct binary_query *module;
    const struct pe *pe;
    struct symbol_table *functions;
    const struct source_lookup *lookup;
    bool failed;
};

/* Where a map lists every function, each reaches up to the next. */
static uint64_t listed_bytes(const struct map *map, const struct pe *pe, size_t index)
{
    struct symbol function = symbol_table_item(&map->functions, index);
    if (!map->lists_all)
        return 0;
    struct pe_section section = pe_section_holding(pe, function.offset);
    uint64_t end = function.offset;
    while (end == function.offset && ++index < map->functions.count)
        end = symbol_table_item(&map->functions, index).offset;
    if (end == function.offset || end > section.offset + section.bytes)
        end = section.offset + section.bytes;
    return end - function.offset;
}

static bool read_functions(const struct map *map, const struct pe *pe, struct symbol_table *table)
{
    for (size_t i = 0; i < map->functions.count; i++) {
        struct symbol function = symbol_table_item(&map->functions, i);
        if (pe->is_32 && map->is_decorated)
            function.symbol = pe_undecorated(function.symbol);
        if (pe_section_holding(pe, function.offset).is_code)
            symbol_table_add(
                table, (struct symbol_entry){function.offset, (uint32_t)listed_bytes(map, pe, i),
                                             map_keep_as_utf8(table, function.symbol),
                                             map_keep_as_utf8(table, function.unit), 0});
    }
    return map->lists_all ? symbol_table_sort(table)
                          : pe_read_symbols(pe, table) && pe_sweep_functions(pe, table);
}

/* Another build's code may be of about the same size, but its functions start elsewhere. */
static bool has_same_starts(struct reading *reading, const struct map *map)
{
    struct symbol_table swept = {0};
    reading->failed |=
        !pe_read_symbols(reading->pe, &swept) || !pe_sweep_functions(reading->pe, &swept);
    size_t misplaced = 0;
    for (size_t i = 0; i < map->functions.count; i++) {
        struct symbol listed = symbol_table_item(&map->functions, i), found;
        misplaced +=
            symbol_table_at(&swept, listed.offset, &found, NULL) && found.offset != listed.offset;
    }
    symbol_table_deinit(&swept);
    return misplaced <= map->functions.count / 5;
}

static const char *refusal_of(struct reading *reading, const struct map *map)
{
    struct map_fit fit = map_fit_to_build(map, map_build_of_pe(reading->pe));
    if (!map->is_of_windows)
        return "it is of another system";
    if (!map->functions.count)
        return "it lists no functions; have the linker write a detailed map";
    if (fit.doubt || fit.is_confirmed)
        return fit.doubt;
    return has_same_starts(reading, map) ? NULL : "the functions are not where it has them";
}

struct nearest_line {
    uint64_t offset;
    struct span file;
    uint32_t number;
};

struct line_search {
    const struct source_lookup *lookup;
    struct nearest_line *lines; /* for each query, the last line since the query before it */
};

static void offer_line(void *context, uint64_t offset, struct span file, uint32_t number)
{
    const struct line_search *search = context;
    const struct source_lookup *lookup = search->lookup;
    struct nearest_line *line =
        &search->lines[source_lines_first_from(lookup->queries, lookup->count, offset)];
    if (offset >= line->offset)
        *line = (struct nearest_line){offset, file, number};
}

/* A line reaches up to the next one, but not beyond its function. */
static bool read_lines(const struct map *map, const struct reading *reading)
{
    const struct source_lookup *lookup = reading->lookup;
    struct line_search search = {lookup, calloc(lookup->count + 1, sizeof *search.lines)};
    if (!search.lines)
        return false;
    source_lines_sort(lookup->queries, lookup->count);
    map_visit_lines(map, offer_line, &search);
    struct nearest_line line = {0};
    struct buffer file = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < lookup->count; i++) {
        line = search.lines[i].offset ? search.lines[i] : line;
        struct symbol function;
        if (!symbol_table_at(reading->functions, lookup->queries[i].offset, &function, NULL) ||
            line.offset < function.offset)
            continue;
        file.bytes = 0;
        text_encoding_put_utf8(&file, line.file);
        ok = !file.failed && source_lines_answer(lookup, i, buffer_span(&file), line.number);
    }
    buffer_deinit(&file);
    free(search.lines);
    return ok;
}

/* Returns whether the search is over. Only a map with the module's name is expected to fit. */
static bool try_file(struct reading *reading, const char *path, bool is_named)
{
    struct binary file;
    if (!binary_open(&file, path))
        return false;
    struct map map;
    enum map_status status = map_init(&map, file.image);
    const char *refusal = status == MAP_OK ? refusal_of(reading, &map) : NULL;
    bool fits = status == MAP_OK && !refusal;
    reading->failed |=
        status == MAP_NO_MEMORY ||
        (fits &&
         !(read_functions(&map, reading->pe, reading->functions) && read_lines(&map, reading))) ||
        (refusal && is_named &&
         !profile_warn(reading->lookup->profile, "%s is not used: it does not fit %s, since %s",
                       path, reading->module->profile->modules[reading->module->module].path,
                       refusal));
    map_deinit(&map);
    binary_close(&file);
    return fits || reading->failed;
}

static bool try_folder(struct reading *reading, struct span folder, const char *module)
{
    char path[PATH_MAX];
    return map_path_in(folder, module, path) && try_file(reading, path, true);
}

/* A map of another name may be that of a program that was renamed, as libraries seldom are. */
static bool try_user_path(struct reading *reading, const char *path, const char *module)
{
    struct span name = span_of_text(module);
    bool is_named = map_is_named_like(path, module);
    bool is_program = span_equal_in_any_case(span_from(name, name.bytes - 4), span_of_text(".exe"));
    return try_folder(reading, span_of_text(path), module) ||
           ((is_named || is_program) && try_file(reading, path, is_named));
}

bool map_places_read(const struct binary_query *module, const struct pe *pe,
                     struct symbol_table *functions, const struct source_lookup *lookup)
{
    struct reading reading = {module, pe, functions, lookup, false};
    const char *path = module->profile->modules[module->module].path;
    for (size_t i = 0; i < module->paths.count; i++)
        if (try_user_path(&reading, module->paths.paths[i], path))
            return !reading.failed;
    try_folder(&reading, (struct span){path, (size_t)(path_base_name(path) - path)}, path);
    return !reading.failed;
}
