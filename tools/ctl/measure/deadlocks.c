#include "tools/ctl/measure/deadlocks.h"

#include <string.h>

struct waiter {
    struct deadlocked_thread thread;
    uint64_t offset, lock, wait_ticks;
    size_t walk; /* the first that came by, plus 1 */
};

/* Returns false unless the thread waits for a lock whose holder is known. */
static bool read_waiter(const struct live_file *live, uint64_t table, struct waiter *waiter)
{
    struct live_thread thread;
    struct live_lock set[LIVE_LOCK_WAYS];
    if (!live_file_read(live, waiter->offset, &thread, sizeof thread) || !thread.awaited_lock ||
        !live_file_read(live, table + live_lock_set(thread.awaited_lock) * sizeof *set, set,
                        sizeof set))
        return false;
    const struct live_lock *lock = set;
    while (lock->address != thread.awaited_lock && lock + 1 < set + LIVE_LOCK_WAYS)
        lock++;
    if (lock->address != thread.awaited_lock || lock->latest.to_ticks)
        return false;
    waiter->lock = lock->address;
    waiter->wait_ticks = lock->wait_ticks;
    waiter->thread = (struct deadlocked_thread){thread.os_id, lock->latest.thread, false, {0}};
    memcpy(waiter->thread.lock, lock->name, sizeof lock->name - 1);
    return true;
}

/* Threads are read one after another. Only a wait that is the same at a second look lasted while
 * all the others were read. */
static void list_waiters(const struct live_file *live, struct buffer *waiters)
{
    struct live_header header;
    struct buffer offsets = {0}, seen = {0};
    if (live_file_read(live, 0, &header, sizeof header) && header.lock_table)
        live_file_list(live, header.first_thread, 0, offsetof(struct live_thread, next), &offsets);
    for (size_t i = 0; i < offsets.bytes / sizeof(uint64_t); i++) {
        struct waiter waiter = {.offset = ((const uint64_t *)(void *)offsets.data)[i]};
        if (read_waiter(live, header.lock_table, &waiter))
            buffer_put(&seen, &waiter, sizeof waiter);
    }
    for (size_t i = 0; i < seen.bytes / sizeof(struct waiter); i++) {
        struct waiter first = ((const struct waiter *)(void *)seen.data)[i], again = first;
        if (read_waiter(live, header.lock_table, &again) && again.lock == first.lock &&
            again.wait_ticks == first.wait_ticks &&
            again.thread.holder_tid == first.thread.holder_tid)
            buffer_put(waiters, &again, sizeof again);
    }
    buffer_deinit(&offsets);
    buffer_deinit(&seen);
}

static struct waiter *holder_for(const struct buffer *waiters, const struct waiter *waiter)
{
    struct waiter *all = (struct waiter *)(void *)waiters->data;
    for (size_t i = 0; i < waiters->bytes / sizeof *all; i++)
        if (all[i].thread.tid == waiter->thread.holder_tid)
            return &all[i];
    return NULL;
}

void deadlocks_find(const struct live_file *live, struct buffer *threads)
{
    struct buffer waiters = {0};
    list_waiters(live, &waiters);
    for (size_t i = 0; i < waiters.bytes / sizeof(struct waiter); i++) {
        struct waiter *at = (struct waiter *)(void *)waiters.data + i;
        for (; at && !at->walk; at = holder_for(&waiters, at))
            at->walk = i + 1;
        for (const struct waiter *first = at; at && at->walk == i + 1;) {
            struct waiter *next = holder_for(&waiters, at);
            at->thread.ends_cycle = next == first;
            buffer_put(threads, &at->thread, sizeof at->thread);
            at = next == first ? NULL : next;
        }
    }
    buffer_deinit(&waiters);
}
