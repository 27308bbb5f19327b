#include "runtime/writer/census.h"

#include "runtime/platform/os.h"
#include "runtime/state/heap.h"
#include "runtime/state/map.h"
#include "runtime/state/threads.h"

struct untraced {
    uint64_t cpu_ns;
    char name[LIVE_NAME_BYTES + 1];
    bool is_dropped;
};

/* All by OS thread id. An entry moves from `earlier` to `present` when its thread is seen again. */
static struct census {
    struct map traced, earlier, present;
} census;

static void visit(uint64_t os_id)
{
    os_follow_program(false);
    uint64_t cpu_ns = map_get(&census.traced, os_id) ? 0 : os_thread_cpu_ns(os_id);
    uint64_t *earlier = cpu_ns ? map_at(&census.earlier, os_id) : NULL;
    uint64_t *present = earlier ? map_at(&census.present, os_id) : NULL;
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
        if (thread && !thread->is_dropped && !map_get(&census.traced, os_id))
            report(&(struct thread_record){threads_new_id(), os_id, flags, thread->cpu_ns,
                                           .name = span_of_text(thread->name)});
        heap_free(thread, sizeof *thread);
    }
    map_deinit(threads);
}

static void mark_traced(uint64_t os_id)
{
    uint64_t *value = map_at(&census.traced, os_id);
    if (value)
        *value = true;
}

void census_count(bool is_last, void (*report)(const struct thread_record *))
{
    mark_traced(os_thread_id());
    for (struct thread *thread = threads_first(); thread; thread = thread->next)
        if (thread->status != THREAD_FREE)
            mark_traced(thread->live->os_id);
    census.earlier = census.present;
    census.present = (struct map){0};
    os_each_thread(visit);
    report_and_empty(&census.earlier, THREAD_UNTRACED | THREAD_ENDED, report);
    if (is_last)
        report_and_empty(&census.present, THREAD_UNTRACED, report);
    map_deinit(&census.traced);
}

void census_drop(uint64_t os_id)
{
    struct untraced *thread = (struct untraced *)map_get(&census.present, os_id);
    if (thread)
        thread->is_dropped = true;
}

void census_reset(void)
{
    census = (struct census){0};
}
