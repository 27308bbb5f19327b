#include "runtime/threads/earlier_threads.h"

#include "runtime/state/settings.h"
#include "runtime/state/this_process.h"

static struct earlier_threads *const earlier = &this_process.earlier_threads;

static void note_thread(void *unused, uint64_t os_id)
{
    (void)unused;
    uint64_t *is_known = map_at(&earlier->ids, os_id);
    if (is_known)
        *is_known = true;
}

void earlier_threads_note(void)
{
    lock_take(&earlier->lock);
    map_deinit(&earlier->ids);
    earlier->is_unknown = !os_each_thread(note_thread, NULL);
    lock_release(&earlier->lock);
}

bool earlier_threads_include(uint64_t os_id)
{
    lock_take(&earlier->lock);
    bool is_known = earlier->is_unknown || map_get(&earlier->ids, os_id);
    lock_release(&earlier->lock);
    return is_known;
}

void earlier_threads_exclude_caller(void)
{
    if (!settings_are_dormant())
        return;
    uint64_t signals = os_block_signals();
    lock_take(&earlier->lock);
    uint64_t *is_known =
        map_get(&earlier->ids, os_thread_id()) ? map_at(&earlier->ids, os_thread_id()) : NULL;
    if (is_known)
        *is_known = false;
    lock_release(&earlier->lock);
    os_restore_signals(signals);
}
