#include "runtime/state/live_area.h"

#include "core/array.h"
#include "runtime/platform/text.h"
#include "runtime/state/heap.h"
#include "runtime/state/lock.h"
#include "runtime/state/mailbox.h"

/* The first slab is small because a child that execs leaves its live file behind. Later ones are
 * large because a process has only about 65,000 mappings. */
enum {
    HEADER_BYTES = 256,
    SMALLEST_ORDER = 7,
    OWN_SLAB_ORDER = 17,
    ORDERS = 40,
    FIRST_SLAB_BYTES = 16 << 10,
    LARGEST_SLAB_BYTES = 1 << 20,
};

_Static_assert(sizeof(struct live_header) <= HEADER_BYTES, "blocks follow the header");

/* The ordinary slab, and the two sizes of ring that have slabs of their own. */
static const size_t spare_bytes[] = {LARGEST_SLAB_BYTES, 1 << 18, 1 << 22};
enum { SPARES = COUNT_OF(spare_bytes) };

struct slab {
    struct slab *next;
    char *at;
    uint64_t offset;
    size_t bytes, used_bytes;
    bool is_sparse;
};

static struct area {
    struct lock lock;
    struct live_header *header;
    struct buffer path;
    _Atomic int file;
    uint64_t file_bytes;
    struct slab *_Atomic slabs;
    struct slab *current;
    struct slab *_Atomic spares[SPARES];
    struct live_memory free_blocks[ORDERS]; /* each holds the next */
} area;

/* Runs on the writer, unless there is no file. */
static void map_slab(void *argument)
{
    struct slab *slab = argument;
    void *memory = NULL;
    if (area.file >= 0 &&
        (slab->is_sparse || os_reserve(area.file, area.file_bytes, slab->bytes) == 0) &&
        os_map_shared(area.file, area.file_bytes, slab->bytes, &memory) == 0) {
        slab->offset = area.file_bytes;
        area.file_bytes += slab->bytes;
    } else {
        memory = os_map(slab->bytes);
        slab->offset = UINT64_MAX;
        if (area.header)
            area.header->flags |= LIVE_PARTIAL;
    }
    slab->at = memory;
    slab->next = area.slabs;
    while (memory && !atomic_compare_exchange_weak(&area.slabs, &slab->next, slab))
        continue;
}

/* NULL without memory. */
static struct slab *create_slab(struct slab shape, bool is_on_writer)
{
    struct slab *slab = heap_allocate(sizeof *slab);
    if (!slab)
        return NULL;
    *slab = shape;
    if (is_on_writer || area.file < 0)
        map_slab(slab);
    else
        mailbox_call((struct request){map_slab, slab, false});
    if (slab->at)
        return slab;
    heap_free(slab, sizeof *slab);
    return NULL;
}

bool live_area_open(const char *path, uint64_t trace_id)
{
    area.file = -1;
    if (path) {
        os_remove(path);
        area.file = os_open(text_append(&area.path, "%s", path), OS_CREATE_NEW);
    }
    struct slab *slab =
        create_slab((struct slab){.bytes = FIRST_SLAB_BYTES, .used_bytes = HEADER_BYTES}, true);
    if (!slab || slab->offset != 0)
        live_area_remove_file();
    if (!slab)
        return false;
    area.current = slab;
    area.header = (struct live_header *)slab->at;
    *area.header = (struct live_header){
        .magic = LIVE_MAGIC, .version = LIVE_VERSION, .trace_id = trace_id, .pid = os_process_id()};
    return true;
}

void live_area_remove_file(void)
{
    if (area.file < 0 || area.path.bytes == 0)
        return;
    os_remove(text_of(&area.path));
    os_close(area.file);
    area.file = -1;
}

struct live_header *live_area_header(void)
{
    return area.header;
}

int live_area_move_file(const char *path)
{
    int error = area.file < 0 ? 0 : os_rename(text_of(&area.path), path);
    if (!error) {
        area.path.bytes = 0;
        text_append(&area.path, "%s", path);
    }
    return error;
}

struct live_memory live_area_add_sparse(size_t bytes)
{
    struct slab *slab = create_slab((struct slab){.bytes = bytes, .is_sparse = true}, true);
    return slab ? (struct live_memory){slab->at, slab->offset == UINT64_MAX ? 0 : slab->offset, 0}
                : (struct live_memory){0};
}

int live_area_reserve(struct live_memory memory, uint64_t start, size_t bytes)
{
    return memory.offset ? os_reserve(area.file, memory.offset + start, bytes) : 0;
}

void live_area_prepare_spares(void)
{
    for (size_t i = 0; area.file >= 0 && i < SPARES; i++)
        if (!area.spares[i])
            area.spares[i] = create_slab((struct slab){.bytes = spare_bytes[i]}, true);
}

static struct slab *add_slab(size_t bytes, size_t spare_size, bool may_wait)
{
    struct slab *slab = NULL;
    for (size_t i = 0; i < SPARES; i++)
        slab = spare_bytes[i] == spare_size ? atomic_exchange(&area.spares[i], NULL) : slab;
    if (slab)
        mailbox_wake();
    else if (may_wait || area.file < 0)
        slab = create_slab((struct slab){.bytes = bytes}, false);
    return slab;
}

static struct live_memory carve(unsigned order, bool may_wait)
{
    size_t bytes = (size_t)1 << order;
    struct slab *slab = area.current;
    if (order >= OWN_SLAB_ORDER) {
        slab = add_slab(bytes, bytes, may_wait);
    } else if (slab->bytes - slab->used_bytes < bytes) {
        slab = add_slab(slab->bytes < LARGEST_SLAB_BYTES ? slab->bytes * 8 : slab->bytes,
                        LARGEST_SLAB_BYTES, may_wait);
        area.current = slab ? slab : area.current;
    }
    if (!slab)
        return (struct live_memory){0};
    size_t start = slab->used_bytes;
    slab->used_bytes += bytes;
    uint64_t offset = slab->offset == UINT64_MAX ? 0 : slab->offset + start;
    return (struct live_memory){slab->at + start, offset, order};
}

static struct live_memory allocate(size_t bytes, bool may_wait)
{
    unsigned order = SMALLEST_ORDER;
    while ((size_t)1 << order < bytes)
        order++;
    lock_take(&area.lock);
    struct live_memory memory = area.free_blocks[order];
    if (memory.at)
        area.free_blocks[order] = *(struct live_memory *)memory.at;
    else
        memory = carve(order, may_wait);
    lock_release(&area.lock);
    return memory;
}

struct live_memory live_allocate(size_t bytes)
{
    return allocate(bytes, true);
}

struct live_memory live_allocate_at_once(size_t bytes)
{
    return allocate(bytes, false);
}

void live_free(struct live_memory memory)
{
    lock_take(&area.lock);
    *(struct live_memory *)memory.at = area.free_blocks[memory.order];
    area.free_blocks[memory.order] = memory;
    lock_release(&area.lock);
}

/* A hook that the forking signal handler interrupted may still store there, so the addresses stay
 * mapped. */
bool live_area_reset_after_fork(void)
{
    static struct live_header spare_header;
    bool is_private = true;
    for (struct slab *slab = area.slabs; slab; slab = slab->next)
        is_private &= os_stop_sharing(slab->at, slab->bytes);
    area = (struct area){.header = is_private ? area.header : &spare_header};
    return is_private;
}
