/* One trace while it is being read: opens it, tells what it is, and hands out its events chunks
 * while it collects the records between them. One thread at a time. */
#ifndef TOOLS_ANALYSIS_READ_TRACE_FILE_H
#define TOOLS_ANALYSIS_READ_TRACE_FILE_H

#include <sys/stat.h>

#include "tools/analysis/read/catalog.h"
#include "tools/analysis/read/combined.h"
#include "tools/analysis/read/scanner.h"
#include "tools/analysis/read/totals.h"

/* What follows the trace's own run of chunks. */
struct continuation {
    bool has_begun, is_summary, has_checkpoint;
    bool lacks_journal; /* the live file has one, but it could not be used */
    struct scanner scanner;
};

struct trace_file {
    const char *name;
    struct stat status;
    bool
        had_writer; /* before it was read, or a process that exits meanwhile would look cut short */
    struct scanner scanner;
    struct continuation continuation;
    struct catalog catalog;
    struct totals totals;
    struct combined combined;
    struct decoder decoder;
    struct scanned_chunk first_chunk;
    bool holds_first_chunk;

    /* If the scanner skips events: the span records of the latest events chunk, if it has them. */
    struct buffer spans;

    bool out_of_memory;
    bool last_chunk_is_end;
    bool has_area, has_events;
    bool wants_only_events; /* set by the caller; see trace_file_stops_at_summary */
    bool has_timeline;      /* events that come before any summary */
    uint64_t last_events_hash;
    uint64_t expected_number; /* of the next chunk, if none is missing */
    uint64_t summary_from;    /* the number of the chunk where totals take over, or UINT64_MAX */
    uint64_t events_written;  /* before the latest chunk */
    uint64_t malformed_chunks;
};

/* Afterward the catalog has the process record, unless that is lost. Close the file either way. */
bool trace_file_open(struct trace_file *file, const char *name, struct arena *arena,
                     struct profile_error *error);
void trace_file_close(struct trace_file *file);

/* Goes on into the sequel. False at the end, and without memory. */
bool trace_file_next_events(struct trace_file *file, struct scanned_chunk *chunk);

/* Whether what was read so far stops with an end record. */
bool trace_file_has_end(const struct trace_file *file);

/* Whether all or part of it is a summary, even one that has no totals yet. */
bool trace_file_is_summary(const struct trace_file *file);

/* Whether its events went on as a summary, which `wants_only_events` leaves unread. It then counts
 * as a trace that is cut there and has no live file. */
bool trace_file_stops_at_summary(const struct trace_file *file);

/* Whether a thread whose last run is in that chunk has ended. Totals come with a run for each one
 * that has not. */
bool trace_file_has_ended_thread(const struct trace_file *file, uint32_t id, uint64_t last_chunk);

/* Gives a pipe a temporary file. Call it right after opening. */
bool trace_file_make_seekable(struct trace_file *file, struct profile_error *error);

/* Whether a traced process holds its lock on the open file. */
bool trace_file_has_writer(int descriptor);

/* Live files do too. */
bool starts_like_trace(struct span contents);

#endif
