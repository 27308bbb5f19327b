/* Reads the map of lld or mold. The indentation after a row's numbers says what it is:
 *
 *      VMA      LMA     Size Align Out     In      Symbol
 *     1860     1860      14c    16 .text
 *     1968     1968       44     1         main.o:(.text.main)
 *     1968     1968       44     1                 main
 *
 * The one for Windows has a column `Address` in the place of the first two. mold has no `LMA`,
 * puts 0x before addresses, writes sizes in decimal, and gives each symbol the size 0. */
#include "tools/analysis/sources/linker_maps/map_formats.h"

enum { COLUMN_BYTES = 8 };

static bool take_heading(struct map_lines *lines, struct span *heading)
{
    while (take_line(lines, heading))
        if ((*heading = trimmed(*heading)).bytes)
            return (span_starts_with(*heading, "VMA ") || span_starts_with(*heading, "Address ")) &&
                   text_holds(*heading, " Align Out ");
    return false;
}

bool map_lld_recognize(struct map_lines lines)
{
    struct span heading;
    return take_heading(&lines, &heading);
}

/* Reads an input section, such as main.o:(.text.main). The assignments of a linker script stand in
 * the same column, and are skipped. */
static void read_input(struct map_sections *sections, struct span text, uint64_t offset,
                       uint64_t bytes)
{
    size_t colon = position_of(text, ":(");
    if (colon < text.bytes)
        map_begin_input(sections, span_slice(text, colon + 2, text.bytes - colon - 3), offset,
                        bytes, span_slice(text, 0, colon));
}

void map_lld_read(struct map *map, struct map_lines lines)
{
    struct span line = {0};
    take_heading(&lines, &line);
    bool has_load_address = text_holds(line, " LMA ");
    bool is_of_mold = span_starts_with(line, "VMA ") && !has_load_address;
    /* lld 6 and older headed the first column `Address` for ELF too, but made that column wider. */
    map->is_of_windows = span_starts_with(line, "Address  Size");
    map->lists_all = true;

    struct map_sections sections = {.map = map};
    while (take_line(&lines, &line)) {
        uint64_t offset, bytes, unused;
        take_blanks(&line);
        take_prefix(&line, "0x");
        if (!take_number(&line, 16, &offset) ||
            (has_load_address && !take_number(&line, 16, &unused)) ||
            !take_number(&line, is_of_mold ? 10 : 16, &bytes) || !take_number(&line, 10, &unused))
            continue;
        size_t column = take_blanks(&line) / COLUMN_BYTES;
        line = trimmed(line);
        if (column == 0)
            map_begin_output(&sections, line, offset, bytes);
        else if (column == 1)
            read_input(&sections, line, offset, bytes);
        else
            map_add_symbol(&sections, line, offset, bytes);
    }
    map_end_input(&sections);
}
