#include "tools/analyze/reader/trace_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

bool profile_fail(struct profile_error *error, enum profile_failure failure, const char *format,
                  ...)
{
    va_list arguments;
    va_start(arguments, format);
    error->failure = failure;
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

/* What people most often name instead of a trace. */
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
    for (size_t i = 0; i < sizeof KINDS / sizeof *KINDS; i++) {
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
        return profile_fail(error, PROFILE_NO_MEMORY, "%s: out of memory", name);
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
    return true;
}

static void take_chunk(struct trace_file *file, const struct scanned_chunk *chunk)
{
    uint16_t kind = chunk->header.kind;
    enum decoder_status status = DECODER_OK;
    if (catalog_takes(kind)) {
        struct span payload = chunk->payload;
        status = decoder_unpack(&file->decoder, &chunk->header, &payload);
        if (status == DECODER_OK)
            status = catalog_add_all(&file->catalog, kind, payload);
    }
    file->malformed_chunks += status == DECODER_MALFORMED;
    file->out_of_memory |= status == DECODER_NO_MEMORY;
    file->events_written = chunk->header.events_before;
    /* Names and notes may be appended to a finished trace. */
    if (kind == CHUNK_END || kind == CHUNK_EVENTS)
        file->last_chunk_is_end = kind == CHUNK_END && status == DECODER_OK;
}

bool trace_file_open(struct trace_file *file, const char *name, struct arena *arena,
                     struct profile_error *error)
{
    bool is_standard_input = strcmp(name, "-") == 0;
    *file = (struct trace_file){.name = is_standard_input ? "standard input" : name};
    catalog_init(&file->catalog, arena);
    int descriptor = is_standard_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                       : open(name, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    file->scanner.descriptor = descriptor;
    if (descriptor < 0 && (errno == ENOENT || errno == ENOTDIR))
        return profile_fail(error, PROFILE_MISSING, "%s: no such file", name);
    if (descriptor < 0 || fstat(descriptor, &file->status) != 0)
        return profile_fail(error, PROFILE_UNREADABLE, "%s: cannot read it: %s", file->name,
                            strerror(errno));
    if (!check_header(file, error))
        return false;
    if (scanner_next(&file->scanner, &file->first_chunk)) {
        take_chunk(file, &file->first_chunk);
        file->holds_first_chunk = file->first_chunk.header.kind == CHUNK_EVENTS;
    }
    return true;
}

void trace_file_close(struct trace_file *file)
{
    if (file->scanner.descriptor >= 0)
        close(file->scanner.descriptor);
    scanner_deinit(&file->scanner);
    catalog_deinit(&file->catalog);
    decoder_deinit(&file->decoder);
}

bool trace_file_next_events(struct trace_file *file, struct scanned_chunk *chunk)
{
    if (file->holds_first_chunk) {
        file->holds_first_chunk = false;
        *chunk = file->first_chunk;
        return true;
    }
    while (!file->out_of_memory && scanner_next(&file->scanner, chunk)) {
        take_chunk(file, chunk);
        if (chunk->header.kind == CHUNK_EVENTS)
            return true;
    }
    file->out_of_memory |= file->scanner.window.failed;
    return false;
}

/* The lock is released at once, since a new run would take it for that of a living writer. */
bool trace_file_has_writer(int descriptor)
{
    if (flock(descriptor, LOCK_SH | LOCK_NB) != 0)
        return errno == EWOULDBLOCK;
    flock(descriptor, LOCK_UN);
    return false;
}
