/* The JSON that the page shows, while it is being written; types.d.ts gives its shape. For
 * html/ only, one thread. A lack of memory shows in json.failed. */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_DATA_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_DATA_H

#include "tools/analysis/report/report.h"

struct page_data {
    struct report *report;
    struct buffer json;
    bool *mentioned; /* by function: something refers to it, so the page needs its name */
};

/* Each of these starts a value, or a member if there is a key, with a comma where one is due. */
void data_open(struct page_data *data, const char *key, const char *bracket);
void data_integer(struct page_data *data, const char *key, uint64_t integer);
void data_real(struct page_data *data, const char *key, double real); /* null for NAN */
void data_flag(struct page_data *data, const char *key, bool flag);
/* As a table would show it, with \xNN for what is not plain text. null for NULL. */
void data_text(struct page_data *data, const char *key, const char *text);
/* Its index, or -1 for PROFILE_NONE. */
void data_function(struct page_data *data, const char *key, uint32_t function);

/* Four items of a list: calls, then raw, net and waiting time. */
void data_cost(struct page_data *data, uint64_t calls, const struct times *times);

void data_close(struct page_data *data, const char *bracket);

/* Zeroed memory for the caller to free, or NULL, which is noted. */
void *data_allocate(struct page_data *data, size_t count, size_t item_bytes);

#endif
