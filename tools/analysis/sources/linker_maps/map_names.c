#include "tools/analysis/sources/linker_maps/map_names.h"

#include <stdlib.h>

#include "core/base/path.h"
#include "core/base/text_encoding.h"

struct line_search {
    const struct map *map;
    struct map_names *names;
};

static void add_symbols(struct symbol_table *table, uint64_t offset, const struct symbol *function,
                        struct span aliases)
{
    uint32_t unit = map_keep_as_utf8(table, function->unit);
    for (struct span name = function->symbol; name.bytes;) {
        symbol_table_add(table,
                         (struct symbol_entry){offset, 1, map_keep_as_utf8(table, name), unit, 0});
        name = span_text_at(aliases, 0);
        aliases = span_from(aliases, name.bytes + 1);
    }
}

static int compare_sources(const void *left, const void *right)
{
    const struct map_source *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

/* Offers one of the map's lines to the function that holds it. A function keeps the line with the
 * lowest offset. */
static void offer_line(void *context, uint64_t offset, struct span file, uint32_t line)
{
    const struct line_search *search = context;
    struct map_source *sources = search->names->sources;
    size_t end = 0;
    for (size_t high = search->names->source_count; end < high;) {
        size_t middle = end + (high - end) / 2;
        if (sources[middle].start <= offset)
            end = middle + 1;
        else
            high = middle;
    }
    struct symbol holder;
    if (!end || offset - sources[end - 1].start >= MAP_ENTRY_BYTES ||
        !symbol_table_at(&search->map->functions, offset, &holder, NULL))
        return;
    for (; end && sources[end - 1].start == holder.offset; end--) {
        struct map_source *source = &sources[end - 1];
        /* At equal offsets the later line wins, because the earlier one may be the `end` of the
         * previous unit. */
        if (source->file_in_map.bytes && source->line_offset < offset)
            continue;
        source->line = line;
        source->line_offset = offset;
        source->file_in_map = file;
    }
}

static bool find_sources(struct map_names *names, const struct map *map, struct profile *profile)
{
    qsort(names->sources, names->source_count, sizeof *names->sources, compare_sources);
    map_visit_lines(map, offer_line, &(struct line_search){map, names});
    struct buffer file = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < names->source_count; i++) {
        struct map_source *source = &names->sources[i];
        if (!source->file_in_map.bytes)
            continue;
        file.bytes = 0;
        text_encoding_put_utf8(&file, source->file_in_map);
        path_turn_slashes((char *)file.data, file.bytes);
        source->file = profile_keep_text(profile, buffer_span(&file));
        ok = source->file && !file.failed;
    }
    buffer_deinit(&file);
    return ok;
}

bool map_names_init(struct map_names *names, const struct map *map, const struct map_fit *fit,
                    struct profile *profile, uint32_t module)
{
    *names = (struct map_names){.sources = calloc(fit->found + 1, sizeof *names->sources)};
    if (!names->sources)
        return false;
    struct buffer aliases = {0};
    for (uint32_t i = 0; i < profile->function_count; i++) {
        const struct profile_function *function = &profile->functions[i];
        struct symbol found;
        aliases.bytes = 0;
        if (function->module != module ||
            !map_fit_find(map, fit, function->offset, &found, &aliases))
            continue;
        names->sources[names->source_count++] =
            (struct map_source){.start = found.offset, .function = i};
        if (!function->symbol[0])
            add_symbols(&names->symbols, function->offset, &found, buffer_span(&aliases));
    }
    bool ok = !aliases.failed;
    buffer_deinit(&aliases);
    return ok && symbol_table_sort(&names->symbols) && find_sources(names, map, profile);
}

void map_names_deinit(struct map_names *names)
{
    symbol_table_deinit(&names->symbols);
    free(names->sources);
    *names = (struct map_names){0};
}
