#include "runtime/state/run.h"

#include <string.h>

#include "runtime/platform/cpu.h"
#include "runtime/platform/text.h"
#include "runtime/state/settings.h"

/* The id of a run that is no job is its start in milliseconds, followed by random bits. */
enum { RANDOM_BITS = 20 };

/* A process may be killed while it changes the record, so the others do not wait for ever. */
enum { LOCK_PATIENCE_MS = 200 };

enum { MAPPED_BYTES = CHUNK_HEADER_BYTES + sizeof(struct run_record) };

/* A forked child keeps all of this, but has no descriptor. */
static struct run {
    uint64_t id;
    bool is_inherited;
    uint8_t *chunk;
    struct buffer path;
    struct os_file_info first_trace;
    uint64_t first_pid, opener_pid;
    int file;
} run;

static void hash_job(void *id)
{
    *(uint64_t *)id = chunk_hash(buffer_span(&settings.job.name)) % OS_RUN_ID_LIMIT;
}

void run_begin(uint64_t attached_run_id)
{
    run.id = settings.is_attached ? attached_run_id : os_inherited_run_id();
    run.is_inherited = run.id != 0;
    if (settings.job.name.bytes) {
        uint64_t job_id;
        cpu_call_foreign(hash_job, &job_id);
        run.is_inherited = run.id == job_id;
        run.id = job_id;
    }
    if (!run.id)
        run.id = (os_wall_ns() / NS_PER_MS << RANDOM_BITS | os_random() % (1 << RANDOM_BITS)) %
                 OS_RUN_ID_LIMIT;
    if (!run.is_inherited && settings.mode != MODE_OFF && !settings.is_attached)
        os_pass_on_run_id(run.id);
}

uint64_t run_id(void)
{
    return run.id;
}

bool run_is_inherited(void)
{
    return run.is_inherited;
}

bool run_is_older_than(uint64_t other_run_id)
{
    return run.is_inherited && other_run_id > run.id &&
           other_run_id >> RANDOM_BITS <= os_wall_ns() / NS_PER_MS;
}

static bool read_chunk_header(int file, uint64_t offset, enum chunk_kind kind,
                              struct chunk_header *header)
{
    uint8_t bytes[CHUNK_HEADER_BYTES];
    return os_read_at(file, offset, bytes, sizeof bytes) == 0 && chunk_header_read(bytes, header) &&
           header->kind == kind && header->flags == 0;
}

struct process_record run_read_owner(int file, struct buffer *storage)
{
    struct chunk_header header;
    struct process_record owner = {0};
    void *room = read_chunk_header(file, FILE_HEADER_BYTES, CHUNK_PROCESS, &header)
                     ? buffer_reserve(storage, header.stored_bytes)
                     : NULL;
    if (!room ||
        os_read_at(file, FILE_HEADER_BYTES + CHUNK_HEADER_BYTES, room, header.stored_bytes) != 0)
        return owner;
    struct cursor cursor = cursor_over((struct span){room, header.stored_bytes});
    return record_read(&cursor, CHUNK_PROCESS, &owner) ? owner : (struct process_record){0};
}

/* Only its numbers may be used. */
static struct process_record read_owner(int file)
{
    struct buffer storage = {0};
    struct process_record owner = run_read_owner(file, &storage);
    buffer_deinit(&storage);
    return owner;
}

void run_put_record(struct chunk_writer *writer)
{
    static const struct run_record empty;
    chunk_write(writer, CHUNK_RUN, (struct span){&empty, sizeof empty}, 0, NULL);
}

bool run_has_record(void)
{
    return run.chunk != NULL;
}

/* The lock lasts while any process has the mapping, and so tells that the run is alive. */
bool run_use_record(int file, const char *path)
{
    if (file < 0)
        return false;
    struct process_record owner = read_owner(file);
    struct chunk_header process = {0}, record;
    read_chunk_header(file, FILE_HEADER_BYTES, CHUNK_PROCESS, &process);
    uint64_t offset = FILE_HEADER_BYTES + CHUNK_HEADER_BYTES + (uint64_t)process.stored_bytes;
    void *memory = NULL;
    if (owner.run_id != run.id || !read_chunk_header(file, offset, CHUNK_RUN, &record) ||
        record.stored_bytes != sizeof(struct run_record) ||
        os_map_shared(file, offset, MAPPED_BYTES, &memory) != 0) {
        os_close(file);
        return false;
    }
    os_try_lock(file, OS_LOCK_RUN);
    os_describe_file(file, &run.first_trace);
    run.path.bytes = 0;
    text_append(&run.path, "%s", path);
    run.file = os_set_aside(file);
    run.first_pid = owner.pid;
    run.opener_pid = os_process_id();
    run.chunk = memory;
    return true;
}

bool run_use_record_at(const char *path)
{
    struct os_file_info info;
    if (os_describe_path(path, false, &info) != 0 || !info.is_regular)
        return false;
    int file = os_open(path, OS_OPEN_READ);
    if (file < 0)
        return false;
    bool is_of_run = read_owner(file).run_id == run.id;
    os_close(file);
    return is_of_run && run_use_record(os_open(path, OS_OPEN_WRITE), path);
}

static bool try_next_file(void *unused, const char *path)
{
    (void)unused;
    return !run_use_record_at(path);
}

bool run_use_record_of_ancestor(void)
{
    if (!run.chunk && run.is_inherited && !settings.is_privileged)
        os_each_ancestors_file(try_next_file, NULL);
    return run.chunk != NULL;
}

const char *run_record_path(void)
{
    return text_of(&run.path);
}

static struct run_record *record(void)
{
    return (struct run_record *)(run.chunk + CHUNK_HEADER_BYTES);
}

static void lock_record(void)
{
    for (int waited_ms = 0; waited_ms < LOCK_PATIENCE_MS &&
                            __atomic_exchange_n(&record()->is_locked, true, __ATOMIC_ACQUIRE);
         waited_ms++)
        os_sleep(NS_PER_MS);
}

/* The chunk's hash is that of the record as it stands once it is unlocked. */
static void seal_and_unlock(void *unused)
{
    (void)unused;
    struct run_record copy = *record();
    copy.is_locked = false;
    chunk_rehash(run.chunk, (struct span){&copy, sizeof copy});
    __atomic_store_n(&record()->is_locked, false, __ATOMIC_RELEASE);
}

void run_note_failure(struct span message)
{
    if (!run.chunk || record()->failure[0])
        return;
    lock_record();
    struct buffer text = {(uint8_t *)record()->failure, .capacity = sizeof record()->failure};
    if (!record()->failure[0]) {
        if (run.first_pid != os_process_id())
            text_append(&text,
                        "process %zu of this run is not recorded in full: ", os_process_id());
        size_t room = text.capacity - text.bytes - 1;
        buffer_put(&text, message.data, message.bytes < room ? message.bytes : room);
    }
    cpu_call_foreign(seal_and_unlock, NULL);
}

static size_t bit_of(struct span pattern)
{
    return chunk_hash(pattern) % (8 * sizeof record()->matches);
}

bool run_has_match(struct span pattern)
{
    size_t bit = bit_of(pattern);
    return run.chunk && record()->matches[bit / 8] >> bit % 8 & 1;
}

void run_note_match(struct span pattern)
{
    if (!run.chunk || run_has_match(pattern))
        return;
    lock_record();
    record()->matches[bit_of(pattern) / 8] |= (uint8_t)(1u << bit_of(pattern) % 8);
    seal_and_unlock(NULL);
}

bool run_leave_as_last(int own_trace)
{
    if (!run.chunk)
        return !os_has_children();
    struct os_file_info info;
    bool is_own = os_describe_file(own_trace, &info) == 0 && os_is_same(&info, &run.first_trace);
    int file = is_own ? own_trace : os_open(text_of(&run.path), OS_OPEN_READ);
    uint8_t *chunk = run.chunk;
    run.chunk = NULL;
    os_stop_sharing(chunk, MAPPED_BYTES);
    if (run.opener_pid == os_process_id())
        os_close(run.file);
    bool is_last = file >= 0 && !os_is_locked(file, OS_LOCK_RUN) && !os_has_children();
    if (!is_own && file >= 0)
        os_close(file);
    return is_last;
}
