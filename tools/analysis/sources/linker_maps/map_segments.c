/* Reads the maps whose addresses are a segment and an offset, as in 0001:00000030. Microsoft's
 * linker, and lld-link with /map, give each symbol's whole address and its object file too:
 *
 *      0001:00000000 000000d4H .text$mn   CODE                   a part of a segment
 *      0001:00000030  main  0000000140001030 f   main.obj        a symbol
 *
 * Those of Delphi and C++Builder give where each segment starts instead:
 *
 *      0001:00401000 000F47FCH .text      CODE                   a segment
 *      0001:00000000 0000F684 C=CODE S=.text M=System ACBP=A9    a unit's share of it
 *      0001:00000030  System.Move                                a symbol
 *         335 0001:00004068   338 0001:00004070                  line numbers */
#include <stdlib.h>

#include "tools/analysis/sources/linker_maps/map_formats.h"

enum {
    HEADING_LINES = 32,
    MOST_SEGMENTS = 256,
    IMPORT_JUMP_BYTES = 6,
    /* Borland's maps do not say where the module starts. Its first segment follows one page. */
    FIRST_SEGMENT_OFFSET = 0x1000,
};

static const char LINE_NUMBERS[] = "Line numbers for ";

struct segment {
    uint64_t start, end; /* the addresses that the segment's rows give */
    uint64_t offset;     /* in the module, or 0 while unknown */
    bool is_code;
};

struct unit {
    uint64_t offset, bytes;
    uint32_t name;
    struct span name_in_map;
};

struct reader {
    struct map *map;
    struct segment *segments;
    enum { IN_HEADING, IN_SEGMENTS, IN_UNITS, IN_PUBLICS, IN_STATICS, IN_OTHER } part;
    bool is_microsoft, has_segments, has_publics;
    bool omits_units; /* old versions of Delphi do not start a name with its unit */
    uint64_t base;
    struct buffer units, name;
    struct span object; /* the object file of the latest static symbol */
    uint32_t object_name;
};

static bool is_segments_heading(struct span line)
{
    return span_equal(take_word(&line), span_of_text("Start")) &&
           span_equal(take_word(&line), span_of_text("Length"));
}

static bool is_publics_heading(struct span line)
{
    return span_equal(take_word(&line), span_of_text("Address")) &&
           span_equal(take_word(&line), span_of_text("Publics"));
}

bool map_segments_recognize(struct map_lines lines)
{
    struct span line;
    for (int i = 0; i < HEADING_LINES && take_line(&lines, &line); i++)
        if (is_segments_heading(line) || is_publics_heading(line))
            return true;
    return false;
}

/* Reads an address such as 0001:00000030. Segment 0 holds symbols that have no address, and a
 * segment number that is too large is treated as 0. */
static bool take_address(struct span *text, size_t *segment, uint64_t *offset)
{
    uint64_t number;
    if (!take_number(text, 16, &number) || !take_prefix(text, ":") || is_blank_at(*text, 0))
        return false;
    *segment = number < MOST_SEGMENTS ? (size_t)number : 0;
    return take_number(text, 16, offset);
}

static void read_segment(struct reader *reader, size_t index, uint64_t start, struct span row)
{
    struct segment *segment = &reader->segments[index];
    uint64_t bytes;
    if (!index || !take_number(&row, 16, &bytes) || !take_prefix(&row, "H"))
        return;
    struct span name = take_word(&row);
    if (!segment->end)
        segment->start = start;
    if (start + bytes > segment->end)
        segment->end = start + bytes;
    segment->is_code |= text_holds(row, "CODE");
    reader->has_segments = true;
    /* Delphi lists every routine. C++Builder, whose segment is _TEXT, only the public ones. */
    if (!reader->is_microsoft && index == 1)
        reader->map->lists_all = span_equal(name, span_of_text(".text"));
}

/* Returns a segment's offset in the module, or 0 if it is unknown or holds no code. Old linkers let
 * every segment start at 0, and keep all code in the first. */
static uint64_t borland_offset(const struct segment *segments, size_t index)
{
    if (!segments[index].is_code || (index != 1 && segments[index].start <= segments[1].start))
        return 0;
    return FIRST_SEGMENT_OFFSET + segments[index].start - segments[1].start;
}

static void read_unit(struct reader *reader, size_t index, uint64_t offset, struct span row)
{
    struct unit unit = {.offset = reader->segments[index].offset + offset};
    if (!reader->segments[index].offset || !take_number(&row, 16, &unit.bytes))
        return;
    row = span_from(row, position_of(row, " M=") + strlen(" M="));
    row.bytes = position_of(row, " ACBP=");
    row.bytes = position_of(row, " ALIGN=");
    unit.name_in_map = map_object_name(row);
    unit.name = symbol_table_keep(&reader->map->functions, unit.name_in_map);
    buffer_put(&reader->units, &unit, sizeof unit);
}

static int compare_with_unit(const void *key, const void *item)
{
    uint64_t offset = *(const uint64_t *)key;
    const struct unit *unit = item;
    return offset < unit->offset ? -1 : offset - unit->offset >= unit->bytes;
}

/* A name with two dots belongs to the tables of a type. Those lie among the code but are no
 * functions. */
static void read_borland_symbol(struct reader *reader, size_t index, uint64_t offset,
                                struct span row)
{
    struct span name = trimmed(row);
    if (take_prefix(&name, "Idle "))
        take_blanks(&name);
    if (!reader->segments[index].offset ||
        text_holds((struct span){name.data, position_of(name, "(")}, ".."))
        return;
    offset += reader->segments[index].offset;
    size_t count = reader->units.bytes / sizeof(struct unit);
    const struct unit *unit =
        count ? bsearch(&offset, reader->units.data, count, sizeof *unit, compare_with_unit) : NULL;
    if (unit && reader->omits_units && reader->map->lists_all && text_at(name, 0) != '.') {
        reader->name.bytes = 0;
        buffer_put(&reader->name, unit->name_in_map.data, unit->name_in_map.bytes);
        buffer_put(&reader->name, ".", 1);
        buffer_put(&reader->name, name.data, name.bytes);
        name = buffer_span(&reader->name);
    }
    map_add_function(reader->map, offset, 0, name, unit ? unit->name : 0);
}

/* Flags may stand before the object file's name: f for a function, and i for an inline one. */
static uint32_t read_object(struct reader *reader, struct span row)
{
    row = trimmed(row);
    while (take_prefix(&row, "f ") || take_prefix(&row, "i "))
        take_blanks(&row);
    if (!span_equal(row, reader->object)) {
        reader->object = row;
        reader->object_name = symbol_table_keep(&reader->map->functions, map_object_name(row));
    }
    return reader->object_name;
}

static void read_microsoft_symbol(struct reader *reader, size_t index, uint64_t offset,
                                  struct span row)
{
    struct segment *segment = &reader->segments[index];
    if (!index || (reader->has_segments && !segment->is_code))
        return;
    struct span name = take_word(&row);
    uint64_t address;
    if (!take_number(&row, 16, &address) || address < reader->base)
        return;
    address -= reader->base;
    segment->offset = address - offset;
    /* lld-link leaves the jumps to imported functions out of its rows of segments. */
    if (offset >= segment->end)
        segment->end = offset + IMPORT_JUMP_BYTES;
    map_add_function(reader->map, address, 0, name,
                     reader->part == IN_STATICS ? read_object(reader, row) : 0);
    if (!reader->has_segments)
        map_add_code(reader->map, address, MAP_ENTRY_BYTES);
}

static void read_row(struct reader *reader, size_t index, uint64_t offset, struct span row)
{
    if (reader->part == IN_SEGMENTS)
        read_segment(reader, index, offset, row);
    else if (reader->part == IN_UNITS)
        read_unit(reader, index, offset, row);
    else if (reader->part == IN_PUBLICS || reader->part == IN_STATICS)
        (reader->is_microsoft ? read_microsoft_symbol : read_borland_symbol)(reader, index, offset,
                                                                             row);
}

static void read_heading(struct reader *reader, struct span line)
{
    struct map *map = reader->map;
    for (size_t i = 0; reader->part == IN_SEGMENTS && !reader->is_microsoft && i < MOST_SEGMENTS;
         i++)
        reader->segments[i].offset = borland_offset(reader->segments, i);

    uint64_t number;
    if (take_prefix(&line, "Timestamp is ")) {
        map->timestamp = take_number(&line, 16, &number) ? (uint32_t)number : 0;
    } else if (take_prefix(&line, "Preferred load address is ")) {
        map->is_decorated = reader->is_microsoft = take_number(&line, 16, &reader->base);
    } else if (is_segments_heading(line)) {
        reader->part = reader->part == IN_HEADING ? IN_SEGMENTS : IN_OTHER;
    } else if (span_starts_with(line, "Detailed map of segments")) {
        reader->part = IN_UNITS;
    } else if (is_publics_heading(line)) {
        /* Borland lists the same symbols twice, by name and by value. */
        reader->part = reader->has_publics ? IN_OTHER : IN_PUBLICS;
    } else if (span_starts_with(line, "Static symbols")) {
        reader->part = IN_STATICS;
        map->lists_all = true;
    } else if (reader->part != IN_HEADING) {
        reader->part = IN_OTHER;
    } else if (!map->module.bytes) {
        map->module = line;
    }
}

static void add_code(struct map *map, const struct segment *segments)
{
    for (size_t i = 0; i < MOST_SEGMENTS; i++) {
        uint64_t bytes = segments[i].end - segments[i].start;
        if (!segments[i].is_code || !segments[i].offset)
            continue;
        map_add_code(map, segments[i].offset, bytes);
        if (!map->text_bytes) {
            map->text_start = segments[i].offset;
            map->text_bytes = bytes;
        }
    }
}

void map_segments_read(struct map *map, struct map_lines lines)
{
    struct reader reader = {
        .map = map,
        .segments = buffer_reserve(&map->segments, MOST_SEGMENTS * sizeof(struct segment)),
    };
    if (!reader.segments)
        return;
    map->is_of_windows = true;
    struct span line;
    for (struct map_lines before = lines; take_line(&lines, &line); before = lines) {
        struct span row = line;
        size_t index;
        uint64_t offset;
        if (take_address(&row, &index, &offset)) {
            read_row(&reader, index, offset, row);
            reader.has_publics |= reader.part == IN_PUBLICS;
        } else if (span_starts_with(line = trimmed(line), LINE_NUMBERS)) {
            map->line_numbers = before;
            break;
        } else if (line.bytes) {
            if (reader.part == IN_UNITS)
                reader.omits_units = !text_holds(lines.rest, "  System.");
            read_heading(&reader, line);
        }
    }
    add_code(map, reader.segments);
    map->segments.failed |= reader.units.failed || reader.name.failed;
    buffer_deinit(&reader.name);
    buffer_deinit(&reader.units);
}

/* Returns the file in a heading such as `Unit1(C:\Program Files (x86)\Unit1.pas) segment .text`. */
static struct span source_file_in(struct span heading)
{
    size_t start = position_of(heading, "(") + 1;
    return span_slice(heading, start, heading.bytes - after_last(heading, ')').bytes - 1 - start);
}

void map_visit_lines(const struct map *map,
                     void (*visit)(void *context, uint64_t offset, struct span file, uint32_t line),
                     void *context)
{
    const struct segment *segments = (const void *)map->segments.data;
    struct span row, file = {0};
    for (struct map_lines lines = map->line_numbers; take_line(&lines, &row);) {
        take_blanks(&row);
        if (take_prefix(&row, LINE_NUMBERS)) {
            file = source_file_in(row);
            continue;
        }
        size_t index;
        /* Delphi gives the offset 0 to the lines of a unit that has no code. */
        for (uint64_t line, offset;
             take_number(&row, 10, &line) && take_address(&row, &index, &offset);)
            if (file.bytes && segments[index].offset && (offset || index != 1))
                visit(context, segments[index].offset + offset, file, (uint32_t)line);
    }
}
