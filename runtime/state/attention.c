#include "runtime/state/attention.h"

#include "runtime/state/lock.h"
#include "runtime/state/map.h"
#include "runtime/state/settings.h"

_Alignas(OS_LARGEST_PAGE_BYTES) _Atomic uint8_t attention_page[OS_LARGEST_PAGE_BYTES];
struct attention attention;

static struct earlier_threads {
    struct lock lock;
    struct map ids;
    uint64_t pid;
    bool is_unknown; /* as in a chroot without /proc: any thread may have been there */
} earlier;

void attention_begin(void)
{
    os_wipe_on_fork((void *)attention_page, sizeof attention_page);
    attention.is_recording = settings.mode != MODE_OFF && settings.paused == START_RECORDING;
    attention.is_patched_out = settings_are_dormant();
}

void attention_publish(void)
{
    if (earlier.pid != os_process_id())
        earlier = (struct earlier_threads){.pid = os_process_id()};
    enum duty duty = DUTY_KEEP_STACKS;
    if (attention.is_recording || attention.global_holds)
        duty = DUTY_RECORD;
    else if (attention.is_patched_out)
        duty = DUTY_PATCH_OUT;
    else if (settings.mode == MODE_OFF || settings_are_dormant())
        duty = DUTY_NONE;
    attention_page[0] = (uint8_t)duty;
}

static void note_thread(uint64_t os_id)
{
    uint64_t *is_known = map_at(&earlier.ids, os_id);
    if (is_known)
        *is_known = true;
}

void attention_note_threads(void)
{
    lock_take(&earlier.lock);
    map_deinit(&earlier.ids);
    earlier.is_unknown = !os_each_thread(note_thread);
    lock_release(&earlier.lock);
}

bool attention_knew_thread(uint64_t os_id)
{
    lock_take(&earlier.lock);
    bool is_known = earlier.is_unknown || map_get(&earlier.ids, os_id);
    lock_release(&earlier.lock);
    return is_known;
}

void attention_note_new_thread(void)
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
