/* Tasks that one thread has to finish in order, and that helper threads begin ahead of it. That is
 * how several traces are read at once. Only the thread that owns the queue may call these. */
#ifndef TOOLS_ANALYSIS_BASE_TASK_QUEUE_H
#define TOOLS_ANALYSIS_BASE_TASK_QUEUE_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { MOST_HELPERS = 64 };

/* The caller embeds this, sets `step`, and leaves the rest zero. */
struct task {
    /* Does a little of the work on any thread. Returns false if the rest is for the owner. */
    bool (*step)(struct task *task);
    struct task *next;
    enum { TASK_WAITING, TASK_RUNNING, TASK_READY } state;
    atomic_bool is_wanted;
};

/* It must not move. */
struct task_queue {
    unsigned count, most_helpers, helper_count;
    pthread_t helpers[MOST_HELPERS];
    atomic_uint running_count;

    pthread_mutex_t lock; /* guards the rest, and the tasks' states */
    pthread_cond_t has_work, has_stopped;
    struct task *first, *last;
    bool is_closed;
};

/* `threads` counts the owner too, and is 0 for one on each processor. */
void task_queue_init(struct task_queue *queue, unsigned threads);

/* The queue must be empty. */
void task_queue_deinit(struct task_queue *queue);

/* Whether there are enough tasks to keep all threads busy. */
bool task_queue_is_full(const struct task_queue *queue);

/* Whether the helpers are using the other processors. */
bool task_queue_is_busy(const struct task_queue *queue);

void task_queue_put(struct task_queue *queue, struct task *task);

/* Returns the oldest task, however far it has come, or NULL. No helper touches it again. */
struct task *task_queue_take(struct task_queue *queue);

#endif
