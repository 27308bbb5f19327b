#include "runtime/writer/untraced_threads.h"

#include "runtime/platform/os.h"
#include "runtime/state/heap.h"
#include "runtime/state/map.h"
#include "runtime/threads/threads.h"

struct untraced {
    uint64_t cpu_ns;
    char name[LIVE_NAME_BYTES + 1];
    bool is_dropped;
};

/* All by OS thread id. An entry moves from `earlier` to `present` when its thread is seen again. */
static struct untraced_threads {
    struct map traced, earlier, present;
} untraced_threads;

static void visit(uint64_t os_id)
{
    os_follow_program(false);
    uint64_t cpu_ns = map_get(&untraced_threads.traced, os_id) ? 0 : os_thread_cpu_ns(os_id);
    uint64_t *earlier = cpu_ns ? map_at(&untraced_threads.earlier, os_id) : NULL;
    uint64_t *present = earlier ? map_at(&untraced_threads.present, os_id) : NULL;
    if (!present || *present)
        return;
    struct untraced *thread =
        *earlier ? (struct untraced *)*earlier : heap_allocate(sizeof *thread);
    *earlier = 0;
    *present = (uintptr_t)thread;
    if (thread && thread->cpu_ns != cpu_ns) {
        thread->cpu_ns = cpu_ns;
        os_thread_name(os_id, thread->name);
    }
}

static void report_and_empty(struct map *threads, uint64_t flags,
                             void (*report)(const struct thread_record *))
{
    for (size_t i = 0; i < threads->capacity; i++) {
        uint64_t os_id = threads->entries[i].key;
        struct untraced *thread = (struct untraced *)threads->entries[i].value;
        if (thread && !thread->is_dropped && !map_get(&untraced_threads.traced, os_id))
            report(&(struct thread_record){threads_new_id(), os_id, flags, thread->cpu_ns,
                                           .name = span_of_text(thread->name)});
        heap_free(thread, sizeof *thread);
    }
    map_deinit(threads);
}

static void mark_traced(uint64_t os_id)
{
    uint64_t *value = map_at(&untraced_threads.traced, os_id);
    if (value)
        *value = true;
}

void untraced_threads_count(bool is_last, void (*report)(const struct thread_record *))
{
    mark_traced(os_thread_id());
    for (struct thread *thread = threads_first(); thread; thread = thread->next)
        if (thread->status != THREAD_FREE)
            mark_traced(thread->live->os_id);
    untraced_threads.earlier = untraced_threads.present;
    untraced_threads.present = (struct map){0};
    os_each_thread(visit);
    report_and_empty(&untraced_threads.earlier, THREAD_UNTRACED | THREAD_ENDED, report);
    if (is_last)
        report_and_empty(&untraced_threads.present, THREAD_UNTRACED, report);
    map_deinit(&untraced_threads.traced);
}

void untraced_threads_drop(uint64_t os_id)
{
    struct untraced *thread = (struct untraced *)map_get(&untraced_threads.present, os_id);
    if (thread)
        thread->is_dropped = true;
}

void untraced_threads_reset(void)
{
    untraced_threads = (struct untraced_threads){0};
}
