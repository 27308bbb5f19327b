#include "runtime/writer/untraced_threads.h"

#include "runtime/platform/os.h"
#include "runtime/state/heap.h"
#include "runtime/state/hook_mode.h"

struct untraced_thread {
    uint64_t cpu_ns;
    char name[LIVE_NAME_BYTES + 1];
    bool is_dropped;
};

/* A thread's entry moves from `earlier` to `present` when the scan sees the thread again. The
 * threads that are left in `earlier` have ended. */
struct scan {
    struct map traced, earlier, present;
    struct store *store;
    struct open_chunk *chunk;
};

static void visit(void *context, uint64_t os_id)
{
    struct scan *scan = context;
    os_follow_program(false);
    uint64_t cpu_ns = map_get(&scan->traced, os_id) ? 0 : os_thread_cpu_ns(os_id);
    uint64_t *earlier = cpu_ns ? map_at(&scan->earlier, os_id) : NULL;
    uint64_t *present = earlier ? map_at(&scan->present, os_id) : NULL;
    if (!present || *present)
        return;
    struct untraced_thread *thread =
        *earlier ? (struct untraced_thread *)*earlier : heap_allocate(sizeof *thread);
    *earlier = 0;
    *present = (uintptr_t)thread;
    if (thread && thread->cpu_ns != cpu_ns) {
        thread->cpu_ns = cpu_ns;
        os_thread_name(os_id, thread->name);
    }
}

static void store_and_empty(struct scan *scan, struct map *threads, uint64_t flags)
{
    for (size_t i = 0; i < threads->capacity; i++) {
        uint64_t os_id = threads->entries[i].key;
        struct untraced_thread *thread = (struct untraced_thread *)threads->entries[i].value;
        if (thread && !thread->is_dropped && !map_get(&scan->traced, os_id)) {
            struct thread_record record = {threads_new_id(), os_id, flags, thread->cpu_ns,
                                           .name = span_of_text(thread->name)};
            record.pooled_ns = tracing_was_never_paused() ? sure_cpu_ns(thread->cpu_ns, 0) : 0;
            if (scan->store) {
                open_chunk_add_thread_record(scan->chunk, &record);
                store_retire_thread(scan->store, &record, NULL);
            }
        }
        heap_free(thread, sizeof *thread);
    }
    map_deinit(threads);
}

static void mark_traced(struct scan *scan, uint64_t os_id)
{
    uint64_t *value = map_at(&scan->traced, os_id);
    if (value)
        *value = true;
}

void untraced_threads_scan(struct untraced_threads *untraced, struct store *store,
                           struct open_chunk *chunk, bool is_last)
{
    struct scan scan = {.earlier = untraced->present, .store = store, .chunk = chunk};
    mark_traced(&scan, os_thread_id());
    for (struct thread *thread = threads_first(); thread; thread = thread->next)
        if (thread->status != THREAD_FREE)
            mark_traced(&scan, thread->live->os_id);
    os_each_thread(visit, &scan);
    store_and_empty(&scan, &scan.earlier, THREAD_UNTRACED | THREAD_ENDED);
    if (is_last)
        store_and_empty(&scan, &scan.present, THREAD_UNTRACED);
    untraced->present = scan.present;
    map_deinit(&scan.traced);
}

void untraced_threads_drop(struct untraced_threads *untraced, uint64_t os_id, bool is_to_come)
{
    uint64_t *entry = is_to_come ? map_at(&untraced->present, os_id) : NULL;
    if (entry && !*entry)
        *entry = (uintptr_t)heap_allocate(sizeof(struct untraced_thread));
    struct untraced_thread *thread = (struct untraced_thread *)map_get(&untraced->present, os_id);
    if (thread)
        thread->is_dropped = true;
}
