/* Writes numbers: with a unit and three digits for people, and exactly for programs. The locale has
 * no effect on them. Any thread. */
#ifndef TOOLS_ANALYSIS_OUTPUT_BASE_NUMBERS_H
#define TOOLS_ANALYSIS_OUTPUT_BASE_NUMBERS_H

#include "core/base/buffer.h"

/* A number as text. It is returned by value, so that one printf can take several. */
struct number {
    char text[32];
};

struct number number_count(uint64_t count);                /* 1,234,567 */
struct number number_duration(uint64_t ns);                /* 12.3 ms */
struct number number_size(uint64_t bytes);                 /* 1.50 MiB */
struct number number_share(uint64_t part, uint64_t whole); /* 12.3% */

/* These round outward, to two digits of the high end. */
struct number number_duration_range(uint64_t low_ns, uint64_t high_ns); /* 12-46 ms */
struct number number_share_range(double low, double high);              /* 0.3-1.2% */

/* Appends a count with its noun, such as "1 call" or "1,234 calls". */
void put_counted(struct buffer *out, uint64_t count, const char *one, const char *many);

void put_integer(struct buffer *out, uint64_t integer);
void put_real(struct buffer *out, double real);

#endif
