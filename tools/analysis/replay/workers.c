#include "tools/analysis/replay/workers.h"

#include <pthread.h>
#include <stdlib.h>

#include "tools/platform/system.h"

/* The workers' trees together get this many nodes, of some 70 bytes each, before they are spilled,
 * or half as many if each has a histogram.
 * A trace that keeps returning to more paths than that would spend its time on spilling, so the
 * budget doubles once it has spilled SPILLS_PER_PATH times for each path. A second worker repeats
 * the first one's paths, and is worth that memory in a trace with many events for each. */
enum { FIRST_BUDGET_NODES = 900000, SPILLS_PER_PATH = 8, EVENTS_PER_EXTRA_NODE = 64 };

/* Workers take turns to read, so none is idle while a chunk is waiting and there is no queue. */
struct supply {
    pthread_mutex_t lock;
    struct feed *feed;
    struct tally *first; /* the caller's, whose sums take every spill */
    unsigned vacancies;  /* how many more workers may start */
    uint64_t events;
    uint64_t nodes, budget_nodes, spilled_nodes;
    uint32_t largest_tree; /* in nodes */
};

struct worker {
    struct supply *supply;
    struct tally *tally;
    struct buffer payload;
    uint64_t read_bytes;
    uint64_t events; /* these two are its part of the supply's */
    uint32_t nodes;
    bool may_start_another;
    bool out_of_memory;
};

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
    struct supply *supply = worker->supply;
    supply->events += worker->tally->events - worker->events;
    supply->nodes = supply->nodes - worker->nodes + worker->tally->tree.count;
    worker->events = worker->tally->events;
    worker->nodes = worker->tally->tree.count;
    supply->largest_tree = (uint32_t)larger(supply->largest_tree, worker->nodes);
}

static void spill(struct worker *worker)
{
    struct supply *supply = worker->supply;
    struct path_sums *sums = &supply->first->sums;
    supply->spilled_nodes += worker->nodes;
    supply->feed->out_of_memory |= !tally_spill(worker->tally, sums);
    count_progress(worker);
    if (supply->spilled_nodes > SPILLS_PER_PATH * larger(sums->index.count, supply->budget_nodes))
        supply->budget_nodes *= 2;
    /* Deep stacks stay in the tree. */
    supply->budget_nodes = larger(supply->budget_nodes, 2 * (uint64_t)worker->nodes);
}

/* False if the worker is to stop, which leaves its share of the budget to the others. */
static bool keep_to_budget(struct worker *worker)
{
    struct supply *supply = worker->supply;
    count_progress(worker);
    uint64_t allowed = larger(supply->budget_nodes, supply->events / EVENTS_PER_EXTRA_NODE);
    if (worker->tally != supply->first) {
        if (supply->nodes <= allowed)
            return true;
        spill(worker);
        supply->vacancies++;
        return false;
    }
    if (worker->nodes > supply->budget_nodes)
        spill(worker);
    worker->may_start_another =
        supply->vacancies &&
        larger(supply->nodes, supply->largest_tree) + supply->largest_tree <= allowed;
    supply->vacancies -= worker->may_start_another;
    return true;
}

/* False when there is no more to do. */
static bool replay_one(struct worker *worker)
{
    struct supply *supply = worker->supply;
    struct scanned_chunk chunk;
    pthread_mutex_lock(&supply->lock);
    supply->feed->out_of_memory |= worker->out_of_memory;
    bool has_chunk = !supply->feed->out_of_memory && keep_to_budget(worker) &&
                     feed_next(supply->feed, worker->tally, &worker->payload, &chunk);
    worker->read_bytes = supply->feed->position_bytes;
    pthread_mutex_unlock(&supply->lock);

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

/* If it cannot start, the others do its share. */
static void start_worker(struct supply *supply, struct started_worker **list)
{
    struct started_worker *started = calloc(1, sizeof *started);
    if (!started)
        return;
    started->worker = (struct worker){.supply = supply, .tally = &started->tally};
    if (tally_init(&started->tally) &&
        pthread_create(&started->thread, NULL, replay_all, &started->worker) == 0) {
        started->next = *list;
        *list = started;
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

bool workers_replay(struct feed *feed, struct tally *tally, const struct profile_options *options,
                    struct reading_progress progress)
{
    unsigned wanted = options->workers ? options->workers : system_processor_count();
    struct supply supply = {PTHREAD_MUTEX_INITIALIZER, feed, tally,
                            .vacancies = feed->timer || !wanted ? 0 : wanted - 1,
                            .budget_nodes =
                                feed->timer ? FIRST_BUDGET_NODES / 2 : FIRST_BUDGET_NODES};
    struct worker own = {.supply = &supply, .tally = tally};
    struct started_worker *others = NULL;
    /* One more starts after each chunk, so a small trace does not pay for many. */
    for (bool has_more = true; has_more;) {
        has_more = replay_one(&own);
        if (has_more && own.may_start_another)
            start_worker(&supply, &others);
        /* A trace may grow while it is read. */
        uint64_t read_bytes = progress.earlier_bytes + own.read_bytes;
        if (progress.total_bytes && read_bytes > progress.total_bytes)
            read_bytes = progress.total_bytes;
        if (options->progress)
            options->progress(options->progress_context, read_bytes, progress.total_bytes);
    }
    bool merged = join_workers(others, tally);
    buffer_deinit(&own.payload);
    pthread_mutex_destroy(&supply.lock);
    feed_prepare(feed, tally);
    return merged && !feed->out_of_memory;
}
