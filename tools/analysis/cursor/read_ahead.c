#include "tools/analysis/cursor/read_ahead.h"

static void exchange(struct buffer *a, struct buffer *b)
{
    struct buffer other = *a;
    *a = *b;
    *b = other;
}

static bool give(struct read_ahead *ahead, bool is_last)
{
    pthread_mutex_lock(&ahead->lock);
    while (ahead->full.bytes && !ahead->is_cancelled)
        pthread_cond_wait(&ahead->has_changed, &ahead->lock);
    exchange(&ahead->filling, &ahead->full);
    ahead->has_ended = is_last;
    bool may_go_on = !ahead->is_cancelled;
    pthread_mutex_unlock(&ahead->lock);
    pthread_cond_signal(&ahead->has_changed);
    return may_go_on;
}

bool read_ahead_give(struct read_ahead *ahead)
{
    return give(ahead, false);
}

static void *run(void *argument)
{
    struct read_ahead *ahead = argument;
    while (pass_step(ahead->pass) && give(ahead, false))
        continue;
    give(ahead, true);
    return NULL;
}

void read_ahead_start(struct read_ahead *ahead, struct pass *pass)
{
    *ahead = (struct read_ahead){true, pass, .lock = PTHREAD_MUTEX_INITIALIZER,
                                 .has_changed = PTHREAD_COND_INITIALIZER};
    if (pthread_create(&ahead->thread, NULL, run, ahead) != 0)
        ahead->is_running = false;
}

bool read_ahead_take(struct read_ahead *ahead, struct buffer *block)
{
    pthread_mutex_lock(&ahead->lock);
    while (!ahead->full.bytes && !ahead->has_ended)
        pthread_cond_wait(&ahead->has_changed, &ahead->lock);
    exchange(block, &ahead->full);
    pthread_mutex_unlock(&ahead->lock);
    pthread_cond_signal(&ahead->has_changed);
    return block->bytes != 0;
}

void read_ahead_stop(struct read_ahead *ahead)
{
    if (!ahead->is_running)
        return;
    pthread_mutex_lock(&ahead->lock);
    ahead->is_cancelled = true;
    pthread_mutex_unlock(&ahead->lock);
    pthread_cond_signal(&ahead->has_changed);
    pthread_join(ahead->thread, NULL);
    pthread_cond_destroy(&ahead->has_changed);
    pthread_mutex_destroy(&ahead->lock);
    buffer_deinit(&ahead->filling);
    buffer_deinit(&ahead->full);
    *ahead = (struct read_ahead){0};
}
