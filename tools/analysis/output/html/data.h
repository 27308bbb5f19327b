/* Writes the JSON that the HTML page shows. types.d.ts describes its shape. If memory runs out,
 * json.failed is set. For html/, one thread at a time. */
#ifndef TOOLS_ANALYSIS_OUTPUT_HTML_DATA_H
#define TOOLS_ANALYSIS_OUTPUT_HTML_DATA_H

#include "tools/analysis/report/report.h"

struct page_data {
    struct report *report;
    struct buffer json;
    /* For each function, whether the data refers to it, so the page needs its name. */
    bool *mentioned;
};

/* Each of these writes a value, with a comma before it where one is due. With a key the value is a
 * member of an object, and with NULL it is an item of a list. */
void data_open(struct page_data *data, const char *key, const char *bracket);
void data_integer(struct page_data *data, const char *key, uint64_t integer);
void data_real(struct page_data *data, const char *key, double real); /* writes null for NAN */
void data_flag(struct page_data *data, const char *key, bool flag);
/* Writes text as a table would show it, with \xNN for unsafe bytes. Writes null for NULL. */
void data_text(struct page_data *data, const char *key, const char *text);
/* Writes the function's index, or -1 for PROFILE_NONE. */
void data_function(struct page_data *data, const char *key, uint32_t function);

/* Writes four items of a list: calls, raw time, net time and waiting time. */
void data_cost(struct page_data *data, uint64_t calls, const struct times *times,
               struct untimed_bound untimed);

/* The last three numbers of a cost. `untimed` is what untimed calls may add to the time.
 */
void data_margins(struct page_data *data, const struct times *times, struct untimed_bound untimed);

void data_close(struct page_data *data, const char *bracket);

/* Returns zeroed memory that the caller frees. On failure it returns NULL and sets json.failed. */
void *data_allocate(struct page_data *data, size_t count, size_t item_bytes);

#endif
