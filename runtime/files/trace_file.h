/* Chooses the file that this process writes, and never one that another run still needs. For the
 * writer. */
#ifndef RUNTIME_FILES_TRACE_FILE_H
#define RUNTIME_FILES_TRACE_FILE_H

#include "core/base/buffer.h"
#include "runtime/platform/os.h"

struct trace_file {
    int descriptor;
    bool is_regular, is_harmed;
    struct buffer path;
    struct os_process process;
};

/* On an error the path is the one that failed. */
int trace_file_open(struct trace_file *file);

/* Once the start of the trace is written: prepares for the run's other processes. */
void trace_file_share_with_run(struct trace_file *file);

/* Says so, once, if someone has deleted or emptied the file. */
void trace_file_look_for_harm(struct trace_file *file);

/* These results are those of os.h. */

/* An error if a new file must not take the place of what has this name. */
int trace_file_check_replaceable(const char *path);

int trace_file_move(struct trace_file *file, const char *path);

/* Appends NAME.<pid>.snapshot-N.trc. */
void trace_file_name_snapshot(struct trace_file *file, uint64_t n, struct buffer *path);

#endif
