/* Reads the live file of a trace, trusting none of its offsets. The process may still be changing
 * it. One thread at a time. */
#ifndef TOOLS_ANALYSIS_READ_LIVE_FILE_H
#define TOOLS_ANALYSIS_READ_LIVE_FILE_H

#include "core/format/live.h"
#include "tools/analysis/read/trace_file.h"

struct live_file {
    int descriptor; /* -1 if none was found */
    struct live_header header;
    bool has_writer;      /* the trace beside it has one, and may not be the copy being read */
    const char *unusable; /* why a file that has the right name was passed over, or NULL */
};

/* Looks beside the trace, then where the process put it. Close the file either way. */
bool live_file_open(struct live_file *live, const struct trace_file *trace);
void live_file_close(struct live_file *live);

/* False unless all the bytes are in the file. */
bool live_file_read(const struct live_file *live, uint64_t offset, void *out, size_t bytes);

/* Fields that the file's version lacks are zero. */
bool live_file_read_thread(const struct live_file *live, uint64_t offset,
                           struct live_thread *thread);

/* Follows a list whose items have their link at `link_offset`, and appends the offset of each as a
 * uint64_t. False if it leaves the file or loops, and then the list so far is given. */
bool live_file_list(const struct live_file *live, uint64_t first, size_t link_offset,
                    struct buffer *offsets);

#endif
