#include "runtime/state/hook_mode.h"

#include "runtime/state/lock.h"
#include "runtime/state/map.h"
#include "runtime/state/settings.h"

_Alignas(OS_LARGEST_PAGE_BYTES) _Atomic uint8_t hook_mode_page[OS_LARGEST_PAGE_BYTES];
struct tracing tracing;

static struct earlier_threads {
    struct lock lock;
    struct map ids;
    uint64_t pid;
    bool is_unknown; /* as in a chroot without /proc: any thread may have been there */
} earlier;

void hook_mode_begin(void)
{
    os_wipe_on_fork((void *)hook_mode_page, sizeof hook_mode_page);
    tracing.is_recording = settings.mode != MODE_OFF && settings.paused == START_RECORDING;
    tracing.is_patched_out = settings_are_dormant();
}

void hook_mode_publish(void)
{
    if (earlier.pid != os_process_id())
        earlier = (struct earlier_threads){.pid = os_process_id()};
    enum hook_mode mode = HOOK_MODE_KEEP_STACKS;
    if (tracing.is_recording || tracing.global_holds)
        mode = HOOK_MODE_RECORD;
    else if (tracing.is_patched_out)
        mode = HOOK_MODE_PATCH_OUT;
    else if (settings.mode == MODE_OFF || settings_are_dormant())
        mode = HOOK_MODE_NONE;
    hook_mode_page[0] = (uint8_t)mode;
}

static void note_thread(uint64_t os_id)
{
    uint64_t *is_known = map_at(&earlier.ids, os_id);
    if (is_known)
        *is_known = true;
}

void hook_mode_note_threads(void)
{
    lock_take(&earlier.lock);
    map_deinit(&earlier.ids);
    earlier.is_unknown = !os_each_thread(note_thread);
    lock_release(&earlier.lock);
}

bool hook_mode_knew_thread(uint64_t os_id)
{
    lock_take(&earlier.lock);
    bool is_known = earlier.is_unknown || map_get(&earlier.ids, os_id);
    lock_release(&earlier.lock);
    return is_known;
}

void hook_mode_note_new_thread(void)
{
    if (!settings_are_dormant())
        return;
    uint64_t signals = os_block_signals();
    lock_take(&earlier.lock);
    uint64_t *is_known =
        map_get(&earlier.ids, os_thread_id()) ? map_at(&earlier.ids, os_thread_id()) : NULL;
    if (is_known)
        *is_known = false;
    lock_release(&earlier.lock);
    os_restore_signals(signals);
}
