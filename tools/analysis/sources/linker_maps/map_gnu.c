/* Reads the map of GNU ld, gold or Free Pascal. GNU's headings are translated, so only the shape of
 * a line counts:
 *
 *     .text           0x1040      0x14c              an output section
 *      .text.main     0x1148       0x44 main.o       an input section
 *                     0x1148                main     a symbol
 *
 * After a long name of a section, the rest is on the next line. */
#include "core/base/path.h"
#include "tools/analysis/sources/linker_maps/map_formats.h"

struct row {
    enum { ROW_OTHER, ROW_OUTPUT, ROW_INPUT, ROW_SYMBOL } kind;
    struct span name, rest;
    uint64_t address, bytes;
};

static bool take_hex(struct span *text, uint64_t *value)
{
    struct span rest = *text;
    take_blanks(&rest);
    if (!take_prefix(&rest, "0x") || !take_number(&rest, 16, value) || !is_blank_at(rest, 0))
        return false;
    *text = rest;
    return true;
}

static bool take_row(struct map_lines *lines, struct row *row)
{
    struct span line;
    if (!take_line(lines, &line))
        return false;
    *row = (struct row){.rest = line};
    size_t indent = take_blanks(&line);
    if (indent > 1 && take_hex(&line, &row->address)) {
        row->kind = ROW_SYMBOL;
        row->name = trimmed(line);
        return true;
    }
    row->name = take_word(&line);
    struct map_lines after = *lines;
    if (!row->name.bytes || (!trimmed(line).bytes && !take_line(&after, &line)) ||
        !take_hex(&line, &row->address) || !take_hex(&line, &row->bytes))
        return true;
    *lines = after;
    row->kind = indent ? ROW_INPUT : ROW_OUTPUT;
    row->rest = line;
    return true;
}

bool map_gnu_recognize(struct map_lines lines)
{
    bool in_output = false;
    for (struct row row; take_row(&lines, &row);) {
        if (in_output && row.kind == ROW_INPUT)
            return true;
        in_output |= row.kind == ROW_OUTPUT && text_at(row.name, 0) == '.';
    }
    return false;
}

/* Reads the module's name from a line such as OUTPUT(app.exe pei-x86-64). */
static void read_output_name(struct map *map, struct span line)
{
    line = trimmed(line);
    if (take_prefix(&line, "OUTPUT("))
        map->module =
            path_last_part(span_slice(line, 0, line.bytes - after_last(line, ' ').bytes - 1));
}

/* Free Pascal gives each routine a section of its own. */
static void read_pascal_heading(struct map *map, struct span line, uint64_t *base)
{
    if (take_prefix(&line, "Memory map (ImageBase=0x") && take_number(&line, 16, base))
        map->is_of_windows = map->lists_all = true;
}

void map_gnu_read(struct map *map, struct map_lines lines)
{
    struct map_sections sections = {.map = map};
    uint64_t base = 0;
    for (struct row row; take_row(&lines, &row);) {
        uint64_t offset = row.address < base ? 0 : row.address - base;
        if (row.kind == ROW_OUTPUT) {
            map_begin_output(&sections, row.name, offset, row.bytes);
        } else if (row.kind == ROW_INPUT) {
            map_begin_input(&sections, row.name, offset, row.bytes, row.rest);
        } else if (row.kind == ROW_OTHER) {
            read_output_name(map, row.rest);
            read_pascal_heading(map, row.rest, &base);
        } else if (span_starts_with(row.name, "__image_base__ = ")) {
            base = row.address;
            map->is_of_windows = true;
        } else if (sections.in_code && !text_holds(row.name, " = ")) {
            map_add_symbol(&sections, row.name, offset, 0);
        }
    }
    map_end_input(&sections);
}
