#include "runtime/hooks/value_events.h"

#include "runtime/hooks/overhead.h"
#include "runtime/hooks/slow_path.h"

void value_words_add_text(struct value_words *event, struct span text)
{
    size_t bytes = text.bytes < VALUE_TEXT_BYTES ? text.bytes : VALUE_TEXT_BYTES;
    event->words[event->count++] = value_text_word(bytes, bytes < text.bytes);
    for (size_t at = 0; at < bytes; at += TEXT_BYTES_PER_WORD)
        event->words[event->count++] = span_fixed(
            text, at, bytes - at < TEXT_BYTES_PER_WORD ? bytes - at : TEXT_BYTES_PER_WORD);
}

bool value_events_put_step(struct recording *recording, struct value_words event)
{
    for (uint32_t i = 0; i < event.count; i++) {
        uint64_t word = event.words[i], top = word >> SLOT_VALUE_BITS;
        if (!recording_put(recording, slot_untimed(SLOT_WORD, word), 0) ||
            (top && !recording_put(recording, slot_untimed(SLOT_WORD_TOP, top), 0)))
            return false;
    }
    return recording_put(recording, slot_of_values(event.kind, event.function, event.count), 0);
}

struct running_task {
    struct hook_call call;
    struct value_task *task;
};

static bool take_step(struct recording *recording, const struct hook_call *call)
{
    struct value_task *task = ((const struct running_task *)call)->task;
    if (this_thread.is_detached)
        return true;
    if (task->step &&
        !(task->step(recording, task) &&
          value_events_put_step(recording, (struct value_words){.kind = VALUES_DETOUR})))
        return false;
    recording->owes_stamp = true;
    return true;
}

HOOK void value_task_run(const struct hook_call *call)
{
    struct running_task running = {*call, (struct value_task *)call};
    running.call.is_bare = running.call.is_api = running.call.is_of_values = true;
    if (this_thread.is_measuring)
        overhead_spoil_batch();
    else if (!value_events_are_unwanted())
        slow_path_run(take_step, &running.call);
}

struct storing {
    struct value_task task;
    struct value_words event;
};

static bool store(struct recording *recording, struct value_task *task)
{
    struct value_words event = ((const struct storing *)task)->event;
    return (event.kind != VALUES_LOCK_WAIT || recording_mark(recording)) &&
           value_events_put_step(recording, event);
}

void value_events_put_slowly(struct value_words event)
{
    value_task_run(&(struct storing){{{.sp = (uintptr_t)&event}, store}, event}.task.call);
}

bool value_events_start(void)
{
    value_task_run(&(struct value_task){0}.call);
    return value_events_are_quick() || this_thread.variant == VARIANT_AFTER_EXIT;
}

bool value_events_put_unwinding(struct recording *recording, uint32_t frames)
{
    return value_events_put_step(recording,
                                 (struct value_words){VALUES_UNWINDING, 1, 0, &(uint64_t){frames}});
}

void value_events_note_unwinding(uint32_t frames)
{
    if (this_thread.variant != VARIANT_UNSTARTED)
        value_events_put((struct value_words){VALUES_UNWINDING, 1, 0, &(uint64_t){frames}});
}
