/* Finds the sound chunks in a file or pipe, from start to end, and notes the damage between them. A
 * chunk is sound if its header and its payload match their checksums. One thread at a time may use
 * a scanner. */
#ifndef TOOLS_ANALYSIS_READ_SCANNER_H
#define TOOLS_ANALYSIS_READ_SCANNER_H

#include "core/format/chunk.h"
#include "tools/analysis/model/profile.h"

struct scanner_damage {
    bool file_header;
    bool second_trace;        /* another trace follows in the file, and was not read */
    int read_error;           /* an errno value */
    uint64_t unsound_bytes;   /* not counting a chunk that the end of the file tore */
    uint64_t missing_chunks;  /* before the last sound one */
    uint64_t repeated_chunks; /* left out */
    uint64_t torn_bytes;
    uint64_t after_last_hole; /* the number of the first chunk after the last missing one */
};

/* To scan a file from its start, set `descriptor` and leave the rest zero. */
struct scanner {
    int descriptor;
    bool is_seekable; /* then the trace starts at `base_offset` */
    uint64_t base_offset;
    uint64_t end_offset;  /* counted from there: where another trace begins, or 0 */
    bool skips_events;    /* in a seekable file, the payloads of events chunks may be left unread */
    bool is_unnumbered;   /* sequence numbers mean nothing */
    struct buffer window; /* `failed` here means that memory ran out */
    size_t start;         /* where the bytes that are not consumed yet begin in the window */
    bool at_end;
    uint64_t read_bytes;
    uint64_t rest_offset; /* once scanner_take_rest was called */
    uint64_t next_number;
    uint64_t trailing_bytes; /* after the latest sound chunk */
    struct scanner_damage damage;
    /* If a seekable scanner has extents left, it skips whatever lies before the next of them. */
    const struct file_extent *extents;
    size_t extent_count;
};

/* The payload lasts until the scanner's next call. */
struct scanned_chunk {
    struct chunk_header header;
    struct span payload; /* its data is NULL if it was skipped */
    uint64_t offset;     /* of its header */
    uint64_t number;     /* its sequence number, which here does not wrap */
};

enum scanner_start { SCANNER_TRACE, SCANNER_EMPTY, SCANNER_FOREIGN, SCANNER_LIVE_FILE };

/* Reads the file header. A trace whose header is damaged is taken to be of the current version. */
enum scanner_start scanner_begin(struct scanner *scanner, uint32_t *version);

/* Returns false at the end. */
bool scanner_next(struct scanner *scanner, struct scanned_chunk *chunk);

/* Reads all that follows the latest chunk, and ends the scan. If the file is seekable, each call
 * reads those bytes anew. */
void scanner_take_rest(struct scanner *scanner, struct buffer *rest);

/* Copies what is left in a pipe to the file `descriptor`, which then takes the pipe's place.
 * Returns 0 or an errno value. */
int scanner_move_to_file(struct scanner *scanner, int descriptor);

/* Returns a scanner over chunks in memory, whose sequence numbers it ignores. It takes over the
 * buffer. */
struct scanner scanner_over(struct buffer chunks);

void scanner_deinit(struct scanner *scanner);

#endif
