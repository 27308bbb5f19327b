/* Gives a static program the hooks for its values and for what is watched. A program that has only
 * the runtime linked in gets none, since its libraries may have started threads by now. */
#include <sys/auxv.h>

#include "runtime/hooks/lifecycle/lifecycle.h"
#include "runtime/link/unwinders.h"
#include "runtime/state/heap.h"
#include "runtime/state/messages.h"
#include "runtime/state/settings.h"

#if HAS_NAMESPACES
/* libgcc keeps its record of the tables in the room that it is given. */
void register_frames(const void *frames, void *room) __asm__("__register_frame_info")
    __attribute__((weak));
enum { RECORD_BYTES = 128 };

__attribute__((constructor(102))) static void add_hooks(void)
{
    if (getauxval(AT_BASE) || !lifecycle_hook_modules(NULL))
        return;
    uint64_t signals = os_block_signals();
    if (settings.library_calls || settings.modules.count)
        message_post(TO_BOTH,
                     "library calls and modules get no hooks: that needs the shared runtime");
    os_restore_signals(signals);
    unwinders_describe_trampolines();
    unwinders_tell_debugger();
    const void *frames = unwinders_frames_of(trampolines_first);
    void *room = frames && register_frames ? heap_allocate(RECORD_BYTES) : NULL;
    if (room)
        register_frames(frames, room);
}
#endif
