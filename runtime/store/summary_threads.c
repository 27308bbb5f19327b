#include "runtime/store/summary_threads.h"

#include <string.h>

#include "runtime/store/summary_folding.h"

/* The first threads to go keep rows of their own. Later ones share a row by name, and once there
 * are too many names, the rest share a single row. */
enum { OWN_ROWS = 64, MOST_SHARED_ROWS = 192 };

#define OTHER_THREADS_NAME "(other threads)"

struct thread_row {
    struct thread_record record; /* without its name */
    char name[LIVE_GIVEN_NAME_BYTES];
    uint64_t members;
    struct replay_totals totals;
};

static struct span name_of(const struct thread_row *row)
{
    return (struct span){row->name, row->record.name.bytes};
}

/* NULL without memory. */
static struct thread_row *add_row(struct buffer *rows, const struct thread_record *record,
                                  struct span name)
{
    struct thread_row row = {{record->id, record->os_id, record->flags, .name.bytes = name.bytes},
                             .members = 0};
    memcpy(row.name, name.data, name.bytes);
    buffer_put(rows, &row, sizeof row);
    return rows->failed ? NULL : (struct thread_row *)(rows->data + rows->bytes) - 1;
}

static struct thread_row *find_shared(struct retired_threads *retired, uint64_t flags,
                                      struct span name)
{
    struct thread_row *rows = (struct thread_row *)retired->shared.data;
    for (size_t i = 0; i < retired->shared.bytes / sizeof *rows; i++)
        if (rows[i].record.flags == flags && span_equal(name_of(&rows[i]), name))
            return &rows[i];
    return NULL;
}

/* A thread that has events in the file always gets its own row. Those events refer to the thread by
 * its id, and the reader must learn that this id has ended. */
static struct thread_row *row_for(struct retired_threads *retired,
                                  const struct thread_record *record, const struct thread *thread)
{
    struct span name = record->name;
    if (retired->own.bytes / sizeof(struct thread_row) < OWN_ROWS ||
        (thread && thread->writer.has_events_in_file))
        return add_row(&retired->own, record, name);
    struct thread_row *row = find_shared(retired, record->flags, name);
    if (!row && retired->shared.bytes / sizeof *row >= MOST_SHARED_ROWS) {
        name = span_of_text(OTHER_THREADS_NAME);
        row = find_shared(retired, record->flags, name);
    }
    return row ? row : add_row(&retired->shared, record, name);
}

bool summary_threads_retire(struct retired_threads *retired, const struct thread_record *record,
                            const struct thread *thread)
{
    struct thread_row *row = row_for(retired, record, thread);
    if (!row)
        return false;
    row->members++;
    row->record.cpu_ns += record->cpu_ns;
    row->record.read_ticks = record->read_ticks;
    row->record.accounted_ns += record->accounted_ns;
    row->record.pooled_ns += record->pooled_ns;
    row->record.repairs += record->repairs;
    row->record.stray_exits += record->stray_exits;
    row->record.switches += record->switches;
    row->record.guesses += record->guesses;
    if (thread)
        replay_totals_add(&row->totals, &thread->writer.totals);
    return true;
}

static void put_totals(struct buffer *out, const struct timing *timing, uint64_t id,
                       uint64_t members, const struct replay_totals *totals)
{
    record_write(out, CHUNK_THREAD_TOTALS,
                 &(struct thread_totals_record){id, members, totals->calls, totals->untimed_calls,
                                                net_time_of_thread(timing, totals)});
}

static void put_rows(const struct buffer *list, const struct timing *timing, struct buffer *records,
                     struct buffer *totals)
{
    const struct thread_row *rows = (const struct thread_row *)list->data;
    for (size_t i = 0; i < list->bytes / sizeof *rows; i++) {
        struct thread_record record = rows[i].record;
        record.name = name_of(&rows[i]);
        record_write(records, CHUNK_THREADS, &record);
        put_totals(totals, timing, record.id, rows[i].members, &rows[i].totals);
    }
}

void summary_threads_put(const struct retired_threads *retired, struct metadata *metadata,
                         struct chunk_writer *chunks, const struct timing *timing)
{
    struct buffer records = {0};
    struct buffer totals = {0};
    put_rows(&retired->own, timing, &records, &totals);
    put_rows(&retired->shared, timing, &records, &totals);
    for (const struct thread *thread = threads_first(); thread; thread = thread->next)
        if (thread->status != THREAD_FREE)
            put_totals(&totals, timing, thread->writer.stream.thread, 1, &thread->writer.totals);
    metadata_put_buffer(metadata, chunks, CHUNK_THREADS, &records);
    metadata_put_buffer(metadata, chunks, CHUNK_THREAD_TOTALS, &totals);
    buffer_deinit(&records);
    buffer_deinit(&totals);
}
