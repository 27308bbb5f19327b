#include "runtime/writer/accounting.h"

#include "runtime/state/clock.h"
#include "runtime/state/this_process.h"
#include "runtime/writer/drain.h"

/* The clocks are read a moment apart, so the pool wavers even if no thread adds to it. */
enum { LEAST_POOL_STEP_NS = 100000 };

static void advance(struct recorded_time *time, int64_t ns, bool is_recorded)
{
    time->sum_ns += is_recorded ? ns - time->last_ns : 0;
    time->last_ns = ns;
    time->ticks = clock_ticks();
}

static int64_t signed_ns_of(int64_t ticks)
{
    return ticks < 0 ? -(int64_t)clock_ns_of_ticks((uint64_t)-ticks)
                     : (int64_t)clock_ns_of_ticks((uint64_t)ticks);
}

/* `cpu_ns` is 0 if the thread's own last reading is to be used. */
static void note_thread(const struct writer *writer, struct thread *thread, uint64_t cpu_ns)
{
    struct accounted_time *time = &thread->accounted;
    cpu_ns = cpu_ns ? cpu_ns : thread->live->cpu_ns;
    if (cpu_ns <= time->cpu_ns)
        return;
    time->cpu_ns = cpu_ns;
    /* A coarse clock may be ahead by a step, both here and where it told of waiting. */
    int64_t ns = (int64_t)(cpu_ns - time->base_ns - 2 * os_thread_cpu_step_ns());
    advance(&time->recorded, ns + signed_ns_of(time->correction_ticks), !writer->is_muted);
    time->is_news |= !writer->is_muted;
}

static uint64_t unpooled_ns(const struct thread *thread)
{
    return thread->accounted.cpu_ns - thread->accounted.base_ns;
}

/* Returns the threads' CPU time that is not the pool's. The id of a thread that has begun to exit
 * may be another's by now. */
static uint64_t read_threads(struct writer *writer, uint64_t waiting_os_id)
{
    uint64_t sum_ns = 0;
    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        uint32_t status = thread->status;
        if (status == THREAD_FREE)
            continue;
        /* The first record tells that the thread had no time before it. */
        if (!thread->writer.is_announced && !writer->is_muted)
            drain_describe_thread(writer, thread);
        uint64_t os_id = thread->live->os_id;
        bool is_read = status == THREAD_RUNNING && os_id != waiting_os_id;
        note_thread(writer, thread, is_read ? os_thread_cpu_ns(os_id) : 0);
        sum_ns += unpooled_ns(thread);
    }
    return sum_ns;
}

/* A new writer takes over when the program enters a user namespace. */
static uint64_t read_writer(struct accounting *accounting)
{
    uint64_t os_id = os_thread_id();
    accounting->gone_ns += os_id == accounting->writer_os_id ? 0 : accounting->writer_ns;
    accounting->writer_os_id = os_id;
    return accounting->writer_ns = os_thread_cpu_ns(0);
}

static void store_pool(struct open_chunk *chunk, const struct recorded_time *pool)
{
    chunk->pool = (struct thread_record){.id = POOL_THREAD_ID,
                                         .flags = THREAD_UNTRACED,
                                         .name = span_of_text(POOL_THREAD_NAME),
                                         .read_ticks = pool->ticks,
                                         .accounted_ns = recorded_time_ns(pool)};
    open_chunk_add_thread_record(chunk, &chunk->pool);
}

/* The process's clock is read between two readings of the threads. The first brings it up to date,
 * and the second is late enough that the pool gets none of their time. */
void accounting_read(struct writer *writer, uint64_t waiting_os_id)
{
    struct accounting *accounting = &writer->accounting;
    read_threads(writer, waiting_os_id);
    uint64_t process_ns = os_process_cpu_ns();
    if (!process_ns)
        return;
    uint64_t known_ns = read_writer(accounting);
    known_ns += read_threads(writer, waiting_os_id);
    known_ns += accounting->gone_ns + this_process.loading.process_ns;
    struct recorded_time before = accounting->pool;
    /* During an attach, threads have no records only because the hooks are not written yet. */
    advance(&accounting->pool, (int64_t)(process_ns - known_ns),
            !writer->is_muted && !this_process.threads.expects_prepared);

    struct open_chunk *chunk = &writer->chunk;
    int64_t step_ns = (int64_t)(recorded_time_ns(&accounting->pool) - chunk->pool.accounted_ns);
    if (step_ns > -LEAST_POOL_STEP_NS && step_ns < LEAST_POOL_STEP_NS)
        return;
    /* A reader spreads the step over the time since the last record. */
    if (before.ticks != chunk->pool.read_ticks)
        store_pool(chunk, &before);
    store_pool(chunk, &accounting->pool);
}

void accounting_end_thread(struct writer *writer, struct thread *thread)
{
    note_thread(writer, thread, 0);
}

void accounting_release_thread(struct accounting *accounting, const struct thread *thread)
{
    accounting->gone_ns += unpooled_ns(thread);
}
