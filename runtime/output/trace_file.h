/* Chooses the file that this process writes, and never one that another run still needs. For the
 * writer. */
#ifndef RUNTIME_OUTPUT_TRACE_FILE_H
#define RUNTIME_OUTPUT_TRACE_FILE_H

#include "core/buffer.h"
#include "runtime/platform/os.h"

struct trace_file {
    int descriptor;
    bool is_regular;
    struct buffer path;
    struct os_process process;
    uint64_t run_id;
};

/* `run_id` is the parent's in a forked child, and otherwise 0. On an error the path is the one that
 * failed. */
int trace_file_open(struct trace_file *file, uint64_t run_id);

#endif
