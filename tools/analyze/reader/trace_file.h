/* One trace while it is being read: opens it, tells what it is, and hands out its events chunks
 * while it collects the records between them. One thread at a time. */
#ifndef TOOLS_ANALYZE_READER_TRACE_FILE_H
#define TOOLS_ANALYZE_READER_TRACE_FILE_H

#include <sys/stat.h>

#include "tools/analyze/reader/catalog.h"
#include "tools/analyze/reader/profile.h"
#include "tools/analyze/reader/scanner.h"

struct trace_file {
    const char *name;
    struct stat status;
    struct scanner scanner;
    struct catalog catalog;
    struct decoder decoder;
    struct scanned_chunk first_chunk;
    bool holds_first_chunk;

    bool out_of_memory;
    bool last_chunk_is_end;
    uint64_t events_written; /* before the latest chunk */
    uint64_t malformed_chunks;
};

/* Afterward the catalog has the process record, unless that is lost. Close the file either way. */
bool trace_file_open(struct trace_file *file, const char *name, struct arena *arena,
                     struct profile_error *error);
void trace_file_close(struct trace_file *file);

/* False at the end, and without memory. */
bool trace_file_next_events(struct trace_file *file, struct scanned_chunk *chunk);

/* Whether a traced process holds its lock on the open file. */
bool trace_file_has_writer(int descriptor);

/* Fills in an error, and returns false. */
__attribute__((format(printf, 3, 4))) bool
profile_fail(struct profile_error *error, enum profile_failure failure, const char *format, ...);

#endif
