/* Writes the JSON that the HTML page shows. types.d.ts describes its shape. If memory runs out,
 * json.failed is set. For html/, one thread at a time. */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_DATA_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_DATA_H

#include "tools/analysis/report/report.h"

/* What the data that has been written so far says about a function. */
struct function_use {
    bool is_mentioned; /* so the page needs its name */
    uint32_t pruned_callers, pruned_callees;
};

struct page_data {
    struct report *report;
    struct buffer json;
    struct function_use *functions;
    bool has_values; /* of some call */
};

/* Each of these writes a value, with a comma before it where one is due. With a key the value is a
 * member of an object, and with NULL it is an item of a list. */
void data_open(struct page_data *data, const char *key, const char *bracket);
void data_integer(struct page_data *data, const char *key, uint64_t integer);
void data_signed(struct page_data *data, const char *key, int64_t integer);
void data_real(struct page_data *data, const char *key, double real); /* writes null for NAN */
void data_flag(struct page_data *data, const char *key, bool flag);
/* Writes text as a table would show it, with \xNN for unsafe bytes. Writes null for NULL. */
void data_text(struct page_data *data, const char *key, const char *text);
/* Writes the buffer's text in that way, and frees the buffer. */
void data_built_text(struct page_data *data, const char *key, struct buffer *text);
/* Writes the function's index, or -1 for PROFILE_NONE. */
void data_function(struct page_data *data, const char *key, uint32_t function);

/* Every figure of the page comes from a row, with all that the tables of the command line make
 * their marks from. The first writes it as items of the present list, and the second as a list. */
void data_row_items(struct page_data *data, const struct row *row);
void data_row(struct page_data *data, const char *key, const struct row *row);

void data_close(struct page_data *data, const char *bracket);

/* Makes another view's report of the same profile, with all its rows and their percentiles. If that
 * fails, it sets json.failed. Call report_deinit either way. */
bool data_report(struct page_data *data, struct report *report, const struct view *view);

/* Returns zeroed memory that the caller frees. On failure it returns NULL and sets json.failed. */
void *data_allocate(struct page_data *data, size_t count, size_t item_bytes);

#endif
