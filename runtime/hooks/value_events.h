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

/* The room that an event needs, if it has so many numbers and texts. */
#define VALUE_SLOTS(numbers, texts) (2 + 2 * (numbers) + TEXT_WORDS * (texts))

/* An event that is being built. Its first slot is kept for the depth. */
struct value_slots {
    uint64_t *first, *next;
    uint32_t words;
};

ALWAYS_INLINE struct value_slots value_slots_in(uint64_t *room)
{
    return (struct value_slots){room, room + 1, 0};
}

ALWAYS_INLINE void value_slots_add(struct value_slots *event, uint64_t word)
{
    *event->next++ = slot_untimed(SLOT_WORD, word);
    if (UNLIKELY(word >> SLOT_VALUE_BITS))
        *event->next++ = slot_untimed(SLOT_WORD_TOP, word >> SLOT_VALUE_BITS);
    event->words++;
}

/* A text that is too long is cut. */
void value_slots_add_text(struct value_slots *event, struct span text);

/* `with_stamp` makes the event come after a reading of the clock. */
void value_slots_store_slowly(struct value_slots event, bool with_stamp);

/* `function` is an address, or 0. */
ALWAYS_INLINE void value_slots_end(struct value_slots *event, enum value_event_kind kind,
                                   uint64_t function)
{
    *event->next++ = slot_of_values(kind, function, event->words);
}

/* All slots take effect by one store of the state word, as in commit(). */
ALWAYS_INLINE void value_slots_store(struct value_slots event)
{
    if (value_events_are_quick()) {
        uint64_t state = *this_thread.state;
        uint32_t position = live_cursor(state);
        *event.first = slot_untimed(SLOT_DEPTH, live_depth(state));
        const uint64_t *slot = event.first + !this_thread.is_counting;
        uint64_t count = (uint64_t)(event.next - slot);
        uint32_t mask = ONCE(this_thread.buffer_mask);
        uint64_t *buffer = ONCE(this_thread.buffer);
        if (LIKELY((int32_t)(ONCE(this_thread.slot_limit) - position) >= (int32_t)count))
            while (slot < event.next &&
                   LIKELY(cpu_store_early_if(&buffer[position++ & mask], VACANT_SLOT, *slot)))
                slot++;
        if (LIKELY(slot == event.next) &&
            LIKELY(cpu_store_if(this_thread.state, state, state + (count << 32))))
            return;
    }
    value_slots_store_slowly(event, false);
}

/* Says that a jump or an exception is leaving so many frames, or for 0 that an exception is about
 * to be caught. The first is a step as in recording.h. */
bool value_events_put_unwinding(struct recording *recording, uint32_t frames);
void value_events_note_unwinding(uint32_t frames);

#endif
