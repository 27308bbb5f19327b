/* Reads the arguments and results of tapped functions, and stores them as value events. */
#include "runtime/hooks/x86/tap_calls.h"

#include "runtime/hooks/value_events.h"

enum { VECTOR_REGISTERS = 8 };

#define READ_VECTOR(number)                                                                        \
    case number:                                                                                   \
        __asm__ volatile("movq %%xmm" #number ", %0" : "=r"(word));                                \
        break

static uint64_t vector_register(unsigned number)
{
    uint64_t word = 0;
    switch (number) {
        READ_VECTOR(0);
        READ_VECTOR(1);
        READ_VECTOR(2);
        READ_VECTOR(3);
        READ_VECTOR(4);
        READ_VECTOR(5);
        READ_VECTOR(6);
        READ_VECTOR(7);
    }
    return word;
}

/* Asking the system whether a page can be read is slow, so the last such page is remembered. At
 * first it is that of the stack. */
struct reading_state {
    uint64_t readable_page;
};

static bool is_readable(struct reading_state *state, uint64_t address)
{
    if (address / OS_PAGE_BYTES != state->readable_page && !os_is_readable(address))
        return false;
    state->readable_page = address / OS_PAGE_BYTES;
    return true;
}

static bool read_number(struct reading_state *state, uint64_t address, size_t bytes, uint64_t *word)
{
    if (!is_readable(state, address) || !is_readable(state, address + bytes - 1))
        return false;
    *word = span_fixed((struct span){(const void *)address, bytes}, 0, bytes);
    return true;
}

/* A string of `bytes` may hold NULs. If its length is not known, it ends at one. */
static void add_string(struct reading_state *state, struct value_words *event, uint64_t address,
                       uint64_t bytes, bool has_length)
{
    size_t length = 0;
    for (; length < bytes && length <= VALUE_TEXT_BYTES; length++) {
        if (!is_readable(state, address + length)) {
            event->words[event->count++] = NO_TEXT;
            event->words[event->count++] = address;
            return;
        }
        if (!has_length && !((const char *)address)[length])
            break;
    }
    value_words_add_text(event, (struct span){(const void *)address, length});
}

static bool add_library_string(struct reading_state *state, struct value_words *event,
                               uint64_t address, enum reading layout)
{
    enum { MSVC_SMALL_BYTES = 16 };
    uint64_t words[4];
    for (size_t i = 0; i < (layout == READ_MSVC_STRING ? 4u : 3u); i++)
        if (!read_number(state, address + 8 * i, 8, &words[i]))
            return false;
    if (layout == READ_GNU_STRING)
        add_string(state, event, words[0], words[1], true);
    else if (layout == READ_MSVC_STRING)
        add_string(state, event, words[3] < MSVC_SMALL_BYTES ? address : words[0], words[2], true);
    else if (words[0] % 2)
        add_string(state, event, words[2], words[1], true);
    else
        add_string(state, event, address + 1, (uint8_t)words[0] / 2, true);
    return true;
}

ALWAYS_INLINE uint64_t cut_to(uint64_t word, unsigned bytes)
{
    return word & UINT64_MAX >> (64 - 8 * bytes);
}

/* The reading of a call's arguments or of its result on the slow path. That may change the vector
 * registers, so it has a copy of them. */
struct reading_task {
    struct value_task task;
    const uint64_t *pushed;
    enum value_event_kind kind;
    uint64_t vectors[VECTOR_REGISTERS];
};

/* Returns false if the value cannot be read, and has then added no word. */
static bool add_value(const struct reading_task *task, struct reading_state *state,
                      const struct value_source *source, struct value_words *event)
{
    bool is_number = source->reading == READ_NUMBER;
    uint64_t word;
    if (source->reading == READ_NOTHING)
        return true;
    if (source->place < REGISTER_XMM0)
        word = *saved_register(task->pushed, source->place);
    else if (source->place < PLACE_ON_STACK)
        word = task->vectors[source->place - REGISTER_XMM0];
    else if (!read_number(state,
                          (uintptr_t)(tap_stack(task->pushed) + source->place - PLACE_ON_STACK), 8,
                          &word))
        return false;
    for (unsigned i = 0; i < source->loads; i++)
        if (!read_number(state, word + source->offsets[i],
                         is_number && i + 1 == source->loads ? source->bytes : 8, &word))
            return false;
    if (is_number)
        event->words[event->count++] = cut_to(word, source->bytes);
    else if (source->reading == READ_C_STRING)
        add_string(state, event, word + source->offsets[source->loads], source->bytes, false);
    else
        return add_library_string(state, event, word + source->offsets[source->loads],
                                  source->reading);
    return true;
}

ALWAYS_INLINE uint64_t site_word(const struct module *module, uint64_t site)
{
    if (UNLIKELY(site - module->start >= module->end - module->start))
        module = modules_find(site);
    return module && module->id <= UINT16_MAX
               ? (uint64_t)module->id << SITE_MODULE_SHIFT | (uint32_t)(site - module->bias)
               : 0;
}

static bool read_and_store(struct recording *recording, struct value_task *general)
{
    const struct reading_task *task = (const struct reading_task *)general;
    const struct tap *tap = tap_of(task->pushed);
    struct reading_state state = {(uintptr_t)tap_stack(task->pushed) / OS_PAGE_BYTES};
    uint64_t words[1 + MOST_PARAMETERS + (tap->texts + 1) * TEXT_WORDS];
    struct value_words event = {task->kind, 0, tap->address, words};
    if (task->kind == VALUES_RESULT)
        return !add_value(task, &state, &tap->signature.result, &event) ||
               value_events_put_step(recording, event);
    words[event.count++] = site_word(tap->module, *tap_stack(task->pushed));
    for (uint32_t i = 0; i < tap->signature.count; i++)
        if (!add_value(task, &state, &tap->signature.arguments[i], &event))
            words[0] |= (uint64_t)1 << (UNREAD_SHIFT + i);
    return value_events_put_step(recording, event);
}

static __attribute__((noinline)) void put_slowly(const uint64_t *pushed, uint64_t fp,
                                                 enum value_event_kind kind)
{
    if (value_events_are_unwanted())
        return;
    const uint64_t *stack = tap_stack(pushed);
    struct reading_task task;
    task.task = (struct value_task){
        {.call_site = kind == VALUES_RESULT ? 0 : *stack, .sp = (uintptr_t)stack, .fp = fp},
        read_and_store};
    task.pushed = pushed;
    task.kind = kind;
#pragma GCC unroll 8
    for (unsigned i = 0; i < VECTOR_REGISTERS; i++)
        task.vectors[i] = vector_register(i);
    patched_slowly(value_task_run, &task.task.call);
}

/* For a number that needs no load. */
ALWAYS_INLINE bool add_quickly(const uint64_t *pushed, const struct value_source *source,
                               struct quick_event *event)
{
    uint64_t word;
    if (LIKELY(source->is_plain))
        word = *saved_register(pushed, source->place);
    else if (source->reading == READ_NOTHING)
        return true;
    else if (source->place < PLACE_ON_STACK)
        word = vector_register(source->place - REGISTER_XMM0);
    else
        word = tap_stack(pushed)[source->place - PLACE_ON_STACK];
    return quick_event_add(event, cut_to(word, source->bytes));
}

ALWAYS_INLINE bool put_arguments_quickly(const uint64_t *pushed, const struct tap *tap)
{
    const uint64_t *stack = tap_stack(pushed);
    const struct value_source *source = tap->signature.arguments;
    const struct value_source *end = source + tap->signature.count;
    struct quick_event event;
    if (UNLIKELY((uintptr_t)stack % OS_PAGE_BYTES + tap->reach_bytes >= OS_PAGE_BYTES) ||
        !quick_event_begin(&event, tap->words) ||
        !quick_event_add(&event, site_word(tap->module, *stack)))
        return false;
    for (; source < end; source++)
        if (!add_quickly(pushed, source, &event))
            return false;
    return quick_event_end(&event, slot_of_values(VALUES_ARGUMENTS, tap->address, tap->words));
}

/* The arguments have one word more than their numbers. */
static void prepare_values(struct quick_values *quick, const struct value_source *sources,
                           size_t count, enum value_event_kind kind, uint64_t function)
{
    uint32_t numbers = 0;
    for (const struct value_source *source = sources; source < sources + count; source++) {
        if (source->reading == READ_NOTHING)
            continue;
        if (!source->is_plain || numbers == MOST_QUICK_NUMBERS)
            return;
        quick->numbers[numbers++] = (struct quick_number){
            -8 * (int64_t)saved_register_words[source->place], cut_to(UINT64_MAX, source->bytes)};
    }
    uint32_t words = numbers + (kind == VALUES_ARGUMENTS);
    quick->step = (uint64_t)(words + 1) << 32;
    quick->last_slot = slot_of_values(kind, function, words);
    quick->room = 2 * words + 2;
}

static __attribute__((noinline)) void prepare_assembly(struct tap *tap)
{
    const struct module *module = tap->module;
    if (atomic_exchange(&tap->is_prepared, true) || module->id > UINT16_MAX)
        return;
    tap->sites.start = module->start;
    tap->sites.bytes = module->end - module->start;
    tap->sites.first_slot = slot_untimed(SLOT_WORD, site_word(module, module->start));
    prepare_values(&tap->quick_arguments, tap->signature.arguments, tap->signature.count,
                   VALUES_ARGUMENTS, tap->address);
    prepare_values(&tap->quick_result, &tap->signature.result, 1, VALUES_RESULT, tap->address);
}

void patched_arguments(const uint64_t *pushed, uint64_t fp)
{
    const struct tap *tap = tap_of(pushed);
    if (UNLIKELY(!tap->is_prepared))
        prepare_assembly((struct tap *)tap);
    if (UNLIKELY(!put_arguments_quickly(pushed, tap)))
        put_slowly(pushed, fp, VALUES_ARGUMENTS);
    if (!(pushed[1] & TAP_WITH_CALL))
        return;
    ((uint64_t *)pushed)[1] = tap->address - pushed[0];
    patched_enter(pushed, fp);
}

void patched_result(const uint64_t *pushed, uint64_t fp)
{
    if (pushed[1] & TAP_WITH_CALL)
        patched_exit(pushed, fp);
    const struct tap *tap = tap_of(pushed);
    const struct value_source *source = &tap->signature.result;
    struct quick_event event;
    if (source->reading != READ_NOTHING &&
        UNLIKELY(source->reading != READ_NUMBER || !quick_event_begin(&event, 1) ||
                 !add_quickly(pushed, source, &event) ||
                 !quick_event_end(&event, slot_of_values(VALUES_RESULT, tap->address, 1))))
        put_slowly(pushed, fp, VALUES_RESULT);
}
