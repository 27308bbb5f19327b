#include "tools/analysis/read/totals.h"

#include "core/replay/net_time.h"
#include "tools/analysis/base/packed_durations.h"

void totals_init(struct totals *totals)
{
    *totals = (struct totals){.threads = KEYED_TABLE_OF(struct thread_totals_record),
                              .paths = PACKED_ARRAY_OF(struct profile_path)};
}

void totals_drop_rows(struct totals *totals)
{
    size_t count;
    struct profile_path *folded = totals_folded(totals, &count);
    for (size_t i = 0; i < count; i++)
        histogram_deinit(&folded[i].durations);
    packed_array_deinit_durations(&totals->paths, offsetof(struct profile_path, durations));
    totals->path_count = 0;
    buffer_deinit(&totals->folded);
    buffer_deinit(&totals->usage);
}

void totals_deinit(struct totals *totals)
{
    totals_drop_rows(totals);
    keyed_table_deinit(&totals->threads);
}

bool totals_take(uint16_t kind)
{
    return (kind >= CHUNK_PROCESS_TOTALS && kind <= CHUNK_FOLDED_TOTALS) ||
           kind == CHUNK_USAGE_TOTALS;
}

static bool times_are_sound(const struct times *times)
{
    return times->waiting_ns <= times->net_ns && times->net_ns <= times->raw_ns &&
           wait_parts_fit(times->waiting_parts, times->waiting_ns);
}

static enum decoder_status add_process(struct totals *totals, struct process_totals_record record)
{
    const struct process_totals_record *earlier = &totals->process;
    record.flags |= earlier->flags;
    record.events += earlier->events;
    record.gap_events += earlier->gap_events;
    record.gaps += earlier->gaps;
    record.hook_ns += earlier->hook_ns;
    record.stall_ns += earlier->stall_ns;
    totals->process = record;
    return DECODER_OK;
}

static enum decoder_status add_thread(struct totals *totals, struct thread_totals_record record)
{
    if (record.id == 0 || record.id > UINT32_MAX || record.untimed_calls > record.calls ||
        !times_are_sound(&record.times))
        return DECODER_MALFORMED;
    struct thread_totals_record *kept = keyed_table_put(&totals->threads, KEY_OF_ID(record.id));
    if (!kept)
        return DECODER_NO_MEMORY;
    record.calls += kept->calls;
    record.untimed_calls += kept->untimed_calls;
    times_add(&record.times, &kept->times);
    *kept = record;
    return DECODER_OK;
}

static enum decoder_status read_durations(const struct totals *totals, struct profile_path *path,
                                          struct span encoded)
{
    return totals->keeps_durations ? histogram_read(&path->durations, encoded) : DECODER_OK;
}

static bool is_id(uint64_t id)
{
    return id > 0 && id <= LIMIT_ID;
}

static enum decoder_status add_path(struct totals *totals, struct path_totals_record record)
{
    size_t count = totals->path_count;
    /* Loading will refuse a trace with so many paths, and keeping more would only fill memory. */
    if (count > PROFILE_MAX_PATHS)
        return DECODER_OK;
    if (totals->has_lost_rows || record.rows_back > count || !is_id(record.function) ||
        record.labels > LIMIT_ID || record.untimed_calls > record.calls ||
        !times_are_sound(&record.exclusive) || record.exclusive.raw_ns > ~totals->raw_ns)
        return DECODER_MALFORMED;
    totals->raw_ns += record.exclusive.raw_ns;
    totals->has_untimed_calls |= record.untimed_calls > 0;
    struct profile_path path = {
        .parent = record.rows_back ? (uint32_t)(count - record.rows_back) : PROFILE_NONE,
        .function = (uint32_t)record.function,
        .calls = record.calls,
        .untimed_calls = record.untimed_calls,
        .inclusive.margins = record.inclusive_margins,
        .exclusive = record.exclusive,
    };
    path.labels =
        record.rows_back ? totals_path(totals, path.parent).labels : (uint32_t)record.labels;
    enum decoder_status status = read_durations(totals, &path, record.histogram);
    if (status == DECODER_OK && !packed_array_put(&totals->paths, count, &path))
        status = DECODER_NO_MEMORY;
    if (status != DECODER_OK)
        histogram_deinit(&path.durations);
    totals->path_count += status == DECODER_OK;
    return status;
}

static enum decoder_status add_folded(struct totals *totals, struct folded_totals_record record)
{
    if (!is_id(record.function) || record.untimed_calls > record.calls ||
        !times_are_sound(&record.exclusive) || !times_are_sound(&record.inclusive))
        return DECODER_MALFORMED;
    struct profile_path folded = {
        .function = (uint32_t)record.function,
        .calls = record.calls,
        .untimed_calls = record.untimed_calls,
        .inclusive = record.inclusive,
        .exclusive = record.exclusive,
    };
    enum decoder_status status = read_durations(totals, &folded, record.histogram);
    if (status == DECODER_OK)
        buffer_put(&totals->folded, &folded, sizeof folded);
    if (totals->folded.failed)
        status = DECODER_NO_MEMORY;
    if (status != DECODER_OK)
        histogram_deinit(&folded.durations);
    return status;
}

static enum decoder_status add_usage(struct totals *totals,
                                     const struct usage_totals_record *record)
{
    if (record->kind <= USAGE_IO && record->row > totals->path_count)
        return DECODER_MALFORMED;
    if (record->kind <= USAGE_HEAP_OF_PROCESS)
        record_write(&totals->usage, CHUNK_USAGE_TOTALS, record);
    return totals->usage.failed ? DECODER_NO_MEMORY : DECODER_OK;
}

enum decoder_status totals_add_all(struct totals *totals, enum chunk_kind kind, struct span payload)
{
    union {
        struct process_totals_record process;
        struct thread_totals_record thread;
        struct path_totals_record path;
        struct folded_totals_record folded;
        struct usage_totals_record usage;
    } record;
    struct cursor cursor = cursor_over(payload);
    enum decoder_status status = DECODER_OK;
    while (status == DECODER_OK && record_read(&cursor, kind, &record)) {
        if (kind == CHUNK_PROCESS_TOTALS)
            status = add_process(totals, record.process);
        else if (kind == CHUNK_THREAD_TOTALS)
            status = add_thread(totals, record.thread);
        else if (kind == CHUNK_PATH_TOTALS)
            status = add_path(totals, record.path);
        else if (kind == CHUNK_USAGE_TOTALS)
            status = add_usage(totals, &record.usage);
        else
            status = add_folded(totals, record.folded);
    }
    return cursor.failed ? DECODER_MALFORMED : status;
}

void totals_complete_margins(const struct totals *totals, struct margins *margins)
{
    if (!(totals->process.flags & TOTALS_HAVE_MARGINS))
        *margins = margins_of_uncertainty(margins->below_ns, totals->has_untimed_calls);
}

static void complete_path(const struct totals *totals, struct profile_path *path)
{
    totals_complete_margins(totals, &path->exclusive.margins);
    totals_complete_margins(totals, &path->inclusive.margins);
}

bool totals_add_up(struct totals *totals)
{
    size_t folded_count;
    struct profile_path *folded = totals_folded(totals, &folded_count);
    for (size_t i = 0; i < folded_count; i++)
        complete_path(totals, &folded[i]);
    bool ok = true;
    for (size_t i = totals->path_count; ok && i-- > 0;) {
        struct profile_path path = totals_path(totals, i);
        complete_path(totals, &path);
        times_add_without_margins(&path.inclusive, &path.exclusive);
        ok = packed_array_put(&totals->paths, i, &path);
        if (ok && path.parent != PROFILE_NONE) {
            struct profile_path caller = totals_path(totals, path.parent);
            times_add_without_margins(&caller.inclusive, &path.inclusive);
            ok = packed_array_put(&totals->paths, path.parent, &caller);
        }
    }
    return ok;
}
