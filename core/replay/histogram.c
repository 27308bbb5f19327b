#include "core/replay/histogram.h"

#include "core/base/cursor.h"
#include "core/base/memory.h"

/* Below 128 ns a bucket is one nanosecond wide. Above, each doubling has 64 buckets. */
enum { HISTOGRAM_STEP_ORDER = 6, HISTOGRAM_BUCKETS = 59 << HISTOGRAM_STEP_ORDER };

/* The cells form a hash table. A cell holds a key in its upper bits, and one 18-bit digit of a
 * bucket's count below it. The key is the bucket plus 1, followed by two bits that say which digit
 * the cell holds. */
enum { HISTOGRAM_COUNT_BITS = 18, HISTOGRAM_DIGIT_BITS = 2 };

enum {
    FIRST_CELLS = 16,
    FEW_CALLS = 8,
    COUNT_MASK = (1 << HISTOGRAM_COUNT_BITS) - 1,
    DIGITS = 4,
    MILLION = 1000000
};

/* Goes through the cells in the order of their buckets. */
struct reading {
    const struct histogram *histogram;
    uint64_t present[HISTOGRAM_BUCKETS / 64];
    uint32_t word, bucket;
    uint64_t count;
};

/* Counting leading zeros takes several times as long as a load on some processors. */
static inline uint32_t bucket_of(uint64_t ns)
{
    static const uint8_t shifts[32] = {0, 1, 2, 2, 3, 3, 3, 3, 4, 4, 4, 4, 4, 4, 4, 4,
                                       5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5};
    uint64_t above = ns >> (HISTOGRAM_STEP_ORDER + 1);
    unsigned shift = __builtin_expect(above < sizeof shifts, 1)
                         ? shifts[above]
                         : 64 - (unsigned)__builtin_clzll(above);
    return (shift << HISTOGRAM_STEP_ORDER) + (uint32_t)(ns >> shift);
}

/* Multiples of the golden ratio spread neighbouring buckets evenly over a table of any size. */
static inline uint32_t first_place_of(const struct histogram *histogram, uint32_t key)
{
    uint32_t fraction = (key >> HISTOGRAM_DIGIT_BITS) * 0x9e3779b9u + key % DIGITS * 0x55555555u;
    return (uint32_t)(fraction * ((uint64_t)histogram->mask + 1) >> 32);
}

void histogram_deinit(struct histogram *histogram)
{
    if (histogram->cells)
        memory_resize(histogram->cells, (histogram->mask + 1) * sizeof(uint32_t), 0);
    *histogram = (struct histogram){0};
}

static uint32_t cell_count(const struct histogram *histogram)
{
    return histogram->cells ? histogram->mask + 1 : histogram->used;
}

static uint32_t cell_at(const struct histogram *histogram, uint32_t place)
{
    return histogram->cells ? histogram->cells[place] : histogram->only_cell;
}

static uint32_t *cell_of(const struct histogram *histogram, uint32_t key)
{
    for (uint32_t place = first_place_of(histogram, key);; place++) {
        uint32_t *cell = &histogram->cells[place & histogram->mask];
        if (*cell >> HISTOGRAM_COUNT_BITS == key || *cell == 0)
            return cell;
    }
}

static bool make_room(struct histogram *histogram)
{
    uint32_t cells = histogram->cells ? cell_count(histogram) : 0;
    if (histogram->used + DIGITS <= cells - cells / 8)
        return true;
    struct histogram grown = *histogram;
    grown.mask = cells ? 2 * cells - 1 : FIRST_CELLS - 1;
    grown.cells = memory_resize(NULL, 0, (grown.mask + 1) * sizeof(uint32_t));
    if (!grown.cells)
        return false;
    for (uint32_t i = 0; i < cell_count(histogram); i++)
        if (cell_at(histogram, i))
            *cell_of(&grown, cell_at(histogram, i) >> HISTOGRAM_COUNT_BITS) = cell_at(histogram, i);
    histogram_deinit(histogram);
    *histogram = grown;
    return true;
}

/* In a trace with many paths, most paths have a single call. A histogram therefore gets no table
 * while its few calls all fall into one bucket. */
static bool add_to_only_cell(struct histogram *histogram, uint32_t bucket, uint64_t count)
{
    uint32_t empty = (bucket + 1) << (HISTOGRAM_DIGIT_BITS + HISTOGRAM_COUNT_BITS);
    uint32_t cell = histogram->used ? histogram->only_cell : empty;
    if (histogram->cells || count > FEW_CALLS || cell - empty > FEW_CALLS - count)
        return false;
    histogram->only_cell = cell + (uint32_t)count;
    histogram->used = 1;
    return true;
}

static bool add_to_bucket(struct histogram *histogram, uint32_t bucket, uint64_t count)
{
    if (add_to_only_cell(histogram, bucket, count))
        return true;
    if (!make_room(histogram))
        return false;
    for (uint32_t digit = 0; count && digit < DIGITS; digit++) {
        uint32_t key = (bucket + 1) << HISTOGRAM_DIGIT_BITS | digit;
        uint32_t *cell = cell_of(histogram, key);
        uint32_t sum = (*cell & COUNT_MASK) + (uint32_t)(count & COUNT_MASK);
        histogram->used += *cell == 0;
        *cell = key << HISTOGRAM_COUNT_BITS | (sum & COUNT_MASK);
        count = (count >> HISTOGRAM_COUNT_BITS) + (sum >> HISTOGRAM_COUNT_BITS);
    }
    return true;
}

/* Updates the least and the greatest duration. Call it before the cells change, since it tells an
 * empty histogram by them. */
static void widen(struct histogram *histogram, uint64_t min_ns, uint64_t max_ns)
{
    if (histogram->used == 0 || min_ns < histogram->min_ns)
        histogram->min_ns = min_ns;
    if (histogram->used == 0 || max_ns > histogram->max_ns)
        histogram->max_ns = max_ns;
}

bool histogram_add_many(struct histogram *histogram, uint64_t ns, uint64_t count)
{
    if (count == 0)
        return true;
    widen(histogram, ns, ns);
    uint32_t bucket = bucket_of(ns);
    uint32_t *cell =
        histogram->cells ? cell_of(histogram, (bucket + 1) << HISTOGRAM_DIGIT_BITS) : NULL;
    if (!cell || !*cell || count > (~*cell & COUNT_MASK))
        return add_to_bucket(histogram, bucket, count);
    *cell += (uint32_t)count;
    return true;
}

bool histogram_add(struct histogram *histogram, uint64_t ns)
{
    return histogram_add_many(histogram, ns, 1);
}

void histogram_prefetch(const struct histogram *histogram, uint64_t ns)
{
    uint32_t key = (bucket_of(ns) + 1) << HISTOGRAM_DIGIT_BITS;
    if (histogram->cells)
        __builtin_prefetch(&histogram->cells[first_place_of(histogram, key)]);
}

static uint32_t bucket_of_cell(uint32_t cell)
{
    return (cell >> (HISTOGRAM_COUNT_BITS + HISTOGRAM_DIGIT_BITS)) - 1;
}

static uint64_t count_of_cell(uint32_t cell)
{
    return (uint64_t)(cell & COUNT_MASK)
           << HISTOGRAM_COUNT_BITS * (cell >> HISTOGRAM_COUNT_BITS & (DIGITS - 1));
}

bool histogram_merge(struct histogram *histogram, const struct histogram *from)
{
    if (from->used)
        widen(histogram, from->min_ns, from->max_ns);
    for (uint32_t i = 0; i < cell_count(from); i++)
        if (cell_at(from, i) && !add_to_bucket(histogram, bucket_of_cell(cell_at(from, i)),
                                               count_of_cell(cell_at(from, i))))
            return false;
    return true;
}

bool histogram_take(struct histogram *histogram, struct histogram *from)
{
    if (from->used > histogram->used) {
        struct histogram larger = *from;
        *from = *histogram;
        *histogram = larger;
    }
    bool has_memory = histogram_merge(histogram, from);
    histogram_deinit(from);
    return has_memory;
}

uint64_t histogram_count(const struct histogram *histogram)
{
    uint64_t count = 0;
    for (uint32_t i = 0; i < cell_count(histogram); i++)
        count += count_of_cell(cell_at(histogram, i));
    return count;
}

static struct reading start_reading(const struct histogram *histogram)
{
    struct reading reading = {.histogram = histogram};
    reading.word = bucket_of(histogram->min_ns) / 64;
    for (uint32_t i = 0; i < cell_count(histogram); i++) {
        uint32_t bucket = bucket_of_cell(cell_at(histogram, i));
        if (cell_at(histogram, i))
            reading.present[bucket / 64] |= (uint64_t)1 << bucket % 64;
    }
    return reading;
}

static bool read_next(struct reading *reading)
{
    uint32_t last_word = bucket_of(reading->histogram->max_ns) / 64;
    while (reading->word < last_word && !reading->present[reading->word])
        reading->word++;
    uint64_t *word = &reading->present[reading->word];
    if (!*word)
        return false;
    reading->bucket = reading->word * 64 + (uint32_t)__builtin_ctzll(*word);
    *word &= *word - 1;
    bool has_table = reading->histogram->cells;
    reading->count = has_table ? 0 : count_of_cell(reading->histogram->only_cell);
    /* A carry always passes through the digits below. */
    for (uint32_t digit = 0; has_table && digit < DIGITS; digit++) {
        uint32_t cell =
            *cell_of(reading->histogram, (reading->bucket + 1) << HISTOGRAM_DIGIT_BITS | digit);
        if (!cell)
            break;
        reading->count += count_of_cell(cell);
    }
    return true;
}

static struct histogram_bin bin_of(const struct reading *reading)
{
    uint32_t octave = reading->bucket >> HISTOGRAM_STEP_ORDER;
    uint32_t shift = octave ? octave - 1 : 0;
    uint64_t low_ns = (uint64_t)(reading->bucket - (shift << HISTOGRAM_STEP_ORDER)) << shift;
    uint64_t high_ns = low_ns + (((uint64_t)1 << shift) - 1);
    const struct histogram *histogram = reading->histogram;
    return (struct histogram_bin){low_ns > histogram->min_ns ? low_ns : histogram->min_ns,
                                  high_ns < histogram->max_ns ? high_ns : histogram->max_ns,
                                  reading->count};
}

uint64_t histogram_quantile(const struct histogram *histogram, uint32_t millionths)
{
    uint64_t count = histogram_count(histogram);
    uint64_t rank =
        count / MILLION * millionths + (count % MILLION * millionths + MILLION - 1) / MILLION;
    if (rank <= 1 || rank >= count)
        return rank <= 1 ? histogram->min_ns : histogram->max_ns;
    struct reading reading = start_reading(histogram);
    while (read_next(&reading) && rank > reading.count)
        rank -= reading.count;
    struct histogram_bin bin = bin_of(&reading);
    return bin.low_ns + (bin.high_ns - bin.low_ns) / 2;
}

void histogram_list_bins(const struct histogram *histogram, struct buffer *bins)
{
    for (struct reading reading = start_reading(histogram); read_next(&reading);) {
        struct histogram_bin bin = bin_of(&reading);
        buffer_put(bins, &bin, sizeof bin);
    }
}

void histogram_write(const struct histogram *histogram, struct buffer *out)
{
    if (histogram->used == 0)
        return;
    buffer_put_varint(out, histogram->min_ns);
    buffer_put_varint(out, histogram->max_ns - histogram->min_ns);
    uint32_t next = bucket_of(histogram->min_ns);
    for (struct reading reading = start_reading(histogram); read_next(&reading);) {
        buffer_put_varint(out, (uint64_t)(reading.bucket - next) * 2 + (reading.count > 1));
        if (reading.count > 1)
            buffer_put_varint(out, reading.count);
        next = reading.bucket + 1;
    }
}

enum decoder_status histogram_read(struct histogram *histogram, struct span bytes)
{
    if (bytes.bytes == 0)
        return DECODER_OK;
    struct cursor cursor = cursor_over(bytes);
    uint64_t min_ns = cursor_varint(&cursor);
    uint64_t max_ns = min_ns + cursor_varint(&cursor);
    if (cursor.left == 0 || max_ns < min_ns)
        return DECODER_MALFORMED;
    widen(histogram, min_ns, max_ns);
    for (uint64_t next = bucket_of(min_ns); cursor.left; next++) {
        uint64_t step = cursor_varint(&cursor);
        uint64_t count = step & 1 ? cursor_varint(&cursor) : 1;
        next += step / 2;
        if (cursor.failed || count == 0 || next > bucket_of(max_ns))
            return DECODER_MALFORMED;
        if (!add_to_bucket(histogram, (uint32_t)next, count))
            return DECODER_NO_MEMORY;
    }
    return DECODER_OK;
}
