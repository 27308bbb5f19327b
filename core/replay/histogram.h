/* A histogram of how long calls took, accurate to 0.8%. Its size depends on the range of the
 * durations and not on their number. Histograms merge in any order without further loss. It makes
 * no OS calls, and one thread at a time may use a histogram. */
#ifndef CORE_REPLAY_HISTOGRAM_H
#define CORE_REPLAY_HISTOGRAM_H

#include "core/format/decoder.h"

/* All zero is empty. The least and the greatest time are exact. */
struct histogram {
    uint64_t min_ns, max_ns;
    uint32_t *cells;
    union {
        uint32_t mask;
        uint32_t only_cell; /* while there are no `cells` */
    };
    uint32_t used;
};

struct histogram_bin {
    uint64_t low_ns, high_ns; /* both included */
    uint64_t count;
};

void histogram_deinit(struct histogram *histogram);

/* These return false without memory. */
bool histogram_add(struct histogram *histogram, uint64_t ns);
bool histogram_add_many(struct histogram *histogram, uint64_t ns, uint64_t count);
bool histogram_merge(struct histogram *histogram, const struct histogram *from);
/* Like histogram_merge, but it empties `from`, and so need not copy it into an empty histogram. */
bool histogram_take(struct histogram *histogram, struct histogram *from);

/* Starts to load the memory that adding this duration needs. */
void histogram_prefetch(const struct histogram *histogram, uint64_t ns);

uint64_t histogram_count(const struct histogram *histogram);

/* Returns the least duration that at least this many millionths of the calls did not exceed, or 0
 * for an empty histogram. */
uint64_t histogram_quantile(const struct histogram *histogram, uint32_t millionths);

/* Appends a histogram_bin for each bucket that has calls, in rising order. */
void histogram_list_bins(const struct histogram *histogram, struct buffer *bins);

/* These use the encoding of the trace format. Reading adds to what the histogram already has. */
void histogram_write(const struct histogram *histogram, struct buffer *out);
enum decoder_status histogram_read(struct histogram *histogram, struct span bytes);

#endif
