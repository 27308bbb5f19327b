#include "tools/analysis/request/overwrite.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/format/chunk.h"
#include "core/format/live.h"
#include "tools/analysis/base/recorded_path.h"
#include "tools/analysis/read/trace_file.h"

static bool is_same_file(const char *path, const char *other_path)
{
    struct stat status, other;
    return stat(path, &status) == 0 && stat(other_path, &other) == 0 &&
           status.st_dev == other.st_dev && status.st_ino == other.st_ino;
}

bool output_spares_inputs(const struct request *request, const char *const *inputs, size_t count,
                          struct request_error *error)
{
    const char *path = request->output_path;
    struct stat status;
    for (size_t i = 0; path && i < count; i++)
        if (is_same_file(path, inputs[i]) && stat(path, &status) == 0 && S_ISREG(status.st_mode))
            return request_fail(error, "%s is an input, and the report would replace it", path);
    return true;
}

static bool is_module(const char *path, const struct profile *profile)
{
    for (size_t i = 0; i < profile->module_count; i++)
        if (is_same_file(path, recorded_path_here(profile->modules[i].path)))
            return true;
    return false;
}

static bool is_sampled(const struct chunk_header *header, struct span payload)
{
    struct process_record record;
    struct cursor cursor = cursor_over(payload);
    return header->kind == CHUNK_PROCESS && !header->flags &&
           record_read(&cursor, CHUNK_PROCESS, &record) && record.sample_ns;
}

/* A trace that has both events and totals has the events first, so the first of either decides. */
static bool is_summary_or_samples(struct span image)
{
    struct chunk_header header;
    for (size_t at = FILE_HEADER_BYTES; at + CHUNK_HEADER_BYTES <= image.bytes;
         at += CHUNK_HEADER_BYTES + (size_t)header.stored_bytes) {
        if (!chunk_header_read((const uint8_t *)image.data + at, &header) ||
            header.kind == CHUNK_EVENTS)
            return false;
        if (header.kind == CHUNK_PROCESS_TOTALS || header.kind == CHUNK_CHECKPOINT_AREA ||
            is_sampled(&header, span_slice(image, at + CHUNK_HEADER_BYTES, header.stored_bytes)))
            return true;
    }
    return false;
}

static bool has_live_file(const char *path)
{
    char live[PATH_MAX];
    return (size_t)snprintf(live, sizeof live, "%s" LIVE_SUFFIX, path) < sizeof live &&
           access(live, F_OK) == 0;
}

static bool spares_traces(const char *path, const struct format *format,
                          struct request_error *error)
{
    struct binary file;
    errno = 0;
    if (!binary_open(&file, path))
        return errno != ENOMEM || request_fail_for_memory(error);
    bool precious =
        starts_like_trace(file.image) &&
        (format != &FORMAT_SUMMARY || !is_summary_or_samples(file.image) || has_live_file(path));
    binary_close(&file);
    return !precious || request_fail(error, "%s is a trace, and the report would replace it", path);
}

bool output_is_harmless(const struct request *request, const struct profile *profile,
                        struct request_error *error)
{
    const char *path = request->output_path;
    struct stat status;
    if (!path || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    if (!spares_traces(path, request->format, error) ||
        !output_spares_inputs(request, request->files, request->file_count, error) ||
        !output_spares_inputs(request, request->baselines, request->baseline_count, error) ||
        !output_spares_inputs(request, request->symbol_paths, request->symbol_path_count, error))
        return false;
    for (size_t i = 0; i < profile->process_count; i++)
        if (!output_spares_inputs(request, &profile->processes[i].file, 1, error))
            return false;
    return !is_module(path, profile) ||
           request_fail(error, "%s is traced code, and the report would replace it", path);
}
