#include "runtime/state/hook_mode.h"

#include "runtime/state/beat.h"
#include "runtime/state/settings.h"
#include "runtime/state/this_process.h"

struct hook_mode_page hook_mode_page;
struct tracing tracing;

void hook_mode_begin(void)
{
    os_wipe_on_fork(&hook_mode_page, sizeof hook_mode_page);
    tracing.is_recording = settings.mode != MODE_OFF && settings.paused == START_RECORDING;
    tracing.is_patched_out = settings_are_dormant();
}

void hook_mode_publish(void)
{
    enum hook_mode mode = HOOK_MODE_KEEP_STACKS;
    if (tracing.is_recording || this_process.global_holds)
        mode = HOOK_MODE_RECORD;
    else if (tracing.is_patched_out)
        mode = HOOK_MODE_PATCH_OUT;
    else if (settings.mode == MODE_OFF || settings_are_dormant())
        mode = HOOK_MODE_NONE;
    hook_mode_page.is_counting = tracing.counting_ticks != 0;
    hook_mode_page.mode = (uint8_t)mode;
    beat_advance();
}
