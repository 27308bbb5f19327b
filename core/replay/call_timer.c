#include "core/base/memory.h"
#include "core/replay/call_stack.h"

#define FIBER_BIT ((uint64_t)1 << 63)

enum { FIRST_STACKS = 16, FIRST_CALLS = 16 };

static size_t home_of(const struct call_timer *timer, uint64_t key)
{
    return (size_t)(key * 0x9e3779b97f4a7c15u >> 32) & (timer->stack_capacity - 1);
}

static struct timed_stack **place_of(const struct call_timer *timer, uint64_t key)
{
    for (size_t i = home_of(timer, key);; i = (i + 1) & (timer->stack_capacity - 1))
        if (!timer->stacks[i] || timer->stacks[i]->key == key)
            return &timer->stacks[i];
}

static uint64_t key_of(uint32_t thread, uint64_t stack_id)
{
    return stack_id ? stack_id | FIBER_BIT : thread;
}

static struct timed_stack *find(const struct call_timer *timer, uint32_t thread, uint64_t stack_id)
{
    return timer->stacks ? *place_of(timer, key_of(thread, stack_id)) : NULL;
}

static void free_array(void *array, size_t bytes)
{
    if (array)
        memory_resize(array, bytes, 0);
}

static bool make_room(struct call_timer *timer)
{
    size_t capacity = timer->stack_capacity;
    if (timer->stack_count * 2 < capacity)
        return true;
    struct timed_stack **old = timer->stacks;
    size_t grown = capacity ? capacity * 2 : FIRST_STACKS;
    struct timed_stack **stacks = memory_resize(NULL, 0, grown * sizeof(void *));
    if (!stacks)
        return false;
    timer->stacks = stacks;
    timer->stack_capacity = grown;
    for (size_t i = 0; i < capacity; i++)
        if (old[i])
            *place_of(timer, old[i]->key) = old[i];
    free_array(old, capacity * sizeof(void *));
    return true;
}

struct timed_stack *call_stack_of(struct call_timer *timer, uint32_t thread, uint64_t stack_id)
{
    struct timed_stack *stack = find(timer, thread, stack_id);
    if (stack || !make_room(timer))
        return stack;
    stack = memory_resize(NULL, 0, sizeof *stack);
    if (stack) {
        *stack =
            (struct timed_stack){.key = key_of(thread, stack_id), .id = stack_id, .thread = thread};
        *place_of(timer, stack->key) = stack;
        timer->stack_count++;
    }
    return stack;
}

static void destroy(struct timed_stack *stack)
{
    buffer_deinit(&stack->words);
    free_array(stack->calls, stack->capacity * sizeof *stack->calls);
    memory_resize(stack, sizeof *stack, 0);
}

/* The table uses linear probing, so the stacks that follow the removed one are inserted again. */
static void remove_stack(struct call_timer *timer, struct timed_stack *stack)
{
    size_t i = (size_t)(place_of(timer, stack->key) - timer->stacks);
    timer->stacks[i] = NULL;
    timer->stack_count--;
    destroy(stack);
    while (timer->stacks[i = (i + 1) & (timer->stack_capacity - 1)]) {
        struct timed_stack *later = timer->stacks[i];
        timer->stacks[i] = NULL;
        *place_of(timer, later->key) = later;
    }
}

void call_stack_leave(struct call_timer *timer, struct timed_stack *stack)
{
    if (stack->id && stack->depth == 0)
        remove_stack(timer, stack);
}

void call_stack_come_back(struct timed_stack *stack, uint64_t now_ticks)
{
    uint64_t away_ticks = now_ticks > stack->left_ticks ? now_ticks - stack->left_ticks : 0;
    for (uint32_t i = 0; away_ticks && i < stack->depth; i++) {
        stack->calls[i].start_ticks += away_ticks;
        stack->calls[i].away_ticks += away_ticks;
    }
    stack->left_ticks = now_ticks;
}

static void expect_nothing(struct timed_stack *stack)
{
    stack->words.bytes -= stack->expected_words * sizeof(uint64_t);
    stack->expected_function = stack->expected_words = 0;
}

bool call_stack_expect(struct timed_stack *stack, const struct value_event *arguments)
{
    expect_nothing(stack);
    buffer_put(&stack->words, arguments->words, arguments->count * sizeof(uint64_t));
    if (stack->words.failed)
        return false;
    stack->expected_function = arguments->function;
    stack->expected_words = arguments->count;
    return true;
}

bool call_stack_push(struct timed_stack *stack, const struct open_call *entered)
{
    if (stack->depth == stack->capacity) {
        uint32_t capacity = stack->capacity ? stack->capacity * 2 : FIRST_CALLS;
        struct open_call *calls =
            memory_resize(stack->calls, stack->capacity * sizeof *calls, capacity * sizeof *calls);
        if (!calls)
            return false;
        stack->calls = calls;
        stack->capacity = capacity;
    }
    struct open_call *call = &stack->calls[stack->depth++];
    *call = *entered;
    if (call->frame / 2 == stack->expected_function) {
        call->word_count = (uint16_t)stack->expected_words;
        stack->expected_words = 0;
    }
    expect_nothing(stack);
    call->earlier_stall_ticks = stack->stall_ticks;
    call->earlier_wait_ticks = stack->wait_ticks;
    return true;
}

void call_stack_stamp(struct timed_stack *stack, uint64_t now_ticks)
{
    for (uint32_t i = stack->depth; i-- && stack->calls[i].frame & 1;) {
        struct open_call *call = &stack->calls[i];
        if (call->has_stamp)
            return;
        call->has_stamp = true;
        call->start_ticks = now_ticks;
        call->away_ticks = 0;
        call->earlier_stall_ticks = stack->stall_ticks;
        call->earlier_wait_ticks = stack->wait_ticks;
    }
}

static bool is_wanted(const struct call_timer *timer, const struct timed_span *span)
{
    uint32_t function = span->frame / 2;
    return timer->on_span && span->ticks >= timer->min_ticks &&
           (!timer->reported_functions || span->kind == TIMED_GAP ||
            (span->kind == TIMED_CALL && function < timer->reported_function_count &&
             timer->reported_functions[function]));
}

bool call_timer_report(struct call_timer *timer, struct timed_span span)
{
    return !is_wanted(timer, &span) || timer->on_span(timer, &span);
}

struct timed_span call_stack_top(const struct timed_stack *stack, uint64_t now_ticks)
{
    const struct open_call *call = &stack->calls[stack->depth - 1];
    uint64_t ticks = now_ticks > call->start_ticks ? now_ticks - call->start_ticks : 0;
    struct value_event arguments = {0};
    if (call->word_count)
        arguments = (struct value_event){
            VALUES_ARGUMENTS, call->frame / 2, call->word_count,
            (const uint64_t *)(void *)(stack->words.data + stack->words.bytes) - call->word_count};
    /* With every member named, the compiler does not clear the span first, which is slow. */
    return (struct timed_span){.kind = TIMED_CALL,
                               .has_end = false,
                               .wait_kind = WAIT_UNKNOWN,
                               .thread = stack->thread,
                               .labels = call->labels,
                               .node = call->node,
                               .frame = call->frame,
                               .stack_id = stack->id,
                               .start_ticks = call->start_ticks - call->away_ticks,
                               .end_ticks = call->start_ticks + ticks,
                               .ticks = ticks,
                               .has_start = call->standing == CALL_COUNTED,
                               .stall_ticks = stack->stall_ticks - call->earlier_stall_ticks,
                               .wait_ticks = stack->wait_ticks - call->earlier_wait_ticks,
                               .skipped_ns = call->skipped_ns,
                               .depth = stack->depth - 1,
                               .is_unselected = call->standing == CALL_UNSELECTED,
                               .values = arguments};
}

bool call_stack_pop_to(struct call_timer *timer, struct timed_stack *stack, uint32_t depth,
                       uint64_t now_ticks, enum call_ending ending)
{
    while (stack->depth > depth) {
        expect_nothing(stack);
        struct timed_span span = call_stack_top(stack, now_ticks);
        const struct open_call *call = &stack->calls[--stack->depth];
        stack->words.bytes -= call->word_count * sizeof(uint64_t);
        span.has_end = ending == CALL_EXITS;
        bool is_whole = span.has_start && span.has_end, is_untimed = call->frame & 1;
        bool is_slow = call->has_stamp && span.ticks >= SLOW_UNTIMED_TICKS + span.stall_ticks;
        if (timer->ns_per_tick && is_whole && (!is_untimed || is_slow) &&
            !call_timer_count(timer, call, span.ticks))
            return false;
        bool is_asked_for = call->has_stamp && span.ticks && timer->reported_functions;
        bool has_time = is_untimed ? is_whole && (is_slow || is_asked_for)
                                   : !span.is_unselected && (span.has_start || span.ticks);
        bool is_reported = timer->reports_steps || (has_time && is_wanted(timer, &span));
        stack->reported_function = is_reported ? call->frame / 2 : 0;
        if (is_reported && !timer->on_span(timer, &span))
            return false;
    }
    return true;
}

bool call_timer_relabel(struct call_timer *timer, struct timed_stack *own, uint32_t labels,
                        uint64_t now_ticks)
{
    if (own->labels == labels)
        return true;
    struct timed_span span = {.kind = TIMED_LABELS,
                              .thread = own->thread,
                              .labels = own->labels,
                              .start_ticks = own->labels_ticks,
                              .end_ticks = now_ticks,
                              .ticks = now_ticks - own->labels_ticks,
                              .has_start = true,
                              .has_end = true};
    own->labels = labels;
    own->labels_ticks = now_ticks;
    return !span.labels || now_ticks <= span.start_ticks || call_timer_report(timer, span);
}

const struct timed_stack *call_timer_running_stack(const struct call_timer *timer, uint32_t thread)
{
    const struct timed_stack *own = find(timer, thread, 0);
    return own && own->running_id ? find(timer, thread, own->running_id) : own;
}

static bool end_stack(struct call_timer *timer, struct timed_stack *stack, uint64_t end_ticks)
{
    return call_stack_pop_to(timer, stack, 0, end_ticks, CALL_IS_CUT) &&
           call_timer_relabel(timer, stack, 0, end_ticks);
}

bool call_timer_end_thread(struct call_timer *timer, uint32_t thread, uint64_t end_ticks)
{
    struct timed_stack *own = find(timer, thread, 0);
    if (!own)
        return true;
    struct timed_stack *fiber = own->running_id ? find(timer, thread, own->running_id) : NULL;
    bool ok = true;
    if (fiber && fiber->thread == thread) {
        ok = !end_ticks || end_stack(timer, fiber, end_ticks);
        remove_stack(timer, fiber);
    }
    if (end_ticks)
        ok = ok && call_timer_relabel(timer, own, 0, end_ticks) &&
             end_stack(timer, own, own->running_id ? own->left_ticks : end_ticks);
    remove_stack(timer, own);
    return ok;
}

bool call_timer_end_all(struct call_timer *timer)
{
    for (size_t i = 0; i < timer->stack_capacity; i++)
        if (timer->stacks[i] && !end_stack(timer, timer->stacks[i], timer->stacks[i]->left_ticks))
            return false;
    return true;
}

void call_timer_forget_fiber(struct call_timer *timer, uint64_t stack_id)
{
    struct timed_stack *stack = stack_id ? find(timer, 0, stack_id) : NULL;
    if (stack)
        remove_stack(timer, stack);
}

void call_timer_deinit(struct call_timer *timer)
{
    call_timer_free_durations(timer);
    for (size_t i = 0; i < timer->stack_capacity; i++)
        if (timer->stacks[i])
            destroy(timer->stacks[i]);
    free_array(timer->stacks, timer->stack_capacity * sizeof(void *));
    *timer = (struct call_timer){0};
}
