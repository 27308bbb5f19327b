#include "tools/analysis/output/html/hot_lines.h"

#include <stdlib.h>

#include "core/base/arithmetic.h"
#include "tools/analysis/output/html/pruning.h"
#include "tools/analysis/views/by_line.h"
#include "tools/analysis/views/views.h"

static void put_line(struct page_data *data, const struct report *lines, const struct row *row)
{
    struct source_place place = row_source_place(lines, row);
    const char *own_file = symbolizer_locate(lines->symbolizer, row->function)->file;
    data_open(data, NULL, "{");
    data_function(data, "fn", row->function);
    data_text(data, "file", place.file);
    data_integer(data, "line", place.line);
    data_flag(data, "isInOwnFile", place.file && own_file && strcmp(place.file, own_file) == 0);
    data_row(data, "row", row);
    data_close(data, "}");
}

void put_hot_lines(struct page_data *data, size_t limit)
{
    if (!data->report->profile->line_count)
        return;
    struct report lines;
    double *weights = data_report(data, &lines, &VIEW_BY_LINE)
                          ? data_allocate(data, lines.row_count, sizeof *weights)
                          : NULL;
    for (size_t i = 0; weights && i < lines.row_count; i++)
        weights[i] = weight_of(data->report, &lines.rows[i].inclusive);
    bool *kept = weights ? keep_heaviest(weights, lines.row_count, limit) : NULL;
    data->json.failed |= !kept;
    data_open(data, "lines", "{");
    data_integer(data, "pruned", less(lines.row_count, limit));
    data_open(data, "rows", "[");
    for (size_t i = 0; kept && i < lines.row_count; i++)
        if (kept[i])
            put_line(data, &lines, &lines.rows[i]);
    data_close(data, "]}");
    free(kept);
    free(weights);
    report_deinit(&lines);
}
