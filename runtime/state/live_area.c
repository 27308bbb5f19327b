#include "runtime/state/live_area.h"

#include "core/base/array.h"
#include "runtime/platform/text.h"
#include "runtime/state/failure.h"
#include "runtime/state/heap.h"
#include "runtime/state/lock.h"
#include "runtime/state/mailbox.h"
#include "runtime/state/messages.h"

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

/* The ordinary slab, and the three sizes of ring buffer that have slabs of their own. */
static const size_t spare_bytes[] = {LARGEST_SLAB_BYTES, 1 << 18, 1 << 21, 1 << 22};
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
    uint64_t file_bytes;     /* where the next slab starts */
    uint64_t reserved_bytes; /* the file is at least so long */
    _Atomic uintptr_t fault; /* an address at which a thread waits for the writer */
    _Atomic bool is_lost;
    bool is_private; /* the slabs no longer reach the file */
    struct slab *_Atomic slabs;
    struct slab *current;
    struct slab *_Atomic spares[SPARES];
    struct live_memory free_blocks[ORDERS]; /* each holds the next */
} area;

static bool is_cut_short(void)
{
    struct os_file_info info;
    return area.file >= 0 && os_describe_file(area.file, &info) == 0 &&
           info.bytes < area.reserved_bytes;
}

/* Threads are told to stop before their slots and frames turn into zeroes. */
static void give_up(const char *reason)
{
    if (atomic_exchange(&area.is_lost, true))
        return;
    recording_fail("write", area.path.bytes ? text_of(&area.path) : "the live file", reason);
    for (struct slab *slab = area.slabs; slab; slab = slab->next)
        if (slab->offset != UINT64_MAX)
            os_stop_sharing(slab->at, slab->bytes);
    if (os_is_hidden_thread())
        live_area_remove_file();
}

#define CUT_SHORT "it was emptied while the program ran"

/* A file system that copies on write needs room for each page that changes, whatever was reserved.
 * Recording then goes on in memory. */
static void mend(uintptr_t address)
{
    if (area.file < 0 || is_cut_short()) {
        if (area.file >= 0 || !os_is_readable(address) || !area.is_private)
            give_up(area.file < 0 ? "its pages cannot be read or written" : CUT_SHORT);
        return;
    }
    area.is_private = true;
    for (struct slab *slab = area.slabs; slab; slab = slab->next)
        if (slab->offset != UINT64_MAX)
            area.is_private &= os_map_privately(area.file, slab->offset, slab->bytes, slab->at);
    if (!area.is_private) {
        give_up(os_error_text(OS_ERROR_NO_MEMORY));
        return;
    }
    message_post(TO_BOTH,
                 "cannot write %s: no space left on the device, or it has failed; a crash would "
                 "now lose the latest events",
                 text_of(&area.path));
    live_area_remove_file();
}

/* Runs in the handler of a fault. */
static bool rescue(uintptr_t address)
{
    const struct slab *slab = area.slabs;
    while (slab && address - (uintptr_t)slab->at >= slab->bytes)
        slab = slab->next;
    if (!slab || area.is_lost)
        return false;
    if (os_is_hidden_thread()) {
        mend(address);
    } else if (os_hidden_thread_has_died()) {
        give_up(CUT_SHORT);
    } else {
        area.fault = address;
        mailbox_wake();
        os_sleep(NS_PER_MS);
    }
    return true;
}

void live_area_guard(void)
{
    os_guard_mappings(rescue);
}

void live_area_answer_fault(void)
{
    uintptr_t address = area.fault ? atomic_exchange(&area.fault, 0) : 0;
    if (address && !area.is_lost)
        mend(address);
}

bool live_area_is_lost(void)
{
    return area.is_lost;
}

/* A file that was cut short must not grow again, or its zeroes would pass for the old contents. */
static int reserve(uint64_t offset, size_t bytes)
{
    if (is_cut_short())
        give_up(CUT_SHORT);
    int error = area.file < 0 ? OS_ERROR_NO_DATA : os_reserve(area.file, offset, bytes);
    if (!error && offset + bytes > area.reserved_bytes)
        area.reserved_bytes = offset + bytes;
    return error;
}

/* Runs on the writer, unless there is no file. */
static void map_slab(struct slab *slab)
{
    void *memory = NULL;
    if (area.file >= 0 && (slab->is_sparse || reserve(area.file_bytes, slab->bytes) == 0) &&
        os_map_shared(area.file, area.file_bytes, slab->bytes, &memory) == 0) {
        slab->offset = area.file_bytes;
        area.file_bytes += slab->bytes;
    } else {
        memory = os_map(slab->bytes);
        slab->offset = UINT64_MAX;
        live_area_set_flag(LIVE_PARTIAL, true);
    }
    slab->at = memory;
    slab->next = area.slabs;
    while (memory && !atomic_compare_exchange_weak(&area.slabs, &slab->next, slab))
        continue;
}

static void map_slab_on_writer(struct writer *writer, void *slab)
{
    (void)writer;
    map_slab(slab);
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
        mailbox_call((struct request){map_slab_on_writer, slab, false});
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
    /* A new run may have put its own file under the name. */
    struct os_file_info named, opened;
    if (os_describe_path(text_of(&area.path), false, &named) == 0 &&
        os_describe_file(area.file, &opened) == 0 && os_is_same(&named, &opened))
        os_remove(text_of(&area.path));
    os_close(area.file);
    area.file = -1;
}

struct live_header *live_area_header(void)
{
    return area.header;
}

void live_area_set_flag(uint32_t flag, bool is_set)
{
    if (area.header && !area.is_lost && is_set)
        area.header->flags |= flag;
    else if (area.header && !area.is_lost)
        area.header->flags &= ~flag;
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
    return memory.offset && !area.is_private ? reserve(memory.offset + start, bytes) : 0;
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
        slab = create_slab((struct slab){.bytes = bytes}, os_is_hidden_thread());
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

bool live_area_try_lock(void)
{
    return lock_try(&area.lock);
}

void live_area_lock(void)
{
    lock_take(&area.lock);
}

void live_area_unlock(void)
{
    lock_release(&area.lock);
}

/* The writer has the lock already. */
static bool lock_unless_writer(void)
{
    bool is_needed = !os_is_hidden_thread();
    if (is_needed)
        lock_take(&area.lock);
    return is_needed;
}

static struct live_memory allocate(size_t bytes, bool may_wait)
{
    unsigned order = SMALLEST_ORDER;
    while ((size_t)1 << order < bytes)
        order++;
    bool has_locked = lock_unless_writer();
    struct live_memory memory = area.free_blocks[order];
    if (memory.at)
        area.free_blocks[order] = *(struct live_memory *)memory.at;
    else
        memory = carve(order, may_wait);
    if (has_locked)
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
    bool has_locked = lock_unless_writer();
    *(struct live_memory *)memory.at = area.free_blocks[memory.order];
    area.free_blocks[memory.order] = memory;
    if (has_locked)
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
