/* Reads value events for a call timer. It gives each call the arguments that came just before its
 * entry, and reports the other kinds as they come. */
#include "core/replay/replay_state.h"

static bool take_values(struct cursor *arguments, struct value_reader *reader,
                        struct value_event *event)
{
    uint64_t count = cursor_varint(arguments) - 2;
    uint64_t kind = cursor_varint(arguments), function = cursor_varint(arguments);
    if (count > MOST_VALUE_WORDS || kind >= VALUE_EVENT_KINDS || function > LIMIT_ID)
        return false;
    uint64_t *earlier = value_history_row(&reader->history, kind, function);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t word = cursor_varint(arguments);
        if (i < HISTORY_WORDS)
            word = earlier[i] += word >> 1 ^ -(word & 1);
        reader->words[i] = word;
    }
    *event =
        (struct value_event){(uint32_t)kind, (uint32_t)function, (uint32_t)count, reader->words};
    return true;
}

enum decoder_status replay_values(struct replay *replay, struct cursor arguments, bool is_selected)
{
    struct call_timer *timer = replay->timer;
    struct value_event event;
    if (!timer || !timer->values)
        return DECODER_OK;
    if (!take_values(&arguments, timer->values, &event))
        return DECODER_MALFORMED;
    if (!(timer->values->kinds >> event.kind & 1))
        return DECODER_OK;
    struct timed_stack *stack = replay->stack;
    if (event.kind == VALUES_ARGUMENTS)
        return call_stack_expect(stack, &event) ? DECODER_OK : DECODER_NO_MEMORY;
    if (event.kind == VALUES_RESULT && event.function != stack->reported_function)
        return DECODER_OK;
    const struct replay_run *run = &replay->run;
    struct timed_span span = {.kind = TIMED_VALUES,
                              .thread = run->thread,
                              .labels = run->labels,
                              .node = run->node,
                              .stack_id = run->stack_id,
                              .start_ticks = run->end_ticks,
                              .end_ticks = run->end_ticks,
                              .depth = stack->depth,
                              .is_unselected = !is_selected,
                              .values = event};
    return timer->on_span(timer, &span) ? DECODER_OK : DECODER_NO_MEMORY;
}
