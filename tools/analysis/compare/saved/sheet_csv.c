/* Parses a report of --format csv. The file may use any usual separator, have its columns in any
 * order, and have other lines above its header or empty lines below it. */
#include <csv.h>
#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "core/base/array.h"
#include "tools/analysis/compare/diff/diff_view.h"
#include "tools/analysis/compare/saved/cell_number.h"
#include "tools/analysis/compare/saved/sheet.h"
#include "tools/analysis/views/views.h"

struct record {
    const char *cells[SHEET_COLUMNS]; /* NULL when empty */
    size_t number, cell_count;
};

struct reader {
    struct sheet *sheet;
    struct buffer line;    /* a `const char *` for each cell of the current line so far */
    struct buffer records; /* the lines below the header */
    size_t line_count;
    size_t header_cells; /* 0 until the header has been found */
    size_t places[SHEET_COLUMNS];
    const char *repeated_column;
    const struct view *other_view;
};

static bool view_has_field(const struct view *view, const char *name)
{
    for (const struct field *const *set = view->fields; *set; set++)
        for (const struct field *field = *set; field->name; field++)
            if (strcasecmp(field->name, name) == 0)
                return true;
    return false;
}

/* Recognizes the header of a view that cannot be a baseline, so that the error can name that view.
 * Most of the columns must be the view's, and at least one of them must not be in --by-path. */
static const struct view *other_view_of(const char *const *cells, size_t count)
{
    for (const struct view *const *view = VIEWS; *view; view++) {
        size_t shared = 0, ours = 0;
        for (size_t i = 0; i < count; i++) {
            shared += view_has_field(*view, cells[i]);
            ours += view_has_field(*view, cells[i]) && view_has_field(&VIEW_BY_PATH, cells[i]);
        }
        if (shared > ours && shared > count / 2 + 1)
            return *view;
    }
    return NULL;
}

static void try_header(struct reader *reader, const char *const *cells, size_t count)
{
    bool has[SHEET_COLUMNS] = {0};
    const char *repeated = NULL;
    size_t known = 0;
    for (size_t i = 0; i < count; i++) {
        if (strcasecmp(cells[i], "base_calls") == 0)
            reader->other_view = &VIEW_DIFF;
        for (size_t column = 0; column < SHEET_COLUMNS; column++) {
            if (strcasecmp(cells[i], SHEET_COLUMN_NAMES[column]) != 0)
                continue;
            repeated = has[column] ? cells[i] : repeated;
            has[column] = true;
            reader->places[column] = i;
            known++;
        }
    }
    if (known && !reader->other_view)
        reader->other_view = other_view_of(cells, count);
    if (!has[SHEET_FUNCTION] || known < 2)
        return;
    reader->header_cells = count;
    reader->repeated_column = repeated;
    memcpy(reader->sheet->has_column, has, sizeof has);
}

static void end_cell(void *text, size_t bytes, void *context)
{
    struct reader *reader = context;
    const char *cell = arena_copy(reader->sheet->arena, (struct span){text, bytes});
    /* Someone may have rewritten a column's title with spaces or hyphens. */
    for (char *at = (char *)cell; at && !reader->header_cells && (at = strpbrk(at, " -"));)
        *at = '_';
    cell = cell ? cell : "";
    buffer_put(&reader->line, (const void *)&cell, sizeof cell);
}

/* Recognizes a line of sums that someone has added. A real function named "Total" would have a
 * signature or a module. */
static bool is_total(const struct reader *reader, const struct record *record, const char *first)
{
    const bool *has = reader->sheet->has_column;
    return (strcasecmp(first, "total") == 0 || strcasecmp(first, "sum") == 0) &&
           has[SHEET_SIGNATURE] && has[SHEET_MODULE] && !record->cells[SHEET_SIGNATURE] &&
           !record->cells[SHEET_MODULE] && isupper((unsigned char)first[0]);
}

static void end_line(int terminator, void *context)
{
    (void)terminator;
    struct reader *reader = context;
    const char *const *cells = (const void *)reader->line.data;
    size_t count = reader->line.bytes / sizeof *cells;
    struct record record = {.number = ++reader->line_count, .cell_count = count};
    reader->line.bytes = 0;
    if (!reader->header_cells) {
        try_header(reader, cells, count);
        return;
    }
    bool is_empty = true;
    for (size_t column = 0; column < SHEET_COLUMNS; column++) {
        size_t place = reader->places[column];
        if (reader->sheet->has_column[column] && place < count && cells[place][0])
            record.cells[column] = cells[place];
        is_empty &= !record.cells[column];
    }
    while (record.cell_count > reader->header_cells && !cells[record.cell_count - 1][0])
        record.cell_count--;
    if (!is_empty && !is_total(reader, &record, cells[0]))
        buffer_put(&reader->records, &record, sizeof record);
}

static int is_space(unsigned char byte)
{
    return byte == ' ';
}

static bool split_cells(struct reader *reader, struct span text, char separator)
{
    struct csv_parser parser;
    if (csv_init(&parser, 0) != 0)
        return false;
    csv_set_delim(&parser, (unsigned char)separator);
    csv_set_space_func(&parser, is_space);
    reader->line_count = 0;
    bool ok = csv_parse(&parser, text.data, text.bytes, end_cell, end_line, reader) == text.bytes &&
              csv_fini(&parser, end_cell, end_line, reader) == 0;
    csv_free(&parser);
    return ok && !reader->line.failed && !reader->records.failed;
}

/* Spreadsheets translate "true" and "false" into the user's language. */
static double read_flag(const char *cell)
{
    static const char *const WORDS[][2] = {
        {"false", "true"},      {"0", "1"},         {"no", "yes"},
        {"falsch", "wahr"},     {"faux", "vrai"},   {"falso", "vero"},
        {"falso", "verdadero"}, {"onwaar", "waar"}, {"falso", "verdadeiro"}};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++)
        for (int truth = 0; truth < 2; truth++)
            if (strcasecmp(cell, WORDS[i][truth]) == 0)
                return truth;
    return NAN;
}

static bool read_number(struct sheet *sheet, struct notation notation, const struct record *record,
                        size_t column, double *number)
{
    const char *cell = record->cells[column], *name = SHEET_COLUMN_NAMES[column];
    *number = cell && sheet_column_is_flag(column) ? read_flag(cell) : NAN;
    if (!cell || !isnan(*number))
        return true;
    enum cell_reading reading = cell_read_number(notation, cell, number);
    if (reading == CELL_NO_NUMBER)
        return sheet_fail(sheet, "row %zu: %s is '%s', which is not %s", record->number, name, cell,
                          sheet_column_is_flag(column) ? "true or false" : "a number from 0 up");
    if (reading == CELL_AMBIGUOUS)
        return sheet_fail(sheet,
                          "row %zu: %s is '%s', which can be read in two ways; save the numbers "
                          "without separators",
                          record->number, name, cell);
    if (reading == CELL_ROUNDED && column == FIGURE_CALLS)
        *number = NAN;
    sheet->is_rounded |= reading == CELL_ROUNDED;
    return true;
}

/* Removes the apostrophe that csv.c adds to keep a spreadsheet from running a name as a formula. */
static const char *unguarded(const char *cell)
{
    if (!cell || cell[0] != '\'')
        return cell;
    char first = cell[1 + strspn(cell + 1, " ")];
    return cell + (first && strchr("=+-@", first));
}

static bool read_records(struct reader *reader)
{
    struct sheet *sheet = reader->sheet;
    const struct record *records = (const void *)reader->records.data;
    size_t count = reader->records.bytes / sizeof *records;
    struct notation notation = {0};
    for (size_t i = 0; i < count; i++)
        for (size_t column = 0; column < SHEET_FUNCTION; column++)
            if (records[i].cells[column])
                notation_learn(&notation, records[i].cells[column]);

    for (const struct record *record = records; count && record < records + count; record++) {
        if (record->cell_count != reader->header_cells)
            return sheet_fail(sheet, "row %zu has %zu cells, but the header has %zu",
                              record->number, record->cell_count, reader->header_cells);
        struct sheet_row row = {.number = record->number};
        for (size_t column = 0; column < SHEET_FUNCTION; column++)
            if (!read_number(sheet, notation, record, column, &row.numbers[column]))
                return false;
        for (size_t column = SHEET_FUNCTION; column < SHEET_COLUMNS; column++)
            row.texts[column - SHEET_FUNCTION] = unguarded(record->cells[column]);
        buffer_put(&sheet->rows, &row, sizeof row);
    }
    return true;
}

static bool parse(struct reader *reader, struct span text)
{
    struct sheet *sheet = reader->sheet;
    for (const char *separator = ",;\t|"; *separator && !reader->header_cells; separator++)
        if (!split_cells(reader, text, *separator))
            return sheet_fail(sheet, "out of memory");
    if (reader->other_view)
        return sheet_fail(sheet, "it is a report of --%s; a baseline is --by-function or --by-path",
                          reader->other_view->name);
    if (!reader->header_cells)
        return sheet_fail(sheet, "it is no trace, no JSON report, and no CSV report with a column "
                                 "'function' and one of figures");
    if (reader->repeated_column)
        return sheet_fail(sheet, "it has two columns '%s'", reader->repeated_column);
    return read_records(reader);
}

bool sheet_parse_csv(struct sheet *sheet, struct span text)
{
    struct reader reader = {.sheet = sheet};
    bool ok = parse(&reader, text);
    buffer_deinit(&reader.line);
    buffer_deinit(&reader.records);
    return ok;
}
