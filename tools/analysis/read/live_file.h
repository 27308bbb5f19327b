/* The one reader of live files, for the analyzer and for trace-ctl. It trusts no offset in the
 * file, which may be damaged, and which its process may still be changing. One thread at a time. */
#ifndef TOOLS_ANALYSIS_READ_LIVE_FILE_H
#define TOOLS_ANALYSIS_READ_LIVE_FILE_H

#include "core/format/live.h"
#include "tools/analysis/read/trace_file.h"

struct live_file {
    int descriptor;            /* -1 if none was found */
    struct live_header header; /* a copy, as it was at opening */
    bool has_writer; /* a process writes the trace beside it, which need not be the copy being read
                      */
    const char *unusable; /* why a file that has the right name was passed over, or NULL */

    /* The rest is zero unless the file is mapped. */
    struct live_header *current; /* the header that the process keeps up to date */
    bool is_writable;
    uint64_t file_bytes;
    struct span mapping;            /* may reach past the end of the file */
    struct buffer earlier_mappings; /* spans, which are kept because callers point into them */
};

/* Looks beside the trace, and then where the process put the file. Returns false if neither place
 * has one that belongs to the trace. Close the file either way. */
bool live_file_open(struct live_file *live, const struct trace_file *trace);
void live_file_close(struct live_file *live);

/* Copies bytes out of the file. Returns false unless all of them are in it. */
bool live_file_read(const struct live_file *live, uint64_t offset, void *out, size_t bytes);

/* Follows a linked list from the item at `first` up to the one at `end`, which is 0 for the whole
 * list, and appends the offset of each item as a uint64_t. Items have their link at `link_offset`.
 * Returns false if the list leaves the file or loops, and `offsets` then has the items up to there.
 */
bool live_file_list(const struct live_file *live, uint64_t first, uint64_t end, size_t link_offset,
                    struct buffer *offsets);

/* Maps the file, for a caller that looks too often to afford system calls, or that gives orders.
 * The analyzer does not map it, since it would then keep every ring buffer that it has read in
 * memory. Returns 0 or an errno value. */
int live_file_map(struct live_file *live, bool is_writable);

/* Points into a mapped file, which may have grown since it was mapped. The pointer is valid until
 * the file is closed. Returns NULL if the offset is 0 or not aligned, or if the bytes are not in
 * the file. */
const void *live_file_at(struct live_file *live, uint64_t offset, uint64_t bytes);

/* Whether any mapped file was cut short under a read, which then gave zeroes. */
bool live_file_lost_pages(void);

#endif
