/* Replays value events. Each charges its cost to the frame on top, and goes to the call timer if
 * that wants its kind. */
#include "core/replay/replay_state.h"

/* Reads all of an event but its words. */
static bool take_head(struct replay *replay, struct cursor *arguments, struct value_event *event)
{
    uint32_t symbol = replay->block->symbols[replay->next];
    bool takes_no_time = replay->block->times[replay->next++] == 0;
    if (symbol != EVENT_VALUES) {
        *event = replay->values.latest[symbol - EVENT_VALUES_AGAIN];
        event->kind = symbol - EVENT_VALUES_AGAIN;
        return takes_no_time;
    }
    uint64_t count = cursor_varint(arguments) - 2, kind = cursor_varint(arguments);
    uint64_t function = cursor_varint(arguments);
    *event = (struct value_event){(uint32_t)kind, (uint32_t)function, (uint32_t)count, NULL};
    if (kind < COMMON_VALUE_KINDS)
        replay->values.latest[kind] = *event;
    return takes_no_time && count <= MOST_VALUE_WORDS && kind < VALUE_EVENT_KINDS &&
           function <= LIMIT_ID;
}

static void take_words(struct cursor *arguments, struct value_reader *reader,
                       struct value_event *event)
{
    uint64_t *earlier = value_history_row(&reader->history, event->kind, event->function);
    for (uint32_t i = 0; i < event->count; i++) {
        uint64_t word = cursor_varint(arguments);
        if (i < HISTORY_WORDS)
            word = earlier[i] += word >> 1 ^ -(word & 1);
        reader->words[i] = word;
    }
    event->words = reader->words;
}

static void charge(struct replay *replay, uint32_t units)
{
    struct path_details *details = &replay->tree->details[replay->run.node];
    replay->run.totals.value_units += units;
    if (details->outermost_timed == PATH_EMPTY)
        replay->run.totals.outermost_value_units += units;
    else
        details->value_units += units;
}

enum decoder_status replay_values(struct replay *replay)
{
    struct value_reader *reader = replay->timer && !replay->is_past ? replay->timer->values : NULL;
    bool is_selected = replay->is_taken && !replay->is_past &&
                       replay->run.end_ticks >= replay->selection.from_ticks;
    struct cursor arguments = replay->arguments;
    do {
        struct value_event event;
        if (!take_head(replay, &arguments, &event))
            return DECODER_MALFORMED;
        if (reader)
            take_words(&arguments, reader, &event);
        for (uint32_t i = 0; !reader && i < event.count; i++)
            cursor_varint(&arguments);
        if (arguments.failed)
            return DECODER_MALFORMED;
        if (is_selected)
            charge(replay, value_cost_of(&replay->values.costs, event.kind));
        if (reader && reader->kinds >> event.kind & 1)
            replay_tell(replay, &(struct timer_event){TIMER_VALUES, replay->run.node,
                                                      is_selected ? TIMER_IS_SELECTED : 0,
                                                      replay->run.end_ticks, .values = &event});
    } while (replay_is_at_values(replay));
    replay->arguments = arguments;
    return DECODER_OK;
}
