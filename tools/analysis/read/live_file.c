#include "tools/analysis/read/live_file.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tools/analysis/base/regular_file.h"
#include "tools/platform/system.h"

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

static bool try_path(struct live_file *live, const char *path, uint64_t trace_id)
{
    live->descriptor = regular_file_open(path);
    if (live->descriptor < 0) {
        if (errno != ENOENT)
            live->unusable = "cannot be opened";
        return false;
    }
    if (!live_file_read(live, 0, &live->header, sizeof live->header) ||
        live->header.magic != LIVE_MAGIC) {
        live->unusable = "is damaged";
    } else if (live->header.version < FIRST_LIVE_VERSION || live->header.version > LIVE_VERSION) {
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
    const struct span *earlier = (const void *)live->earlier_mappings.data;
    for (size_t i = 0; i < live->earlier_mappings.bytes / sizeof *earlier; i++)
        system_unmap(earlier[i]);
    system_unmap(live->mapping);
    buffer_deinit(&live->earlier_mappings);
    if (live->descriptor >= 0)
        close(live->descriptor);
    *live = (struct live_file){.descriptor = -1, .unusable = live->unusable};
}

static bool is_mapped(const struct live_file *live, uint64_t offset, uint64_t bytes)
{
    return live->mapping.data && bytes <= live->file_bytes && offset <= live->file_bytes - bytes;
}

static const void *mapped_at(const struct live_file *live, uint64_t offset)
{
    return (const char *)live->mapping.data + offset;
}

bool live_file_read(const struct live_file *live, uint64_t offset, void *out, size_t bytes)
{
    return regular_file_read(live->descriptor, offset, out, bytes);
}

/* The process stores a link after the item that it points to, so the load needs acquire order. */
static bool read_link(const struct live_file *live, uint64_t offset, uint64_t *link)
{
    if (!is_mapped(live, offset, sizeof *link))
        return live_file_read(live, offset, link, sizeof *link);
    *link = __atomic_load_n((const uint64_t *)mapped_at(live, offset), __ATOMIC_ACQUIRE);
    return true;
}

static bool may_be_item(uint64_t offset)
{
    return offset >= sizeof(struct live_header) && offset <= INT64_MAX &&
           offset % sizeof(uint64_t) == 0;
}

bool live_file_list(const struct live_file *live, uint64_t first, uint64_t end, size_t link_offset,
                    struct buffer *offsets)
{
    struct keyed_table visited = KEYED_TABLE_OF(bool);
    uint64_t offset = first;
    while (offset != end && may_be_item(offset)) {
        bool *was_visited = keyed_table_put(&visited, KEY_OF_ID(offset));
        offsets->failed |= !was_visited;
        uint64_t next;
        if (!was_visited || *was_visited || !read_link(live, offset + link_offset, &next))
            break;
        *was_visited = true;
        buffer_put(offsets, &offset, sizeof offset);
        offset = next;
    }
    keyed_table_deinit(&visited);
    return offset == end;
}

/* Maps the file anew if it has outgrown the mapping. Returns 0 or an errno value. */
static int follow_growth(struct live_file *live)
{
    struct stat status;
    if (fstat(live->descriptor, &status) != 0)
        return errno;
    size_t bytes = (size_t)status.st_size;
    if (bytes > live->mapping.bytes) {
        struct span mapping = system_map_shared(live->descriptor, bytes, live->is_writable);
        if (!mapping.data)
            return errno;
        if (live->mapping.data)
            buffer_put(&live->earlier_mappings, &live->mapping, sizeof live->mapping);
        live->mapping = mapping;
    }
    live->file_bytes = bytes;
    return 0;
}

int live_file_map(struct live_file *live, bool is_writable)
{
    live->is_writable = is_writable;
    int error = follow_growth(live);
    live->current = (void *)live->mapping.data;
    return error || live->file_bytes >= sizeof *live->current ? error : ENODATA;
}

const void *live_file_at(struct live_file *live, uint64_t offset, uint64_t bytes)
{
    if (offset == 0 || offset % sizeof(uint64_t))
        return NULL;
    if (!is_mapped(live, offset, bytes) &&
        (follow_growth(live) != 0 || !is_mapped(live, offset, bytes)))
        return NULL;
    return mapped_at(live, offset);
}

bool live_file_lost_pages(void)
{
    return system_has_lost_pages();
}
