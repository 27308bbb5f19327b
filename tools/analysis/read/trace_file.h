/* Reads one trace from start to end. It hands out the events chunks, and collects the records
 * between them in a catalog and in totals. One thread at a time may use a trace_file. */
#ifndef TOOLS_ANALYSIS_READ_TRACE_FILE_H
#define TOOLS_ANALYSIS_READ_TRACE_FILE_H

#include <sys/stat.h>

#include "tools/analysis/read/catalog.h"
#include "tools/analysis/read/combined.h"
#include "tools/analysis/read/scanner.h"
#include "tools/analysis/read/totals.h"

/* The chunks that follow the file's own, from a checkpoint or a journal. See continuation.h. */
struct continuation {
    bool has_begun, is_summary, has_checkpoint;
    bool lacks_journal; /* the live file has a journal, but it could not be used */
    struct scanner scanner;
};

struct trace_file {
    const char *name;
    struct stat status;
    bool
        /* Whether a process held the file's lock before the reading began. Asking afterwards would
         * make a process that exits meanwhile look as if it had been cut short. */
        had_writer;
    struct scanner scanner;
    struct continuation continuation;
    struct catalog catalog;
    struct totals totals;
    struct combined combined;
    struct decoder decoder;
    struct scanned_chunk first_chunk;
    bool holds_first_chunk;

    /* The span records of the latest events chunk, if it has any. They are kept only while the
     * scanner skips events. */
    struct buffer spans;

    bool out_of_memory;
    bool last_chunk_is_end;
    /* `has_area` means that the file ends in a summary's checkpoint area. */
    bool has_area, has_events;
    bool wants_only_events; /* set by the caller; see trace_file_stops_at_summary */
    bool has_timeline;      /* it has events from before any summary */
    uint64_t last_events_hash;
    uint64_t expected_number; /* of the next chunk, if none is missing */
    uint64_t summary_from;    /* the number of the chunk where totals take over, or UINT64_MAX */
    uint64_t events_written;  /* before the latest chunk */
    uint64_t malformed_chunks;
};

/* `name` may be "-" for standard input. Afterwards the catalog has the process record, unless that
 * is lost. Close the file whether this succeeds or not. */
bool trace_file_open(struct trace_file *file, const char *name, struct arena *arena,
                     struct profile_error *error);

/* The same for the trace that begins at the `end_offset` of an earlier one's scanner. */
bool trace_file_open_next(struct trace_file *file, struct trace_file *earlier,
                          struct profile_error *error);
void trace_file_close(struct trace_file *file);

/* Gives the next events chunk, first from the file and then from its continuation. Returns false at
 * the end, and without memory. */
bool trace_file_next_events(struct trace_file *file, struct scanned_chunk *chunk);

/* Reads on to the first record of the clock, which comes before any events. */
void trace_file_read_to_clock(struct trace_file *file);

/* Whether what was read so far stops with an end record. */
bool trace_file_has_end(const struct trace_file *file);

/* Whether all or part of it is a summary, even one that has no totals yet. */
bool trace_file_is_summary(const struct trace_file *file);

/* Whether the trace began with events and went on as a summary, which `wants_only_events` leaves
 * unread. The trace is then treated as if it were cut there and had no live file. */
bool trace_file_stops_at_summary(const struct trace_file *file);

/* Whether a thread has ended, given the number of the chunk that has its last run. A summary writes
 * a run for each living thread after its totals, so a thread that has none there has ended. */
bool trace_file_has_ended_thread(const struct trace_file *file, uint32_t id, uint64_t last_chunk);

/* Copies a pipe to a temporary file, so that it can be read more than once. Call it right after
 * opening. */
bool trace_file_make_seekable(struct trace_file *file, struct profile_error *error);

/* Whether a traced process holds its lock on the open file. */
bool trace_file_has_writer(int descriptor);

/* Whether the bytes begin like a trace or a live file. */
bool starts_like_trace(struct span contents);

#endif
