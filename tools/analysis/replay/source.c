#include "tools/analysis/replay/source.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/analysis/base/regular_file.h"
#include "tools/analysis/model/failure.h"

struct source *source_open(const char *name, struct arena *arena, struct profile_error *error)
{
    struct source *source = calloc(1, sizeof *source);
    const char *kept = arena_copy(arena, span_of_text(name));
    if (!source || !kept) {
        free(source);
        profile_fail_for_memory(error, name);
        return NULL;
    }
    source->is_standard_input = strcmp(name, "-") == 0;
    source->function_of_id = source->labels_of_id = KEYED_TABLE_OF(uint32_t);
    filter_init(&source->filter);
    if (trace_file_open(&source->file, kept, arena, error))
        return source;
    source_destroy(source);
    return NULL;
}

void source_destroy(struct source *source)
{
    if (!source)
        return;
    trace_file_close(&source->file);
    recovery_deinit(&source->recovery);
    filter_deinit(&source->filter);
    chunk_index_deinit(&source->index);
    keyed_table_deinit(&source->function_of_id);
    keyed_table_deinit(&source->labels_of_id);
    free(source);
}

void source_rest(struct source *source)
{
    struct trace_file *file = &source->file;
    scanner_deinit(&file->scanner);
    scanner_deinit(&file->sequel.scanner);
    decoder_deinit(&file->decoder);
    if (source->is_standard_input || !S_ISREG(file->status.st_mode) || file->scanner.descriptor < 0)
        return;
    close(file->scanner.descriptor);
    file->scanner.descriptor = -1;
}

bool source_wake(struct source *source, struct profile_error *error)
{
    struct trace_file *file = &source->file;
    if (file->scanner.descriptor < 0)
        file->scanner.descriptor = regular_file_open(file->name);
    return file->scanner.descriptor >= 0 ||
           profile_fail(error, PROFILE_UNREADABLE, "%s: cannot read it again: %s", file->name,
                        strerror(errno));
}

uint64_t source_ns_per_tick(const struct source *source)
{
    struct timing timing = catalog_timing(&source->file.catalog);
    return timing_ns(&timing, (uint64_t)1 << 32);
}

uint32_t source_index_of(const struct keyed_table *table, uint64_t id)
{
    const uint32_t *index = keyed_table_find(table, KEY_OF_ID(id));
    return index ? *index : PROFILE_NONE;
}
