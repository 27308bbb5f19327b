#include "runtime/state/failure.h"

#include "runtime/state/live_area.h"
#include "runtime/state/messages.h"
#include "runtime/state/run.h"

void recording_fail(const char *action, const char *object, const char *reason)
{
    live_area_set_flag(LIVE_PARTIAL, true);
    if (atomic_exchange(&this_process.recording_state, RECORDING_FAILED) == RECORDING_FAILED)
        return;
    struct buffer text = {0};
    text_append(&text, "cannot %s %s: %s; the program runs on untraced", action, object, reason);
    const char *message =
        text.failed ? "out of memory; the program runs on untraced" : text_of(&text);
    message_post(TO_BOTH, "%s", message);
    run_note_failure(span_of_text(message));
    buffer_deinit(&text);
}
