#include "tools/analysis/output/html/timeline/kept_calls.h"

#include <stdlib.h>

enum { SLOWEST_CALLS = SLOWEST_CALLS_OF_FUNCTION };

enum ranking { BY_DURATION, BY_RUNNING, RANKINGS };

struct kept_call {
    uint32_t thread, path;
    uint64_t start_ns, span_ns;
    uint64_t ns[RANKINGS]; /* without the time in which another fiber ran */
    uint64_t waiting_ns, stall_ns;
    bool is_cut;
    struct call_values *values; /* its own copy, or NULL */
};

struct slowest_calls {
    size_t count;
    struct kept_call ranked[RANKINGS][SLOWEST_CALLS];
};

bool kept_calls_init(struct kept_calls *calls, const struct profile *profile)
{
    *calls = (struct kept_calls){
        .profile = profile,
        .drawn = calloc(2 * (size_t)MAX_DRAWN_CALLS, sizeof *calls->drawn),
        .slowest = (struct slowest_calls **)calloc(profile->function_count + 1, sizeof(void *)),
    };
    return calls->drawn && calls->slowest;
}

static void free_values(struct kept_call *calls, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(calls[i].values);
}

void kept_calls_deinit(struct kept_calls *calls)
{
    for (size_t i = 0; calls->slowest && i < calls->profile->function_count; i++) {
        for (enum ranking by = 0; calls->slowest[i] && by < RANKINGS; by++)
            free_values(calls->slowest[i]->ranked[by], SLOWEST_CALLS);
        free(calls->slowest[i]);
    }
    free_values(calls->drawn, calls->drawn_count);
    lock_waits_deinit(&calls->locks);
    free(calls->drawn);
    free((void *)calls->slowest);
}

static size_t count_from(const struct kept_calls *calls, uint64_t least_ns)
{
    size_t count = 0;
    for (size_t i = 0; i < calls->drawn_count; i++)
        count += calls->drawn[i].span_ns >= least_ns;
    return count;
}

/* Calls of equal length are all kept or all dropped, so that the page can say from which length on
 * it has every call. Searching for that length takes a fraction of the time of sorting. */
static void keep_longest(struct kept_calls *calls, size_t limit)
{
    if (calls->drawn_count <= limit)
        return;
    uint64_t too_low_ns = 0, all_bits = 0;
    for (size_t i = 0; i < calls->drawn_count; i++)
        all_bits |= calls->drawn[i].span_ns;
    for (uint64_t bit = (uint64_t)1 << 63; bit; bit /= 2)
        if (all_bits & bit && count_from(calls, too_low_ns | bit) > limit)
            too_low_ns |= bit;
    calls->dropped_ns = too_low_ns + 1;
    size_t count = 0;
    for (struct kept_call *call = calls->drawn; call < calls->drawn + calls->drawn_count; call++) {
        if (call->span_ns > too_low_ns)
            calls->drawn[count++] = *call;
        else
            free(call->values);
    }
    calls->drawn_count = count;
}

/* Among equally long calls the earliest comes first, as in --slowest. */
static bool is_slower(const struct kept_call *a, const struct kept_call *b, enum ranking by)
{
    if (a->ns[by] != b->ns[by])
        return a->ns[by] > b->ns[by];
    return a->start_ns != b->start_ns ? a->start_ns < b->start_ns : a->thread < b->thread;
}

static bool keep(struct kept_call *place, const struct kept_call *call,
                 const struct call_values *values)
{
    *place = *call;
    place->values = values ? call_values_copy(values) : NULL;
    return !values || place->values;
}

static bool rank(struct slowest_calls *slowest, const struct kept_call *call,
                 const struct call_values *values)
{
    bool has_memory = true;
    for (enum ranking by = 0; by < RANKINGS; by++) {
        struct kept_call *ranked = slowest->ranked[by];
        size_t place = slowest->count;
        while (place && is_slower(call, &ranked[place - 1], by))
            place--;
        if (place == SLOWEST_CALLS)
            continue;
        free(ranked[SLOWEST_CALLS - 1].values);
        memmove(&ranked[place + 1], &ranked[place], (SLOWEST_CALLS - 1 - place) * sizeof *ranked);
        has_memory &= keep(&ranked[place], call, values);
    }
    slowest->count += slowest->count < SLOWEST_CALLS;
    return has_memory;
}

bool kept_calls_add(struct kept_calls *calls, const struct profile_span *span)
{
    struct kept_call call = {span->thread,
                             span->path,
                             span->start_ns,
                             span->end_ns - span->start_ns,
                             {span->inclusive_ns, span->running_ns},
                             span->waiting_ns,
                             span->stall_ns,
                             .is_cut = !span->has_start || !span->has_end};
    struct slowest_calls **slowest = &calls->slowest[span->function];
    if (!*slowest)
        *slowest = calloc(1, sizeof **slowest);
    if (calls->drawn_count == 2 * (size_t)MAX_DRAWN_CALLS)
        keep_longest(calls, MAX_DRAWN_CALLS);
    return *slowest && rank(*slowest, &call, span->values) &&
           (call.span_ns < calls->dropped_ns ||
            keep(&calls->drawn[calls->drawn_count++], &call, span->values));
}

static void put_note(struct page_data *data, size_t index, const char *term, struct buffer *text)
{
    data_open(data, NULL, "[");
    data_integer(data, NULL, index);
    data_text(data, NULL, term);
    data_built_text(data, NULL, text);
    data_close(data, "]");
}

static void put_values(struct page_data *data, size_t index, const struct call_values *values)
{
    struct buffer text = {0}, site = {0};
    call_values_put(&text, values);
    put_note(data, index, "values", &text);
    data->has_values = true;
    if (values->site_module == PROFILE_NONE)
        return;
    append(&site,
           symbolizer_site(data->report->symbolizer, values->site_module, values->site_offset));
    put_note(data, index, "called at", &site);
}

/* Times are written as differences, which are mostly small or 0, and so deflate well. */
static void put_calls(struct page_data *data, const char *key, const struct lock_waits *locks,
                      const struct kept_call *calls, size_t count)
{
    data_open(data, key, "{");
    data_open(data, "numbers", "[");
    for (const struct kept_call *call = calls; call < calls + count; call++) {
        const struct profile_path *path = PATH_AT(data->report->profile, call->path);
        uint64_t ns = call->ns[BY_DURATION];
        data_integer(data, NULL, call->thread);
        data_function(data, NULL, path->function);
        data_integer(data, NULL, path->depth);
        data_signed(data, NULL, (int64_t)(call->start_ns - (call > calls ? call[-1].start_ns : 0)));
        data_integer(data, NULL, ns);
        data_signed(data, NULL, (int64_t)(call->span_ns - ns));
        data_integer(data, NULL, call->waiting_ns);
        data_integer(data, NULL, call->stall_ns);
        data_integer(data, NULL, call->is_cut);
    }
    data_close(data, "]");
    data_open(data, "notes", "[");
    for (size_t i = 0; i < count; i++) {
        if (calls[i].values)
            put_values(data, i, calls[i].values);
        struct buffer lock = {0};
        lock_waits_describe(locks, data->report, calls[i].thread, calls[i].start_ns,
                            calls[i].start_ns + calls[i].span_ns, &lock);
        if (lock.bytes || lock.failed)
            put_note(data, i, "lock", &lock);
    }
    data_close(data, "]}");
}

static int compare_starts(const void *left, const void *right)
{
    const struct kept_call *a = left, *b = right;
    if (a->thread != b->thread)
        return a->thread < b->thread ? -1 : 1;
    if (a->start_ns != b->start_ns)
        return a->start_ns < b->start_ns ? -1 : 1;
    if (a->path != b->path)
        return a->path < b->path ? -1 : 1;
    return (a->span_ns > b->span_ns) - (a->span_ns < b->span_ns);
}

void put_drawn_calls(struct page_data *data, struct kept_calls *calls, size_t limit)
{
    keep_longest(calls, limit);
    qsort(calls->drawn, calls->drawn_count, sizeof *calls->drawn, compare_starts);
    data_integer(data, "shortestCall", calls->dropped_ns);
    put_calls(data, "calls", &calls->locks, calls->drawn, calls->drawn_count);
}

void put_slowest_calls(struct page_data *data, const struct kept_calls *calls, uint32_t function)
{
    const struct slowest_calls *slowest = calls->slowest ? calls->slowest[function] : NULL;
    if (!slowest)
        return;
    data_open(data, "slowest", "[");
    for (enum ranking by = 0; by < RANKINGS; by++)
        put_calls(data, NULL, &calls->locks, slowest->ranked[by], slowest->count);
    data_close(data, "]");
}
