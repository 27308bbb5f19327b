#include "runtime/state/hook_mode.h"

#include "runtime/state/settings.h"
#include "runtime/state/this_process.h"

_Alignas(OS_LARGEST_PAGE_BYTES) _Atomic uint8_t hook_mode_page[OS_LARGEST_PAGE_BYTES];
struct tracing tracing;

void hook_mode_begin(void)
{
    os_wipe_on_fork((void *)hook_mode_page, sizeof hook_mode_page);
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
    hook_mode_page[0] = (uint8_t)mode;
}
