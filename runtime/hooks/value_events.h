/* Stores value events, which core/format/values.h describes, in the calling thread's ring buffer.
 * They belong to the frame that is on top. Safe in any thread of the program, and in a signal
 * handler. */
#ifndef RUNTIME_HOOKS_VALUE_EVENTS_H
#define RUNTIME_HOOKS_VALUE_EVENTS_H

#include "runtime/hooks/lifecycle/lifecycle.h"
#include "runtime/record/recording.h"

ALWAYS_INLINE bool value_events_are_quick(void)
{
    return LIKELY(this_thread.variant - VARIANT_PLAIN <= VARIANT_SELECTIVE - VARIANT_PLAIN) &&
           LIKELY(!lifecycle_missed_fork());
}

/* Whether the thread is sure to store nothing. A paused thread must not take the slow path to find
 * that out for each event. */
ALWAYS_INLINE bool value_events_are_unwanted(void)
{
    return this_thread.variant >= VARIANT_OFF && !lifecycle_missed_fork() &&
           (this_thread.variant == VARIANT_OFF || hook_mode_now() != HOOK_MODE_RECORD ||
            this_thread.is_dropping);
}

/* Whether the thread stores events. One that has not begun to is started. */
bool value_events_start(void);

ALWAYS_INLINE bool value_events_prepare(void)
{
    return LIKELY(value_events_are_quick()) || value_events_start();
}

/* An event that goes straight into the ring buffer. All its slots take effect by one store of the
 * state word, as in commit(). If any of the three functions returns false, nothing has happened. */
struct quick_event {
    uint64_t state;
    uint64_t *first, *next;
};

ALWAYS_INLINE bool quick_event_put(struct quick_event *event, uint64_t slot)
{
    return LIKELY(cpu_store_early_if(event->next++, VACANT_SLOT, slot));
}

ALWAYS_INLINE bool quick_event_begin(struct quick_event *event, uint32_t most_words)
{
    if (!value_events_are_quick())
        return false;
    event->state = *this_thread.state;
    uint32_t position = live_cursor(event->state), most_slots = 2 * most_words + 2;
    uint32_t mask = ONCE(this_thread.buffer_mask);
    event->first = event->next = ONCE(this_thread.buffer) + (position & mask);
    return LIKELY((int32_t)(ONCE(this_thread.slot_limit) - position) >= (int32_t)most_slots) &&
           LIKELY((position & mask) + most_slots <= mask) &&
           (!this_thread.is_counting ||
            quick_event_put(event, slot_untimed(SLOT_DEPTH, live_depth(event->state))));
}

ALWAYS_INLINE bool quick_event_add(struct quick_event *event, uint64_t word)
{
    return quick_event_put(event, slot_untimed(SLOT_WORD, word)) &&
           (LIKELY(!(word >> SLOT_VALUE_BITS)) ||
            quick_event_put(event, slot_untimed(SLOT_WORD_TOP, word >> SLOT_VALUE_BITS)));
}

/* `last` comes from slot_of_values. */
ALWAYS_INLINE bool quick_event_end(struct quick_event *event, uint64_t last)
{
    return quick_event_put(event, last) &&
           LIKELY(cpu_store_if(this_thread.state, event->state,
                               event->state + ((uint64_t)(event->next - event->first) << 32)));
}

/* An event whose words are at hand. */
struct value_words {
    enum value_event_kind kind;
    uint32_t count;
    uint64_t function; /* an address, or 0 */
    uint64_t *words;
};

/* There must be room for TEXT_WORDS more. A text that is too long is cut. */
void value_words_add_text(struct value_words *event, struct span text);

ALWAYS_INLINE bool value_events_put_quickly(struct value_words event)
{
    struct quick_event quick;
    if (!quick_event_begin(&quick, event.count))
        return false;
#pragma GCC unroll 4
    for (uint32_t i = 0; i < event.count; i++)
        if (!quick_event_add(&quick, event.words[i]))
            return false;
    return quick_event_end(&quick, slot_of_values(event.kind, event.function, event.count));
}

/* Work for the slow path, where its time is a stall. `step` is as in recording.h, and may be
 * repeated. */
struct value_task {
    struct hook_call call;
    bool (*step)(struct recording *recording, struct value_task *task);
};

/* Does the task that has this call, unless the thread stores no events. The call needs only its
 * `sp`, `fp` and `call_site`, and those may be 0. */
void value_task_run(const struct hook_call *call);

/* A step as in recording.h. */
bool value_events_put_step(struct recording *recording, struct value_words event);

/* A wait for a lock comes after a reading of the clock. */
void value_events_put_slowly(struct value_words event);

ALWAYS_INLINE void value_events_put(struct value_words event)
{
    if (!value_events_put_quickly(event))
        value_events_put_slowly(event);
}

/* Says that a jump or an exception is leaving so many frames, or for 0 that an exception is about
 * to be caught. The first is a step as in recording.h. */
bool value_events_put_unwinding(struct recording *recording, uint32_t frames);
void value_events_note_unwinding(uint32_t frames);

#endif
