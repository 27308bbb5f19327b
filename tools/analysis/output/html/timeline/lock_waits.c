#include "tools/analysis/output/html/timeline/lock_waits.h"

#include <stdlib.h>

#include "tools/analysis/model/failure.h"
#include "tools/analysis/output/base/numbers.h"
#include "tools/analysis/report/values/lock_holders.h"

enum { MAX_WAITS = 40000 };

struct lock_wait {
    uint32_t thread, holder;
    uint64_t end_ns, ns, holder_tid;
    char name[VALUE_TEXT_BYTES + 1];
};

static int compare_lengths(const void *left, const void *right)
{
    const struct lock_wait *a = left, *b = right;
    return (a->ns < b->ns) - (a->ns > b->ns);
}

static int compare_ends(const void *left, const void *right)
{
    const struct lock_wait *a = left, *b = right;
    if (a->thread != b->thread)
        return a->thread < b->thread ? -1 : 1;
    return (a->end_ns > b->end_ns) - (a->end_ns < b->end_ns);
}

bool lock_waits_read(struct lock_waits *waits, struct profile *profile, struct profile_error *error)
{
    if (!profile_records(profile, RECORDS_LOCKS))
        return true;
    waits->waits = calloc(2 * (size_t)MAX_WAITS, sizeof *waits->waits);
    if (!waits->waits)
        return profile_fail(error, PROFILE_NO_MEMORY, "out of memory");
    struct event_cursor *cursor = event_cursor_open_usage(profile, 1 << VALUES_LOCK_WAIT);
    uint64_t least_ns = 0;
    for (const struct profile_span *span; (span = event_cursor_next(cursor));) {
        const struct usage_event *event = span->usage;
        if (event->duration < least_ns)
            continue;
        struct lock_wait *wait = &waits->waits[waits->count++];
        *wait = (struct lock_wait){span->thread, event->holder - 1, span->end_ns, event->duration,
                                   .holder_tid = event->holder_thread};
        memcpy(wait->name, event->name.data, event->name.bytes);
        if (waits->count == 2 * (size_t)MAX_WAITS) {
            qsort(waits->waits, waits->count, sizeof *wait, compare_lengths);
            waits->count = MAX_WAITS;
            least_ns = waits->waits[MAX_WAITS].ns;
        }
    }
    qsort(waits->waits, waits->count, sizeof *waits->waits, compare_ends);
    return event_cursor_close(cursor, error);
}

void lock_waits_deinit(struct lock_waits *waits)
{
    free(waits->waits);
}

/* Returns how many waits come before the moment of a thread, or end at it. */
static size_t count_until(const struct lock_waits *waits, uint32_t thread, uint64_t ns)
{
    size_t low = 0;
    for (size_t high = waits->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_ends(&waits->waits[middle], &(struct lock_wait){thread, .end_ns = ns}) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void lock_waits_describe(const struct lock_waits *waits, struct report *report, uint32_t thread,
                         uint64_t start_ns, uint64_t end_ns, struct buffer *out)
{
    const struct lock_wait *longest = NULL;
    for (size_t i = count_until(waits, thread, start_ns), end = count_until(waits, thread, end_ns);
         i < end; i++)
        if (!longest || longest->ns < waits->waits[i].ns)
            longest = &waits->waits[i];
    if (!longest)
        return;
    append_format(out, "waited %s for %s", number_duration(longest->ns).text, longest->name);
    put_lock_holder(
        report,
        &(struct profile_usage){.function = longest->holder, .holder_tid = longest->holder_tid},
        out);
}
