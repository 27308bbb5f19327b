#include "runtime/capture/capture_trim.h"

#include "core/base/cursor.h"
#include "core/format/format.h"
#include "core/format/values.h"
#include "runtime/platform/cpu.h"
#include "runtime/state/heap.h"

#define FIBER_BIT ((uint64_t)1 << 63)

enum { STACKS_BEFORE_SWEEP = 16 };

/* The state of capture_trim_run on its way through one run. */
struct pass {
    struct capture_trim *trim;
    struct capture_stack *stack;
    struct cursor arguments;
    struct buffer *trimmed_arguments;
    uint32_t thread, depth;
    uint64_t true_ticks, trimmed_ticks;
    uint64_t fence_ticks;
    uint64_t unseen_ticks;  /* between this run and the one before, as when recording is paused */
    uint64_t untimed_units; /* the cost of untimed calls and values since the last stamp */
    struct value_costs value_costs;
    uint64_t value_words[COMMON_VALUE_KINDS]; /* of the latest event of each kind */
};

static uint64_t key_of(uint32_t thread, uint64_t stack_id)
{
    return stack_id ? stack_id | FIBER_BIT : thread;
}

struct capture_stack *capture_trim_stack(const struct capture_trim *trim, uint32_t thread,
                                         uint64_t stack_id)
{
    return (struct capture_stack *)map_get(&trim->stacks, key_of(thread, stack_id));
}

static void destroy_stack(struct capture_stack *stack)
{
    if (stack)
        buffer_deinit(&stack->callees);
    heap_free(stack, sizeof *stack);
}

void capture_trim_deinit(struct capture_trim *trim)
{
    for (size_t i = 0; i < trim->stacks.capacity; i++)
        destroy_stack((struct capture_stack *)trim->stacks.entries[i].value);
    map_deinit(&trim->stacks);
}

/* Forgets the stacks that have no open call from inside the capture, since threads and fibers come
 * and go. */
static bool sweep(struct capture_trim *trim)
{
    if (trim->stacks.count < 2 * trim->count_after_sweep + STACKS_BEFORE_SWEEP)
        return true;
    struct capture_trim old = *trim;
    trim->stacks = (struct map){0};
    bool has_memory = true;
    for (size_t i = 0; has_memory && i < old.stacks.capacity; i++) {
        struct map_entry *entry = &old.stacks.entries[i];
        if (!entry->value || ((struct capture_stack *)entry->value)->floor == CAPTURE_NO_FLOOR)
            continue;
        uint64_t *kept = map_at(&trim->stacks, entry->key);
        has_memory = kept != NULL;
        if (kept) {
            *kept = entry->value;
            entry->value = 0;
        }
    }
    capture_trim_deinit(&old);
    trim->count_after_sweep = trim->stacks.count;
    return has_memory;
}

static bool enter_stack(struct pass *pass, uint64_t stack_id)
{
    uint64_t *stored = map_at(&pass->trim->stacks, key_of(pass->thread, stack_id));
    if (!stored)
        return false;
    pass->stack = (struct capture_stack *)*stored;
    if (!pass->stack && (pass->stack = heap_allocate(sizeof *pass->stack)))
        pass->stack->floor = CAPTURE_NO_FLOOR;
    *stored = (uintptr_t)pass->stack;
    pass->depth = 0;
    return pass->stack != NULL;
}

static void put(struct pass *pass, uint64_t argument)
{
    buffer_put_varint(pass->trimmed_arguments, argument);
}

static bool begin_run(struct pass *pass)
{
    uint32_t depth = (uint32_t)cursor_varint(&pass->arguments) - 3;
    pass->thread = (uint32_t)cursor_varint(&pass->arguments);
    pass->true_ticks = pass->trimmed_ticks = cursor_varint(&pass->arguments);
    uint64_t stack_id = cursor_varint(&pass->arguments);
    if (!enter_stack(pass, stack_id))
        return false;
    const struct capture_stack *stack = pass->stack;
    if (stack->floor != CAPTURE_NO_FLOOR && stack->thread == pass->thread) {
        pass->unseen_ticks = pass->true_ticks - stack->true_ticks;
        pass->trimmed_ticks = stack->trimmed_ticks;
    }
    put(pass, 3 + (depth > stack->floor ? depth - stack->floor : 0));
    put(pass, pass->thread);
    put(pass, pass->trimmed_ticks);
    put(pass, stack_id);
    for (; pass->depth < depth; pass->depth++) {
        uint64_t frame = cursor_varint(&pass->arguments);
        if (pass->depth >= stack->floor)
            put(pass, frame);
    }
    return true;
}

ALWAYS_INLINE uint8_t trim_time(struct pass *pass, uint32_t symbol, uint8_t time,
                                uint32_t untimed_cost)
{
    if (time == TIME_UNTIMED) {
        pass->untimed_units += symbol == EVENT_EXIT ? 0 : untimed_cost;
        return time;
    }
    uint64_t ticks = UNLIKELY(time == TIME_IN_ARGUMENTS) ? cursor_varint(&pass->arguments) : time;
    pass->true_ticks += ticks;
    bool is_call = symbol <= EVENT_ENTER_WIDE || symbol >= EVENT_FIRST_FUNCTION;
    if (LIKELY(is_call) || symbol == EVENT_MARK) {
        uint64_t own_ticks =
            (is_call ? pass->fence_ticks : 0) + pass->untimed_units / COST_UNITS_PER_TICK;
        ticks -= own_ticks < ticks ? own_ticks : ticks;
        pass->untimed_units = 0;
    } else if (symbol == EVENT_STALL) {
        /* Time that passed between two runs is the program's, so it goes to the next event and not
         * to the stall. */
        return 0;
    }
    ticks += pass->unseen_ticks;
    pass->unseen_ticks = 0;
    pass->trimmed_ticks += ticks;
    if (LIKELY(ticks < TIME_UNTIMED))
        return (uint8_t)ticks;
    put(pass, ticks);
    return TIME_IN_ARGUMENTS;
}

ALWAYS_INLINE void enter(struct pass *pass)
{
    if (pass->depth < pass->stack->floor)
        pass->stack->floor = pass->depth;
    pass->depth++;
}

/* An event that the capture is not to see becomes a mark, which keeps its time. */
static uint16_t hide(struct pass *pass)
{
    put(pass, 0);
    return EVENT_MARK;
}

ALWAYS_INLINE uint16_t leave(struct pass *pass)
{
    uint32_t floor = pass->stack->floor;
    if (LIKELY(--pass->depth > floor))
        return EVENT_EXIT;
    pass->stack->floor = CAPTURE_NO_FLOOR;
    return pass->depth == floor ? EVENT_EXIT : hide(pass);
}

/* Trims any event other than a plain entry or exit. False without memory. */
static bool trim_rare(struct pass *pass, uint16_t *symbol, uint32_t untimed_cost)
{
    const uint8_t *start = pass->arguments.at;
    uint64_t kind = (uint32_t)*symbol - EVENT_VALUES_AGAIN;
    uint64_t count =
        kind < COMMON_VALUE_KINDS ? pass->value_words[kind] : cursor_varint(&pass->arguments);
    uint64_t first = count > 0 ? cursor_varint(&pass->arguments) : 0;
    for (uint64_t i = 1; i < count; i++)
        cursor_varint(&pass->arguments);
    bool is_hidden = *symbol == EVENT_FENCE || *symbol == EVENT_LABELS;
    switch (*symbol) {
    case EVENT_ENTER_WIDE:
        enter(pass);
        break;
    case EVENT_RESUME:
        is_hidden = pass->depth++ < pass->stack->floor;
        break;
    case EVENT_SWITCH:
        pass->stack->thread = 0;
        if (!enter_stack(pass, first))
            return false;
        break;
    case EVENT_SUSPEND:
        pass->depth = 0;
        break;
    case EVENT_SPARED: {
        int64_t units = (int64_t)pass->untimed_units -
                        format_to_signed(first) * untimed_cost / SHARES_PER_UNTIMED_CALL;
        pass->untimed_units = units > 0 ? (uint64_t)units : 0;
        is_hidden = true;
        break;
    }
    case EVENT_FENCE:
        pass->fence_ticks = first;
        break;
    case EVENT_VALUE_COSTS:
        pass->value_costs = value_costs_read(
            cursor_over((struct span){start, (size_t)(pass->arguments.at - start)}));
        is_hidden = true;
        break;
    case EVENT_VALUES:
        kind = first;
        if (kind < COMMON_VALUE_KINDS)
            pass->value_words[kind] = count - 2;
        break;
    default:
        break;
    }
    pass->untimed_units += value_cost_of(&pass->value_costs, kind);
    if (is_hidden) {
        *symbol = hide(pass);
        return true;
    }
    buffer_put(pass->trimmed_arguments, start, (size_t)(pass->arguments.at - start));
    return true;
}

bool capture_trim_run(struct capture_trim *trim, struct trim_buffers *buffers,
                      const struct event_block *run, struct event_block *trimmed)
{
    uint16_t *symbols = buffer_reserve(&buffers->symbols, run->count * sizeof *symbols);
    uint8_t *times = buffer_reserve(&buffers->times, run->count);
    buffers->arguments.bytes = 0;
    struct pass pass = {.trim = trim,
                        .arguments = cursor_over(run->arguments),
                        .trimmed_arguments = &buffers->arguments};
    if (!symbols || !times || !sweep(trim) || !begin_run(&pass))
        return false;
    symbols[0] = EVENT_RUN;
    times[0] = 0;
    for (uint32_t i = 1; i < run->count; i++) {
        uint16_t symbol = run->symbols[i];
        times[i] = trim_time(&pass, symbol, run->times[i], run->costs.untimed);
        if (symbol >= EVENT_FIRST_FUNCTION)
            enter(&pass);
        else if (symbol == EVENT_EXIT)
            symbol = leave(&pass);
        else if (!trim_rare(&pass, &symbol, run->costs.untimed))
            return false;
        symbols[i] = symbol;
    }
    pass.stack->thread = pass.thread;
    pass.stack->true_ticks = pass.true_ticks - pass.unseen_ticks;
    pass.stack->trimmed_ticks = pass.trimmed_ticks;
    *trimmed = (struct event_block){run->count, symbols, times, buffer_span(&buffers->arguments),
                                    run->costs};
    return !buffers->arguments.failed;
}
