#include "tools/analysis/base/task_queue.h"

#include "tools/platform/system.h"

void task_queue_init(struct task_queue *queue, unsigned threads)
{
    unsigned helpers = (threads ? threads : system_processor_count()) - 1;
    *queue = (struct task_queue){.most_helpers = helpers < MOST_HELPERS ? helpers : MOST_HELPERS,
                                 .lock = PTHREAD_MUTEX_INITIALIZER,
                                 .has_work = PTHREAD_COND_INITIALIZER,
                                 .has_stopped = PTHREAD_COND_INITIALIZER};
}

void task_queue_deinit(struct task_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->is_closed = true;
    pthread_cond_broadcast(&queue->has_work);
    pthread_mutex_unlock(&queue->lock);
    for (unsigned i = 0; i < queue->helper_count; i++)
        pthread_join(queue->helpers[i], NULL);
    pthread_cond_destroy(&queue->has_work);
    pthread_cond_destroy(&queue->has_stopped);
    pthread_mutex_destroy(&queue->lock);
}

bool task_queue_is_full(const struct task_queue *queue)
{
    return queue->count > 2 * queue->most_helpers;
}

bool task_queue_is_busy(const struct task_queue *queue)
{
    return 2 * queue->running_count > queue->most_helpers;
}

static struct task *first_waiting(const struct task_queue *queue)
{
    struct task *task = queue->first;
    while (task && task->state != TASK_WAITING)
        task = task->next;
    return task;
}

/* Takes steps until `stop` is set, and at least one. It gives up the lock meanwhile. */
static void run(struct task_queue *queue, struct task *task, const atomic_bool *stop)
{
    task->state = TASK_RUNNING;
    queue->running_count++;
    pthread_mutex_unlock(&queue->lock);
    bool has_more;
    do
        has_more = task->step(task);
    while (has_more && !*stop);
    pthread_mutex_lock(&queue->lock);
    queue->running_count--;
    task->state = has_more && !task->is_wanted ? TASK_WAITING : TASK_READY;
    pthread_cond_signal(task->state == TASK_READY ? &queue->has_stopped : &queue->has_work);
}

static void *help(void *context)
{
    struct task_queue *queue = context;
    pthread_mutex_lock(&queue->lock);
    while (!queue->is_closed) {
        struct task *task = first_waiting(queue);
        if (task)
            run(queue, task, &task->is_wanted);
        else
            pthread_cond_wait(&queue->has_work, &queue->lock);
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

/* A helper that cannot be started is no failure, since the owner does what is left. */
void task_queue_put(struct task_queue *queue, struct task *task)
{
    pthread_mutex_lock(&queue->lock);
    *(queue->first ? &queue->last->next : &queue->first) = task;
    queue->last = task;
    pthread_cond_signal(&queue->has_work);
    pthread_mutex_unlock(&queue->lock);
    if (queue->count++ > queue->helper_count && queue->helper_count < queue->most_helpers)
        queue->helper_count +=
            !pthread_create(&queue->helpers[queue->helper_count], NULL, help, queue);
}

struct task *task_queue_take(struct task_queue *queue)
{
    if (!queue->count)
        return NULL;
    pthread_mutex_lock(&queue->lock);
    struct task *task = queue->first;
    task->is_wanted = true;
    while (task->state == TASK_RUNNING) {
        struct task *other = first_waiting(queue);
        if (other)
            run(queue, other, &task->is_wanted);
        else
            pthread_cond_wait(&queue->has_stopped, &queue->lock);
    }
    queue->first = task->next;
    queue->count--;
    pthread_mutex_unlock(&queue->lock);
    return task;
}
