#include "runtime/hooks/value_events.h"

#include "runtime/hooks/slow_path.h"

void value_slots_add_text(struct value_slots *event, struct span text)
{
    size_t bytes = text.bytes < VALUE_TEXT_BYTES ? text.bytes : VALUE_TEXT_BYTES;
    value_slots_add(event, value_text_word(bytes, bytes < text.bytes));
    for (size_t at = 0; at < bytes; at += TEXT_BYTES_PER_WORD)
        value_slots_add(
            event, span_fixed(text, at,
                              bytes - at < TEXT_BYTES_PER_WORD ? bytes - at : TEXT_BYTES_PER_WORD));
}

struct value_call {
    struct hook_call call;
    struct value_slots event;
    bool with_stamp;
};

static bool put_slots(struct recording *recording, const struct value_slots *event)
{
    for (const uint64_t *slot = event->first + 1; slot < event->next; slot++)
        if (!recording_put(recording, *slot, 0))
            return false;
    return true;
}

static bool store(struct recording *recording, const struct hook_call *call)
{
    const struct value_call *values = (const struct value_call *)call;
    return this_thread.is_detached || ((!values->with_stamp || recording_mark(recording)) &&
                                       put_slots(recording, &values->event));
}

HOOK void value_slots_store_slowly(struct value_slots event, bool with_stamp)
{
    if (!value_events_are_unwanted())
        slow_path_run(store, &(struct value_call){{.is_api = true}, event, with_stamp}.call);
}

bool value_events_start(void)
{
    uint64_t room[1];
    value_slots_store_slowly(value_slots_in(room), false);
    return value_events_are_quick() || this_thread.variant == VARIANT_AFTER_EXIT;
}

static struct value_slots unwinding(uint64_t *room, uint32_t frames)
{
    struct value_slots event = value_slots_in(room);
    value_slots_add(&event, frames);
    value_slots_end(&event, VALUES_UNWINDING, 0);
    return event;
}

bool value_events_put_unwinding(struct recording *recording, uint32_t frames)
{
    uint64_t room[VALUE_SLOTS(1, 0)];
    struct value_slots event = unwinding(room, frames);
    return put_slots(recording, &event);
}

void value_events_note_unwinding(uint32_t frames)
{
    uint64_t room[VALUE_SLOTS(1, 0)];
    if (this_thread.variant != VARIANT_UNSTARTED)
        value_slots_store(unwinding(room, frames));
}
