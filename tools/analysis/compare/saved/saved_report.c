#include "tools/analysis/compare/saved/saved_report.h"

#include <math.h>
#include <stdlib.h>

#include "tools/analysis/base/keyed_table.h"
#include "tools/analysis/compare/saved/sheet.h"

struct known_function {
    bool is_listed, is_removed;
    uint32_t index;
};

struct importer {
    struct run *run;
    struct sheet sheet;
    struct sheet_row *rows;
    size_t row_count;
    struct function_filter *filter;
    struct keyed_table functions;
    /* The run's row for each id; for a removed row, its nearest kept ancestor. */
    struct keyed_table rows_by_id;
    struct buffer text;
    bool removed_any;
};

static const char *text_of(const struct sheet_row *row, enum sheet_column column)
{
    return row->texts[column - SHEET_FUNCTION];
}

static const struct known_function *function_of(struct importer *importer,
                                                const struct sheet_row *row)
{
    struct buffer *key = &importer->text;
    key->bytes = 0;
    for (enum sheet_column column = SHEET_FUNCTION; column < SHEET_COLUMNS; column++)
        buffer_put_string(key, span_of_text(text_of(row, column)));
    /* In a report by function, each row is a function of its own, even if another row looks the
     * same. */
    buffer_put_varint(key, importer->run->has_paths ? 0 : row->number);
    struct known_function *known =
        key->failed ? NULL : keyed_table_put(&importer->functions, buffer_span(key));
    if (!known || known->is_listed)
        return known;

    double line = row->numbers[SHEET_LINE];
    struct run_function function = {
        .name = text_of(row, SHEET_FUNCTION),
        .signature = text_of(row, SHEET_SIGNATURE),
        .module = text_of(row, SHEET_MODULE),
        .file = text_of(row, SHEET_FILE),
        .kind = text_of(row, SHEET_KIND),
        .line = line <= UINT32_MAX ? (uint32_t)line : 0,
        .in_profile = PROFILE_NONE,
    };
    struct pattern_subject subject = {.name = span_of_text(function.name),
                                      .module = span_of_text(function.module),
                                      .file = span_of_text(function.file)};
    struct function_filter *filter = importer->filter;
    known->is_listed = true;
    known->is_removed = pattern_list_match(&filter->exclude, &subject) ||
                        (filter->include.count && !pattern_list_match(&filter->include, &subject));
    importer->removed_any |= known->is_removed;
    if (!known->is_removed)
        known->index = run_add_function(importer->run, function);
    return known;
}

static uint32_t *row_with_id(struct importer *importer, double id, bool adding)
{
    struct span key = {&id, sizeof id};
    return adding ? keyed_table_put(&importer->rows_by_id, key)
                  : keyed_table_find(&importer->rows_by_id, key);
}

static bool add_row(struct importer *importer, const struct sheet_row *row)
{
    struct sheet *sheet = &importer->sheet;
    struct run *run = importer->run;
    struct run_rows *rows = run->has_paths ? &run->by_path : &run->by_function;
    struct run_row added = {.parent = PROFILE_NONE, .in_profile = PROFILE_NONE};
    if (!text_of(row, SHEET_FUNCTION))
        return sheet_fail(sheet, "row %zu names no function", row->number);
    if (run->has_paths && row_with_id(importer, row->numbers[SHEET_ID], false))
        return sheet_fail(sheet, "row %zu has the id of another row", row->number);
    if (run->has_paths && !isnan(row->numbers[SHEET_PARENT])) {
        const uint32_t *parent = row_with_id(importer, row->numbers[SHEET_PARENT], false);
        if (!parent)
            return sheet_fail(sheet, "row %zu: its parent, the row with id %.0f, is missing",
                              row->number, row->numbers[SHEET_PARENT]);
        added.parent = *parent;
    }
    const struct known_function *function = function_of(importer, row);
    uint32_t *place = run->has_paths ? row_with_id(importer, row->numbers[SHEET_ID], true) : NULL;
    if (!function || (run->has_paths && !place))
        return sheet_fail(sheet, "out of memory");
    if (place)
        *place = function->is_removed ? added.parent : (uint32_t)(rows->list.bytes / sizeof added);
    added.function = function->index;
    memcpy(added.figures.of, row->numbers, sizeof added.figures.of);
    if (!function->is_removed)
        buffer_put(&rows->list, &added, sizeof added);
    rows->is_cut |= run->has_paths && strcmp(text_of(row, SHEET_FUNCTION), OVERFLOW_NAME) == 0;
    return true;
}

static int compare_ids(const void *left, const void *right)
{
    double a = ((const struct sheet_row *)left)->numbers[SHEET_ID];
    double b = ((const struct sheet_row *)right)->numbers[SHEET_ID];
    return (a > b) - (a < b);
}

/* A spreadsheet may have sorted the rows. Sorting them by id puts each parent before its children
 * again. */
static bool order_paths(struct importer *importer)
{
    struct sheet *sheet = &importer->sheet;
    const bool *has = sheet->has_column;
    importer->run->has_paths = has[SHEET_PARENT] || has[SHEET_DEPTH];
    if (!importer->run->has_paths)
        return true;
    if (!has[SHEET_ID] || !has[SHEET_PARENT])
        return sheet_fail(sheet, "it is a report by path, but lacks the column 'id' or 'parent'");
    for (size_t i = 0; i < importer->row_count; i++)
        if (isnan(importer->rows[i].numbers[SHEET_ID]))
            return sheet_fail(sheet, "row %zu has no id", importer->rows[i].number);
    qsort(importer->rows, importer->row_count, sizeof *importer->rows, compare_ids);
    return true;
}

/* Detects rows that were deleted by hand. The exclusive times then add up to less than the
 * inclusive times show. */
static bool lacks_rows(const struct importer *importer, enum figure exclusive,
                       enum figure inclusive)
{
    double own_ns = 0, whole_ns = 0;
    for (size_t i = 0; i < importer->row_count; i++) {
        const double *numbers = importer->rows[i].numbers;
        own_ns += numbers[exclusive];
        if (!importer->run->has_paths)
            whole_ns = fmax(whole_ns, numbers[inclusive]);
        else if (isnan(numbers[SHEET_PARENT]))
            whole_ns += numbers[inclusive];
    }
    return own_ns < whole_ns * (importer->sheet.is_rounded ? 0.99 : 1);
}

static void read_heading(struct importer *importer)
{
    struct run *run = importer->run;
    const double *heading = importer->rows[0].numbers;
    const char *shortfall =
        heading[SHEET_COMPLETE] == 0 ? "a trace that lacks events" : importer->sheet.shortfall;
    if (heading[SHEET_RUNS] >= 1 && heading[SHEET_RUNS] <= UINT32_MAX)
        run->repetitions = (size_t)heading[SHEET_RUNS];
    run->by_function.is_cut = run->by_path.is_cut =
        heading[SHEET_OMITTED_ROWS] > 0 ||
        lacks_rows(importer, FIGURE_EXCLUSIVE, FIGURE_INCLUSIVE) ||
        lacks_rows(importer, FIGURE_EXCLUSIVE_NET, FIGURE_INCLUSIVE_NET);
    if (!shortfall)
        return;
    importer->text.bytes = 0;
    append_format(&importer->text, "%s reports on %s", importer->sheet.name, shortfall);
    run->incomplete = arena_copy(run->arena, buffer_span(&importer->text));
}

/* The time of a function that the filter removes belongs to its callers. A saved report may not say
 * how much each caller gets, so all exclusive times become unknown. */
static void forget_exclusive_times(struct run_rows *rows)
{
    size_t count;
    struct run_row *list = run_rows(rows, &count);
    for (size_t i = 0; i < count; i++)
        for (enum figure figure = FIGURE_EXCLUSIVE; figure < FIGURE_INCLUSIVE; figure++)
            list[i].figures.of[figure] = NAN;
}

/* Makes the rows by function from the rows by path. Functions are listed in the order of their
 * first paths, so a function's row has the same index as the function. */
static void add_up_paths(struct run *run)
{
    size_t path_count, count;
    const struct run_row *paths = run_rows(&run->by_path, &path_count);
    for (size_t i = 0; i < path_count && !run->by_function.list.failed; i++) {
        struct run_row row = paths[i], *sums = run_rows(&run->by_function, &count);
        uint32_t above = row.parent;
        while (above != PROFILE_NONE && paths[above].function != row.function)
            above = paths[above].parent;
        row.parent = PROFILE_NONE;
        if (row.function == count) {
            buffer_put(&run->by_function.list, &row, sizeof row);
            continue;
        }
        /* Merged percentiles would only be upper bounds, and in a baseline those would hide
         * growth. */
        for (enum figure figure = FIGURE_P50; figure < FIGURE_MAX; figure++)
            row.figures.of[figure] = NAN;
        figures_add(&sums[row.function].figures, &row.figures, above != PROFILE_NONE);
    }
}

static bool import(struct importer *importer)
{
    struct sheet *sheet = &importer->sheet;
    struct run *run = importer->run;
    importer->rows = (void *)sheet->rows.data;
    importer->row_count = sheet->rows.bytes / sizeof *importer->rows;
    if (!importer->row_count)
        return sheet_fail(sheet, "the report has no rows");
    bool has_figures = sheet->has_column[FIGURE_CALLS];
    for (enum figure figure = FIGURE_EXCLUSIVE; figure < FIGURE_COUNT; figure++)
        has_figures |= sheet->has_column[figure];
    if (!has_figures)
        return sheet_fail(sheet, "the report has neither calls nor times");
    if (!order_paths(importer))
        return false;
    read_heading(importer);
    for (size_t i = 0; i < importer->row_count; i++)
        if (!add_row(importer, &importer->rows[i]))
            return false;
    if (importer->removed_any)
        forget_exclusive_times(run->has_paths ? &run->by_path : &run->by_function);
    /* If paths are missing, their sums would give only a part of each function's figures. */
    run->by_function.is_cut |= run->by_path.is_cut;
    if (run->has_paths && !run->by_path.is_cut && !run_has_failed(run))
        add_up_paths(run);
    return !(run_has_failed(run) || importer->text.failed) || sheet_fail(sheet, "out of memory");
}

bool saved_report_read(struct run *run, const char *name, struct span contents,
                       struct function_filter *filter, struct buffer *error)
{
    struct importer importer = {
        .run = run,
        .sheet = {name, arena_create(), .error = error},
        .filter = filter,
        .functions = KEYED_TABLE_OF(struct known_function),
        .rows_by_id = KEYED_TABLE_OF(uint32_t),
    };
    struct sheet *sheet = &importer.sheet;
    bool ok = sheet->arena ? sheet_parse(sheet, contents) && import(&importer)
                           : sheet_fail(sheet, "out of memory");
    arena_destroy(sheet->arena);
    buffer_deinit(&sheet->rows);
    keyed_table_deinit(&importer.functions);
    keyed_table_deinit(&importer.rows_by_id);
    buffer_deinit(&importer.text);
    return ok;
}
