#include "tools/analysis/replay/loaded_trace.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/analysis/base/regular_file.h"
#include "tools/analysis/model/failure.h"

struct loaded_trace *loaded_trace_open(const char *name, struct trace_file *earlier,
                                       struct arena *arena, struct profile_error *error)
{
    struct loaded_trace *trace = calloc(1, sizeof *trace);
    const char *kept = arena_copy(arena, span_of_text(name));
    if (!trace || !kept) {
        free(trace);
        profile_fail_for_memory(error, name);
        return NULL;
    }
    trace->is_standard_input = strcmp(name, "-") == 0;
    trace->function_of_id = trace->labels_of_id = trace->module_of_id = KEYED_TABLE_OF(uint32_t);
    filter_init(&trace->filter);
    if (earlier ? trace_file_open_next(&trace->file, earlier, error)
                : trace_file_open(&trace->file, kept, arena, error))
        return trace;
    loaded_trace_destroy(trace);
    return NULL;
}

void loaded_trace_destroy(struct loaded_trace *trace)
{
    if (!trace)
        return;
    trace_file_close(&trace->file);
    recovery_deinit(&trace->recovery);
    filter_deinit(&trace->filter);
    chunk_index_deinit(&trace->index);
    kept_digests_destroy(trace->digests);
    keyed_table_deinit(&trace->function_of_id);
    keyed_table_deinit(&trace->labels_of_id);
    keyed_table_deinit(&trace->module_of_id);
    free(trace);
}

void loaded_trace_suspend(struct loaded_trace *trace)
{
    struct trace_file *file = &trace->file;
    scanner_deinit(&file->scanner);
    scanner_deinit(&file->continuation.scanner);
    decoder_deinit(&file->decoder);
    if (trace->is_standard_input || !S_ISREG(file->status.st_mode) || file->scanner.descriptor < 0)
        return;
    close(file->scanner.descriptor);
    file->scanner.descriptor = -1;
}

bool loaded_trace_resume(struct loaded_trace *trace, struct profile_error *error)
{
    struct trace_file *file = &trace->file;
    if (file->scanner.descriptor < 0)
        file->scanner.descriptor = regular_file_open(file->name);
    return file->scanner.descriptor >= 0 ||
           profile_fail(error, PROFILE_UNREADABLE, "%s: cannot read it again: %s", file->name,
                        strerror(errno));
}

uint64_t loaded_trace_ns_per_tick(const struct loaded_trace *trace)
{
    struct timing timing = catalog_timing(&trace->file.catalog);
    return timing_ns(&timing, (uint64_t)1 << 32);
}

uint32_t profile_index_of(const struct keyed_table *table, uint64_t id)
{
    const uint32_t *index = keyed_table_find(table, KEY_OF_ID(id));
    return index ? *index : PROFILE_NONE;
}
