#include "tools/analysis/read/trace_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "core/base/array.h"
#include "tools/analysis/base/regular_file.h"
#include "tools/analysis/model/failure.h"
#include "tools/analysis/read/continuation.h"
#include "tools/platform/system.h"

/* Returns advice for the kinds of file that people most often name instead of a trace. */
static const char *foreign_advice(struct span start)
{
    static const char PROGRAM[] = " but a program or library; name the trace that its run wrote";
    static const char PACKED[] = " but a compressed one; unpack it first";
    static const struct {
        const char *magic, *advice;
    } KINDS[] = {
        {"\177ELF", PROGRAM}, {"\x1f\x8b", PACKED}, {"\x28\xb5\x2f\xfd", PACKED},
        {"\3757zXZ", PACKED}, {"PK\3\4", PACKED},
    };
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        size_t bytes = strlen(KINDS[i].magic);
        if (start.bytes >= bytes && memcmp(start.data, KINDS[i].magic, bytes) == 0)
            return KINDS[i].advice;
    }
    return "";
}

static bool check_header(struct trace_file *file, struct profile_error *error)
{
    const char *name = file->name;
    uint32_t version;
    enum scanner_start start = scanner_begin(&file->scanner, &version);
    if (file->scanner.window.failed)
        return profile_fail_for_memory(error, name);
    if (file->scanner.damage.read_error)
        return profile_fail(error, PROFILE_UNREADABLE, "%s: cannot read it: %s", name,
                            strerror(file->scanner.damage.read_error));
    if (start == SCANNER_EMPTY)
        return profile_fail(error, PROFILE_EMPTY, "%s: the file is empty", name);
    if (start == SCANNER_LIVE_FILE)
        return profile_fail(error, PROFILE_FOREIGN,
                            "%s: not a trace but the live file of one; name the trace itself",
                            name);
    if (start == SCANNER_FOREIGN)
        return profile_fail(error, PROFILE_FOREIGN, "%s: not a trace file%s", name,
                            foreign_advice(buffer_span(&file->scanner.window)));
    if (version > FORMAT_VERSION)
        return profile_fail(error, PROFILE_NEWER_FORMAT,
                            "%s: written in the newer format version %u, and this analyzer reads "
                            "up to version %d",
                            name, version, FORMAT_VERSION);
    if (version < FIRST_FORMAT_VERSION)
        return profile_fail(
            error, PROFILE_FOREIGN,
            "%s: written in format version %u, which no release reads; record it again", name,
            version);
    return true;
}

static void begin_summary(struct trace_file *file, uint64_t number)
{
    if (!file->totals.exist)
        file->summary_from = number;
    file->totals.exist = true;
}

static enum decoder_status take_records(struct trace_file *file, const struct scanned_chunk *chunk)
{
    uint16_t kind = chunk->header.kind;
    bool is_spans = kind == CHUNK_SPANS && file->scanner.skips_events;
    if (!is_spans && !catalog_takes(kind) && !totals_take(kind) && !combined_takes(kind))
        return DECODER_OK;
    struct span payload = chunk->payload;
    enum decoder_status status = decoder_unpack(&file->decoder, &chunk->header, &payload);
    if (is_spans) {
        file->spans.bytes = 0;
        if (status == DECODER_OK)
            buffer_put(&file->spans, payload.data, payload.bytes);
        return file->spans.failed || status == DECODER_NO_MEMORY ? DECODER_NO_MEMORY : DECODER_OK;
    }
    if (status != DECODER_OK)
        return status;
    if (catalog_takes(kind))
        return catalog_add_all(&file->catalog, kind, payload);
    if (combined_takes(kind))
        return combined_add_all(&file->combined, file->catalog.arena, kind, payload);
    begin_summary(file, chunk->number);
    return totals_add_all(&file->totals, kind, payload);
}

static void take_chunk(struct trace_file *file, const struct scanned_chunk *chunk)
{
    uint16_t kind = chunk->header.kind;
    if (chunk->number != file->expected_number) {
        file->spans.bytes = 0;
        file->totals.has_lost_rows |= kind == CHUNK_PATH_TOTALS;
    }
    file->expected_number = chunk->number + 1;
    enum decoder_status status = take_records(file, chunk);
    file->malformed_chunks += status == DECODER_MALFORMED;
    file->totals.has_lost_rows |= status != DECODER_OK && kind == CHUNK_PATH_TOTALS;
    file->out_of_memory |= status == DECODER_NO_MEMORY;
    if (file->events_written < chunk->header.events_before)
        file->events_written = chunk->header.events_before;
    file->has_area |= kind == CHUNK_CHECKPOINT_AREA;
    if (kind == CHUNK_EVENTS) {
        file->has_events = true;
        file->has_timeline |= !trace_file_is_summary(file);
        file->last_events_hash = chunk->header.payload_hash;
    }
    /* Names and notes may be appended to a finished trace. */
    if (kind == CHUNK_END || kind == CHUNK_EVENTS)
        file->last_chunk_is_end = kind == CHUNK_END && status == DECODER_OK;
}

static void init(struct trace_file *file, const char *name, struct arena *arena)
{
    *file = (struct trace_file){.name = name, .summary_from = UINT64_MAX, .scanner.descriptor = -1};
    totals_init(&file->totals);
    catalog_init(&file->catalog, arena);
}

static bool read_start(struct trace_file *file, struct profile_error *error)
{
    struct scanned_chunk *first = &file->first_chunk;
    if (!check_header(file, error))
        return false;
    if (scanner_next(&file->scanner, first)) {
        take_chunk(file, first);
        file->holds_first_chunk = first->header.kind == CHUNK_EVENTS;
    }
    uint64_t bytes_to_next = file->catalog.process.bytes_to_next;
    if (bytes_to_next && bytes_to_next < INT64_MAX / 2)
        file->scanner.end_offset =
            first->offset + CHUNK_HEADER_BYTES + first->header.stored_bytes + bytes_to_next;
    return !(file->out_of_memory || file->scanner.window.failed) ||
           profile_fail_for_memory(error, file->name);
}

bool trace_file_open(struct trace_file *file, const char *name, struct arena *arena,
                     struct profile_error *error)
{
    bool is_standard_input = strcmp(name, "-") == 0;
    init(file, is_standard_input ? "standard input" : name, arena);
    int descriptor =
        is_standard_input ? dup(STDIN_FILENO) : open(name, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    file->scanner.descriptor = descriptor;
    if (descriptor < 0 && (errno == ENOENT || errno == ENOTDIR))
        return profile_fail(error, PROFILE_MISSING, "%s: no such file", name);
    if (descriptor < 0 || fstat(descriptor, &file->status) != 0)
        return profile_fail(error, PROFILE_UNREADABLE, "%s: cannot read it: %s", file->name,
                            strerror(errno));
    if (S_ISREG(file->status.st_mode)) {
        off_t start = lseek(descriptor, 0, SEEK_CUR);
        file->scanner.is_seekable = start >= 0;
        file->scanner.base_offset = start > 0 ? (uint64_t)start : 0;
    }
    return read_start(file, error);
}

bool trace_file_open_next(struct trace_file *file, struct trace_file *earlier,
                          struct profile_error *error)
{
    init(file, earlier->name, earlier->catalog.arena);
    if (!trace_file_make_seekable(earlier, error))
        return false;
    file->status = earlier->status;
    file->scanner =
        (struct scanner){.descriptor = dup(earlier->scanner.descriptor),
                         .is_seekable = true,
                         .base_offset = earlier->scanner.base_offset + earlier->scanner.end_offset};
    return read_start(file, error);
}

void trace_file_close(struct trace_file *file)
{
    if (file->scanner.descriptor >= 0)
        close(file->scanner.descriptor);
    scanner_deinit(&file->scanner);
    scanner_deinit(&file->continuation.scanner);
    catalog_deinit(&file->catalog);
    totals_deinit(&file->totals);
    combined_deinit(&file->combined);
    buffer_deinit(&file->spans);
    decoder_deinit(&file->decoder);
}

bool trace_file_make_seekable(struct trace_file *file, struct profile_error *error)
{
    if (file->scanner.is_seekable)
        return true;
    int descriptor = system_create_temporary();
    int failure = descriptor < 0 ? errno : scanner_move_to_file(&file->scanner, descriptor);
    return !failure || profile_fail(error, PROFILE_UNREADABLE,
                                    "%s: must be read twice, but cannot be copied to %s: %s",
                                    file->name, system_temporary_folder(), strerror(failure));
}

bool trace_file_has_end(const struct trace_file *file)
{
    const struct scanner *scanner = &file->scanner;
    return file->last_chunk_is_end && !scanner->damage.read_error && scanner->trailing_bytes == 0;
}

bool trace_file_is_summary(const struct trace_file *file)
{
    return file->totals.exist || file->continuation.is_summary;
}

bool trace_file_stops_at_summary(const struct trace_file *file)
{
    return file->wants_only_events && file->has_area && file->has_timeline;
}

bool trace_file_has_ended_thread(const struct trace_file *file, uint32_t id, uint64_t last_chunk)
{
    const struct thread_record *record = keyed_table_find(&file->catalog.threads, KEY_OF_ID(id));
    return (record && record->flags & THREAD_ENDED) ||
           (file->totals.exist && last_chunk < file->summary_from);
}

/* The chunks of the continuation are numbered on from the last one in the file. */
static bool next_chunk(struct trace_file *file, struct scanned_chunk *chunk)
{
    if (!file->continuation.has_begun) {
        if (!file->has_area && scanner_next(&file->scanner, chunk))
            return true;
        if (trace_file_stops_at_summary(file))
            return false;
        file->continuation.has_begun = true;
        file->out_of_memory |= file->scanner.window.failed || !continuation_gather(file);
        if (file->continuation.has_checkpoint)
            begin_summary(file, file->scanner.next_number);
    }
    if (file->out_of_memory || !scanner_next(&file->continuation.scanner, chunk))
        return false;
    chunk->number = file->scanner.next_number++;
    return true;
}

bool trace_file_next_events(struct trace_file *file, struct scanned_chunk *chunk)
{
    if (file->holds_first_chunk) {
        file->holds_first_chunk = false;
        *chunk = file->first_chunk;
        return true;
    }
    file->spans.bytes = 0;
    while (!file->out_of_memory && next_chunk(file, chunk)) {
        take_chunk(file, chunk);
        if (chunk->header.kind == CHUNK_EVENTS)
            return true;
    }
    return false;
}

void trace_file_read_to_clock(struct trace_file *file)
{
    struct scanned_chunk chunk;
    while (!file->catalog.has_clock && !file->has_events && !file->out_of_memory &&
           next_chunk(file, &chunk))
        take_chunk(file, &chunk);
}

bool trace_file_has_writer(int descriptor)
{
    return system_is_locked(descriptor);
}

bool starts_like_trace(struct span contents)
{
    return contents.bytes >= FILE_MAGIC_BYTES / 2 &&
           memcmp(contents.data, FILE_MAGIC, FILE_MAGIC_BYTES / 2) == 0;
}
