#include "tools/analysis/replay/workers.h"

#include <stdlib.h>

#include "core/base/arithmetic.h"
#include "tools/platform/system.h"

/* The workers' path trees may together have FIRST_BUDGET_NODES nodes, of some 100 bytes each,
 * before they are spilled. With a histogram for each node, they get half as many.
 *
 * A trace that keeps returning to more paths than that would spend its time on spilling, so the
 * budget doubles once each path has been spilled SPILLS_PER_PATH times.
 *
 * A second worker repeats the first one's paths in its own tree. That is worth the memory only in a
 * trace with at least EVENTS_PER_EXTRA_NODE events for each node. */
enum { FIRST_BUDGET_NODES = 600000, SPILLS_PER_PATH = 8, EVENTS_PER_EXTRA_NODE = 64 };

/* Workers wait while the calling thread has so many digests to read. */
enum { DIGESTS_PER_WORKER = 8, MOST_DIGEST_BYTES = 16 << 20 };

/* The most for a trace that is begun while others are still being read. */
enum { LIGHT_NODES = FIRST_BUDGET_NODES / 4, LIGHT_DIGEST_BYTES = 1 << 20 };

struct worker {
    struct workers *workers;
    struct worker *next;
    pthread_t thread;
    struct tally *tally; /* its own, unless it is the calling thread and there are no digests */
    struct tally own_tally;
    struct digest_writer writer;
    struct buffer payload;
    /* This worker's part of the events and nodes that `struct workers` counts. */
    uint64_t events;
    uint32_t nodes;
    bool may_start_another;
};

static void count_progress(struct worker *worker)
{
    struct workers *workers = worker->workers;
    workers->events += worker->tally->events - worker->events;
    workers->nodes = workers->nodes - worker->nodes + worker->tally->tree.count;
    worker->events = worker->tally->events;
    worker->nodes = worker->tally->tree.count;
    workers->largest_tree = (uint32_t)greatest(workers->largest_tree, worker->nodes);
}

static void spill(struct worker *worker)
{
    struct workers *workers = worker->workers;
    struct path_sums *sums = &workers->tally->sums;
    workers->spilled_nodes += worker->nodes;
    workers->chunks->out_of_memory |= !tally_spill(worker->tally, sums);
    count_progress(worker);
    if (workers->spilled_nodes >
        SPILLS_PER_PATH * greatest(sums->index.count, workers->budget_nodes))
        workers->budget_nodes *= 2;
    /* The nodes of open calls stay in the tree, so the budget must leave room for a deep stack. */
    workers->budget_nodes = greatest(workers->budget_nodes, 2 * (uint64_t)worker->nodes);
}

/* Spills the worker's tree if the budget is used up. Returns false if the worker is to stop, which
 * leaves its share of the budget to the others. */
static bool keep_to_budget(struct worker *worker)
{
    struct workers *workers = worker->workers;
    count_progress(worker);
    uint64_t allowed = greatest(workers->budget_nodes, workers->events / EVENTS_PER_EXTRA_NODE);
    if (worker != workers->own) {
        if (workers->nodes <= allowed)
            return true;
        spill(worker);
        workers->vacancies++;
        return false;
    }
    if (worker->nodes > workers->budget_nodes)
        spill(worker);
    worker->may_start_another =
        workers->vacancies && !workers->starts_no_more &&
        greatest(workers->nodes, workers->largest_tree) + workers->largest_tree <= allowed;
    workers->vacancies -= worker->may_start_another;
    return true;
}

/* The first digests raise the limits on calls the most, so few chunks are taken until those have
 * been read. */
static bool has_room(const struct workers *workers)
{
    uint64_t unread = workers->taken_chunks - workers->read_digests;
    return !workers->digests ||
           (unread < workers->places && unread < 2 + workers->read_digests / 2 &&
            workers->digest_bytes < MOST_DIGEST_BYTES);
}

/* Replays the next chunk, and gives up the lock meanwhile. Returns false when there is no more for
 * this worker to do. */
static bool replay_one(struct worker *worker)
{
    struct workers *workers = worker->workers;
    struct chunk_stream *chunks = workers->chunks;
    struct scanned_chunk chunk;
    if (workers->is_over || !keep_to_budget(worker))
        return false;
    workers->is_over = !chunk_stream_next(chunks, worker->tally, &worker->payload, &chunk);
    if (workers->is_over)
        return false;
    uint64_t number = workers->taken_chunks++;
    struct chunk_timing timing = chunk_stream_timing(chunks);
    pthread_mutex_unlock(&workers->lock);

    struct digest_writer *writer = &worker->writer;
    worker->tally->timer = !timing.is_timed   ? NULL
                           : workers->digests ? &writer->timer
                                              : chunks->timer;
    bool has_memory =
        (!workers->digests || digest_writer_begin(writer, timing.ns_per_tick, timing.steps)) &&
        tally_add_chunk(worker->tally, &chunk);

    pthread_mutex_lock(&workers->lock);
    chunks->out_of_memory |= !has_memory;
    if (workers->digests) {
        workers->digests[number % workers->places] = writer->digest;
        workers->digest_bytes += writer->digest.bytes;
        writer->digest = (struct buffer){0};
        pthread_cond_signal(&workers->has_digest);
    }
    return has_memory;
}

static void *replay_all(void *context)
{
    struct worker *worker = context;
    struct workers *workers = worker->workers;
    pthread_mutex_lock(&workers->lock);
    do {
        while (!workers->is_over && !has_room(workers))
            pthread_cond_wait(&workers->has_room, &workers->lock);
    } while (replay_one(worker));
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

static void destroy_worker(struct worker *worker)
{
    digest_writer_deinit(&worker->writer);
    tally_deinit(&worker->own_tally);
    buffer_deinit(&worker->payload);
    free(worker);
}

static struct worker *create_worker(struct workers *workers)
{
    struct worker *worker = calloc(1, sizeof *worker);
    if (!worker)
        return NULL;
    const struct call_timer *timer = workers->places ? workers->chunks->timer : NULL;
    worker->workers = workers;
    worker->tally = timer || workers->own ? &worker->own_tally : workers->tally;
    if (!tally_init(&worker->own_tally) ||
        (timer && !digest_writer_init(&worker->writer, worker->tally, workers->started++, timer))) {
        destroy_worker(worker);
        return NULL;
    }
    worker->tally->forgets_paths = workers->tally->forgets_paths;
    return worker;
}

/* A worker that cannot be started is no failure, since the others do its share. */
static void start_worker(struct workers *workers)
{
    struct worker *worker = create_worker(workers);
    if (!worker)
        return;
    if (pthread_create(&worker->thread, NULL, replay_all, worker) == 0) {
        worker->next = workers->own->next;
        workers->own->next = worker;
    } else {
        destroy_worker(worker);
    }
}

void workers_init(struct workers *workers, struct chunk_stream *chunks, struct tally *tally,
                  unsigned count)
{
    /* Digests of all steps would cost the calling thread as much as their replay. */
    bool has_steps = chunks->timer && chunks->timer->reports_steps && !chunks->timer->skipping_rate;
    unsigned wanted = has_steps ? 1 : count ? count : system_processor_count();
    *workers = (struct workers){
        .tally = tally,
        .reader.tally = tally,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .has_digest = PTHREAD_COND_INITIALIZER,
        .has_room = PTHREAD_COND_INITIALIZER,
        .chunks = chunks,
        .vacancies = wanted ? wanted - 1 : 0,
        .budget_nodes = chunks->timer ? FIRST_BUDGET_NODES / 2 : FIRST_BUDGET_NODES,
    };
    tally->timer = chunks->timer;
    if (chunks->timer && !has_steps) {
        workers->places = DIGESTS_PER_WORKER * ((size_t)workers->vacancies + 1);
        workers->digests = calloc(workers->places, sizeof *workers->digests);
    }
    workers->own = create_worker(workers);
    chunks->out_of_memory |= !workers->own || (workers->places && !workers->digests);
}

/* At most one worker starts after each chunk of the calling thread. So a small trace does not pay
 * for many threads, and neither does one whose digests keep that thread busy. */
static bool replay_own(struct workers *workers)
{
    bool has_more = replay_one(workers->own);
    if (has_more && workers->own->may_start_another) {
        pthread_mutex_unlock(&workers->lock);
        start_worker(workers);
        pthread_mutex_lock(&workers->lock);
    }
    return has_more;
}

/* Gives up the lock meanwhile. */
static bool read_digest(struct workers *workers, struct span digest)
{
    struct chunk_stream *chunks = workers->chunks;
    struct tally *tally = workers->tally;
    if (tally->tree.count >
        greatest(workers->budget_nodes / 4, 2 * (uint64_t)workers->open_nodes)) {
        chunk_stream_prepare(chunks, tally);
        chunks->out_of_memory |= !tally_spill(tally, &tally->sums);
        workers->open_nodes = tally->tree.count;
    }
    if (chunks->out_of_memory)
        return false;
    pthread_mutex_unlock(&workers->lock);
    bool has_memory = digest_read(&workers->reader, digest) &&
                      (!chunks->kept || kept_digests_add(chunks->kept, digest, chunks->timer));
    pthread_mutex_lock(&workers->lock);
    if (chunks->kept && chunks->kept->has_given_up)
        chunks->steps = NULL;
    chunks->out_of_memory |= !has_memory;
    return has_memory;
}

bool workers_read_digest(struct workers *workers, struct span digest)
{
    pthread_mutex_lock(&workers->lock);
    bool has_memory = read_digest(workers, digest);
    pthread_mutex_unlock(&workers->lock);
    return has_memory;
}

static bool take_digest(struct workers *workers, struct buffer *place)
{
    struct buffer digest = *place;
    *place = (struct buffer){0};
    workers->read_digests++;
    workers->digest_bytes -= digest.bytes;
    pthread_cond_broadcast(&workers->has_room);
    bool has_memory = read_digest(workers, buffer_span(&digest));
    buffer_deinit(&digest);
    return has_memory;
}

/* The calling thread replays a chunk only while it has no digest to read. */
static bool read_next_digest(struct workers *workers)
{
    while (!workers->chunks->out_of_memory) {
        struct buffer *next = &workers->digests[workers->read_digests % workers->places];
        if (next->bytes)
            return take_digest(workers, next);
        if (!workers->is_over && has_room(workers))
            replay_own(workers);
        else if (workers->read_digests < workers->taken_chunks)
            pthread_cond_wait(&workers->has_digest, &workers->lock);
        else
            break;
    }
    return false;
}

bool workers_step(struct workers *workers)
{
    pthread_mutex_lock(&workers->lock);
    bool has_more = !workers->chunks->out_of_memory &&
                    (workers->digests ? read_next_digest(workers) : replay_own(workers));
    workers->read_bytes = workers->chunks->position_bytes;
    pthread_mutex_unlock(&workers->lock);
    return has_more;
}

bool workers_are_light(const struct workers *workers)
{
    return workers->nodes <= LIGHT_NODES && workers->tally->tree.count <= LIGHT_NODES &&
           !workers->spilled_nodes && !workers->tally->spills;
}

bool workers_step_ahead(struct workers *workers)
{
    pthread_mutex_lock(&workers->lock);
    workers->starts_no_more = true;
    bool has_more = !workers->chunks->out_of_memory && workers->taken_chunks < workers->places &&
                    workers->digest_bytes < LIGHT_DIGEST_BYTES && workers_are_light(workers) &&
                    replay_one(workers->own);
    pthread_mutex_unlock(&workers->lock);
    return has_more;
}

/* With a timer, the caller's tree is to stay small. */
static bool merge_worker(struct workers *workers, struct worker *worker)
{
    struct tally *tally = workers->tally;
    if (worker->tally == tally || tally->forgets_paths)
        return true;
    bool is_large = tally->timer && worker->tally->tree.count > workers->budget_nodes / 4;
    return (!is_large || tally_spill(worker->tally, &tally->sums)) &&
           tally_merge(tally, worker->tally);
}

bool workers_finish(struct workers *workers)
{
    pthread_mutex_lock(&workers->lock);
    workers->is_over = true;
    pthread_cond_broadcast(&workers->has_room);
    pthread_mutex_unlock(&workers->lock);
    for (struct worker *other = workers->own ? workers->own->next : NULL; other;
         other = other->next)
        pthread_join(other->thread, NULL);

    struct chunk_stream *chunks = workers->chunks;
    for (struct worker *worker = workers->own, *next; worker; worker = next) {
        chunks->out_of_memory = chunks->out_of_memory || !merge_worker(workers, worker);
        next = worker->next;
        destroy_worker(worker);
    }
    for (size_t i = 0; workers->digests && i < workers->places; i++)
        buffer_deinit(&workers->digests[i]);
    free(workers->digests);
    digest_reader_deinit(&workers->reader);
    pthread_cond_destroy(&workers->has_digest);
    pthread_cond_destroy(&workers->has_room);
    pthread_mutex_destroy(&workers->lock);
    chunk_stream_prepare(chunks, workers->tally);
    if (chunks->timer)
        chunks->timer->ns_per_tick = chunk_stream_timing(chunks).ns_per_tick;
    return !chunks->out_of_memory;
}
