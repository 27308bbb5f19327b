#include "tools/analysis/sources/linker_maps/map.h"

#include "core/base/array.h"
#include "core/base/path.h"
#include "core/base/text_encoding.h"
#include "tools/analysis/sources/linker_maps/map_formats.h"

enum { SAMPLE_BYTES = 64 << 10 };

/* GNU ld's format is tried last, because it alone cannot be recognized by its first lines. */
static const struct map_format {
    bool (*recognize)(struct map_lines lines);
    void (*read)(struct map *map, struct map_lines lines);
} FORMATS[] = {
    {map_lld_recognize, map_lld_read},
    {map_segments_recognize, map_segments_read},
    {map_gnu_recognize, map_gnu_read},
};

/* Returns the format of a map and sets up `lines` to read it. Returns NULL if the file is no
 * map. */
static const struct map_format *format_of(struct span contents, struct buffer *room,
                                          struct map_lines *lines)
{
    struct span text = text_encoding_read_file(contents, room);
    struct span sample = {text.data, text.bytes < SAMPLE_BYTES ? text.bytes : SAMPLE_BYTES};
    *lines = (struct map_lines){text, text_holds(sample, "\n") ? '\n' : '\r'};
    if (span_text_at(sample, 0).bytes < sample.bytes)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        if (FORMATS[i].recognize(*lines))
            return &FORMATS[i];
    return NULL;
}

enum map_status map_recognize(struct span contents)
{
    struct buffer room = {0};
    struct map_lines lines;
    enum map_status status = format_of(contents, &room, &lines) ? MAP_OK : MAP_FOREIGN;
    if (room.failed)
        status = MAP_NO_MEMORY;
    buffer_deinit(&room);
    return status;
}

enum map_status map_init(struct map *map, struct span contents)
{
    *map = (struct map){0};
    struct map_lines lines;
    const struct map_format *format = format_of(contents, &map->converted, &lines);
    if (format)
        format->read(map, lines);
    if (!symbol_table_sort(&map->functions) || map->converted.failed || map->segments.failed)
        return MAP_NO_MEMORY;
    return format ? MAP_OK : MAP_FOREIGN;
}

void map_deinit(struct map *map)
{
    symbol_table_deinit(&map->functions);
    buffer_deinit(&map->segments);
    buffer_deinit(&map->converted);
}

uint32_t map_keep_as_utf8(struct symbol_table *table, struct span text)
{
    struct buffer utf8 = {0};
    text_encoding_put_utf8(&utf8, text);
    uint32_t kept = symbol_table_keep(table, buffer_span(&utf8));
    table->text.failed |= utf8.failed;
    buffer_deinit(&utf8);
    return kept;
}

void map_add_code(struct map *map, uint64_t offset, uint64_t bytes)
{
    if (!map->code_end || offset < map->code_start)
        map->code_start = offset;
    if (offset + bytes > map->code_end)
        map->code_end = offset + bytes;
}

/* Tells whether a symbol marks a place inside a function: an assembler's label, or the __fu0_ of a
 * MinGW relocation. A name such as `$_0::operator()` is none, since Clang calls a lambda `$_0`. */
static bool is_label(struct span name)
{
    uint64_t number;
    return !name.bytes || text_at(name, 0) == '.' ||
           (text_at(name, 0) == '$' && !text_holds(name, "::")) ||
           (take_prefix(&name, "__fu") && take_number(&name, 10, &number) &&
            text_at(name, 0) == '_');
}

void map_add_function(struct map *map, uint64_t offset, uint64_t bytes, struct span name,
                      uint32_t unit)
{
    if (is_label(name))
        return;
    uint32_t size = bytes && bytes <= UINT32_MAX ? (uint32_t)bytes : MAP_ENTRY_BYTES;
    symbol_table_add(&map->functions,
                     (struct symbol_entry){offset, size, symbol_table_keep(&map->functions, name),
                                           unit, map->is_of_windows ? 0 : SYMBOL_VERSIONED});
}

/* A member of a library is written `lib.a(part.o)`, `lib:part.obj` or `RTL.LIB|System`. */
struct span map_object_name(struct span path)
{
    struct span name = after_last(after_last(path_last_part(trimmed(path)), ':'), '|');
    if (text_at(name, name.bytes - 1) != ')')
        return name;
    name.bytes--;
    return after_last(name, '(');
}
