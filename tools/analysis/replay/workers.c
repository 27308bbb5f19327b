#include "tools/analysis/replay/workers.h"

#include <stdlib.h>

#include "tools/platform/system.h"

/* The workers' path trees may together have FIRST_BUDGET_NODES nodes, of some 70 bytes each, before
 * they are spilled. With a histogram for each node, they get half as many.
 *
 * A trace that keeps returning to more paths than that would spend its time on spilling, so the
 * budget doubles once each path has been spilled SPILLS_PER_PATH times.
 *
 * A second worker repeats the first one's paths in its own tree. That is worth the memory only in a
 * trace with at least EVENTS_PER_EXTRA_NODE events for each node. */
enum { FIRST_BUDGET_NODES = 900000, SPILLS_PER_PATH = 8, EVENTS_PER_EXTRA_NODE = 64 };

struct started_worker {
    struct started_worker *next;
    pthread_t thread;
    struct worker worker;
    struct tally tally;
};

static uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static void count_progress(struct worker *worker)
{
    struct workers *workers = worker->workers;
    workers->events += worker->tally->events - worker->events;
    workers->nodes = workers->nodes - worker->nodes + worker->tally->tree.count;
    worker->events = worker->tally->events;
    worker->nodes = worker->tally->tree.count;
    workers->largest_tree = (uint32_t)larger(workers->largest_tree, worker->nodes);
}

static void spill(struct worker *worker)
{
    struct workers *workers = worker->workers;
    struct path_sums *sums = &workers->own.tally->sums;
    workers->spilled_nodes += worker->nodes;
    workers->chunks->out_of_memory |= !tally_spill(worker->tally, sums);
    count_progress(worker);
    if (workers->spilled_nodes > SPILLS_PER_PATH * larger(sums->index.count, workers->budget_nodes))
        workers->budget_nodes *= 2;
    /* The nodes of open calls stay in the tree, so the budget must leave room for a deep stack. */
    workers->budget_nodes = larger(workers->budget_nodes, 2 * (uint64_t)worker->nodes);
}

/* Spills the worker's tree if the budget is used up. Returns false if the worker is to stop, which
 * leaves its share of the budget to the others. */
static bool keep_to_budget(struct worker *worker)
{
    struct workers *workers = worker->workers;
    count_progress(worker);
    uint64_t allowed = larger(workers->budget_nodes, workers->events / EVENTS_PER_EXTRA_NODE);
    if (worker->tally != workers->own.tally) {
        if (workers->nodes <= allowed)
            return true;
        spill(worker);
        workers->vacancies++;
        return false;
    }
    if (worker->nodes > workers->budget_nodes)
        spill(worker);
    worker->may_start_another =
        workers->vacancies &&
        larger(workers->nodes, workers->largest_tree) + workers->largest_tree <= allowed;
    workers->vacancies -= worker->may_start_another;
    return true;
}

/* Replays the next chunk. Returns false when there is no more for this worker to do. */
static bool replay_one(struct worker *worker)
{
    struct workers *workers = worker->workers;
    struct scanned_chunk chunk;
    pthread_mutex_lock(&workers->lock);
    workers->chunks->out_of_memory |= worker->out_of_memory;
    bool has_chunk = !workers->chunks->out_of_memory && keep_to_budget(worker) &&
                     chunk_stream_next(workers->chunks, worker->tally, &worker->payload, &chunk);
    worker->read_bytes = workers->chunks->position_bytes;
    pthread_mutex_unlock(&workers->lock);

    if (has_chunk)
        worker->out_of_memory = !tally_add_chunk(worker->tally, &chunk);
    return has_chunk;
}

static void *replay_all(void *worker)
{
    while (replay_one(worker))
        ;
    return NULL;
}

/* A worker that cannot be started is no failure, since the others do its share. */
static void start_worker(struct workers *workers)
{
    struct started_worker *started = calloc(1, sizeof *started);
    if (!started)
        return;
    started->worker = (struct worker){.workers = workers, .tally = &started->tally};
    if (tally_init(&started->tally) &&
        pthread_create(&started->thread, NULL, replay_all, &started->worker) == 0) {
        started->next = workers->others;
        workers->others = started;
        return;
    }
    tally_deinit(&started->tally);
    free(started);
}

static bool join_workers(struct started_worker *list, struct tally *tally)
{
    bool merged = true;
    while (list) {
        struct started_worker *started = list;
        list = started->next;
        pthread_join(started->thread, NULL);
        merged = merged && tally_merge(tally, &started->tally);
        buffer_deinit(&started->worker.payload);
        tally_deinit(&started->tally);
        free(started);
    }
    return merged;
}

void workers_init(struct workers *workers, struct chunk_stream *chunks, struct tally *tally,
                  unsigned count)
{
    unsigned wanted = count ? count : system_processor_count();
    *workers = (struct workers){
        .own = {.workers = workers, .tally = tally},
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .chunks = chunks,
        .vacancies = chunks->timer || !wanted ? 0 : wanted - 1,
        .budget_nodes = chunks->timer ? FIRST_BUDGET_NODES / 2 : FIRST_BUDGET_NODES,
    };
}

/* At most one worker starts after each chunk, so a small trace does not pay for many threads. */
bool workers_step(struct workers *workers)
{
    bool has_more = replay_one(&workers->own);
    if (has_more && workers->own.may_start_another)
        start_worker(workers);
    return has_more;
}

bool workers_finish(struct workers *workers)
{
    bool merged = join_workers(workers->others, workers->own.tally);
    buffer_deinit(&workers->own.payload);
    pthread_mutex_destroy(&workers->lock);
    chunk_stream_prepare(workers->chunks, workers->own.tally);
    return merged && !workers->chunks->out_of_memory;
}
