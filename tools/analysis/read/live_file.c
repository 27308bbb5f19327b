#include "tools/analysis/read/live_file.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tools/analysis/base/regular_file.h"

static bool trace_beside_has_writer(const char *live_path)
{
    char path[PATH_MAX];
    int bytes = (int)strlen(live_path) - (int)strlen(LIVE_SUFFIX);
    if (bytes <= 0 || strcmp(live_path + bytes, LIVE_SUFFIX) != 0)
        return false;
    snprintf(path, sizeof path, "%.*s", bytes, live_path);
    int descriptor = regular_file_open(path);
    if (descriptor < 0)
        return false;
    bool has_writer = trace_file_has_writer(descriptor);
    close(descriptor);
    return has_writer;
}

static size_t header_bytes(const struct live_file *live)
{
    return live->header.version == 1 ? offsetof(struct live_header, mode) : sizeof live->header;
}

/* What an older version lacks stays zero. */
static bool read_header(struct live_file *live)
{
    live->header = (struct live_header){0};
    return live_file_read(live, 0, &live->header, offsetof(struct live_header, flags)) &&
           live_file_read(live, 0, &live->header, header_bytes(live));
}

static bool try_path(struct live_file *live, const char *path, uint64_t trace_id)
{
    live->descriptor = regular_file_open(path);
    if (live->descriptor < 0) {
        if (errno != ENOENT)
            live->unusable = "cannot be opened";
        return false;
    }
    if (!read_header(live) || live->header.magic != LIVE_MAGIC) {
        live->unusable = "is damaged";
    } else if (live->header.version == 0 || live->header.version > LIVE_VERSION) {
        live->unusable = "is of another version";
    } else if (live->header.trace_id != trace_id) {
        live->unusable = "belongs to another trace";
    } else {
        live->has_writer = trace_beside_has_writer(path);
        return true;
    }
    live_file_close(live);
    return false;
}

bool live_file_open(struct live_file *live, const struct trace_file *trace)
{
    *live = (struct live_file){.descriptor = -1};
    const struct process_record *process = &trace->catalog.process;
    if (!trace->catalog.has_process)
        return false;
    char beside[PATH_MAX];
    bool fits = snprintf(beside, sizeof beside, "%s" LIVE_SUFFIX, trace->name) < PATH_MAX;
    return (fits && try_path(live, beside, process->trace_id)) ||
           try_path(live, process->live_path.data, process->trace_id);
}

void live_file_close(struct live_file *live)
{
    if (live->descriptor >= 0)
        close(live->descriptor);
    live->descriptor = -1;
}

/* Not a mapping, which would raise SIGBUS if the file shrank. */
bool live_file_read(const struct live_file *live, uint64_t offset, void *out, size_t bytes)
{
    return regular_file_read(live->descriptor, offset, out, bytes);
}

bool live_file_read_thread(const struct live_file *live, uint64_t offset,
                           struct live_thread *thread)
{
    *thread = (struct live_thread){0};
    return live_file_read(live, offset, thread,
                          live->header.version == 1 ? offsetof(struct live_thread, labels)
                                                    : sizeof *thread);
}

bool live_file_list(const struct live_file *live, uint64_t first, size_t link_offset,
                    struct buffer *offsets)
{
    struct keyed_table visited = KEYED_TABLE_OF(bool);
    uint64_t offset = first;
    while (offset >= header_bytes(live) && offset <= INT64_MAX && offset % sizeof(uint64_t) == 0) {
        bool *was_visited = keyed_table_put(&visited, KEY_OF_ID(offset));
        offsets->failed |= !was_visited;
        uint64_t next;
        if (!was_visited || *was_visited ||
            !live_file_read(live, offset + link_offset, &next, sizeof next))
            break;
        *was_visited = true;
        buffer_put(offsets, &offset, sizeof offset);
        offset = next;
    }
    keyed_table_deinit(&visited);
    return offset == 0;
}
