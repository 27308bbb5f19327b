/* Reads the arguments and results of tapped functions, and stores them as value events. */
#include "runtime/hooks/x86/tap_calls.h"

#include "runtime/hooks/value_events.h"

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
static void add_string(struct reading_state *state, struct value_slots *event, uint64_t address,
                       uint64_t bytes, bool has_length)
{
    size_t length = 0;
    for (; length < bytes && length <= VALUE_TEXT_BYTES; length++) {
        if (!is_readable(state, address + length)) {
            value_slots_add(event, NO_TEXT);
            value_slots_add(event, address);
            return;
        }
        if (!has_length && !((const char *)address)[length])
            break;
    }
    value_slots_add_text(event, (struct span){(const void *)address, length});
}

static bool add_library_string(struct reading_state *state, struct value_slots *event,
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

static __attribute__((noinline)) bool
add_otherwise(const uint64_t *pushed, const struct value_source *source, struct value_slots *event)
{
    struct reading_state state = {(uintptr_t)tap_stack(pushed) / OS_PAGE_BYTES};
    bool is_number = source->reading == READ_NUMBER;
    uint64_t word;
    if (source->place < REGISTER_XMM0)
        word = *saved_register(pushed, source->place);
    else if (source->place < PLACE_ON_STACK)
        word = vector_register(source->place - REGISTER_XMM0);
    else if (!read_number(&state, (uintptr_t)(tap_stack(pushed) + source->place - PLACE_ON_STACK),
                          8, &word))
        return false;
    for (unsigned i = 0; i < source->loads; i++)
        if (!read_number(&state, word + source->offsets[i],
                         is_number && i + 1 == source->loads ? source->bytes : 8, &word))
            return false;
    if (is_number)
        value_slots_add(event, cut_to(word, source->bytes));
    else if (source->reading == READ_C_STRING)
        add_string(&state, event, word + source->offsets[source->loads], source->bytes, false);
    else
        return add_library_string(&state, event, word + source->offsets[source->loads],
                                  source->reading);
    return true;
}

/* Returns false if the value cannot be read, and has then added no word. */
ALWAYS_INLINE bool add_value(const uint64_t *pushed, const struct value_source *source,
                             struct value_slots *event)
{
    if (LIKELY(source->is_plain)) {
        value_slots_add(event, cut_to(*saved_register(pushed, source->place), source->bytes));
        return true;
    }
    struct value_slots copy = *event;
    bool is_read = source->reading == READ_NOTHING || add_otherwise(pushed, source, &copy);
    *event = copy;
    return is_read;
}

ALWAYS_INLINE uint64_t site_word(const struct module *module, uint64_t site)
{
    if (UNLIKELY(site - module->start >= module->end - module->start))
        module = modules_find(site);
    return module && module->id <= UINT16_MAX
               ? (uint64_t)module->id << SITE_MODULE_SHIFT | (uint32_t)(site - module->bias)
               : 0;
}

void patched_arguments(const uint64_t *pushed, uint64_t fp)
{
    (void)fp;
    if (UNLIKELY(value_events_are_unwanted()))
        return;
    const struct tap *tap = tap_of(pushed);
    uint64_t room[VALUE_SLOTS(1 + tap->signature.count, tap->texts)], unread = 0;
    struct value_slots event = value_slots_in(room);
    value_slots_add(&event, site_word(tap->module, *tap_stack(pushed)));
    for (uint32_t i = 0; i < tap->signature.count; i++)
        if (UNLIKELY(!add_value(pushed, &tap->signature.arguments[i], &event)))
            unread |= 1u << i;
    if (UNLIKELY(unread)) {
        for (uint64_t *slot = event.next++; slot > room + 2; slot--)
            *slot = slot[-1];
        room[2] = slot_untimed(SLOT_WORD_TOP, unread);
    }
    value_slots_end(&event, VALUES_ARGUMENTS, tap->address);
    value_slots_store(event);
}

void patched_result(const uint64_t *pushed, uint64_t fp)
{
    (void)fp;
    const struct tap *tap = tap_of(pushed);
    uint64_t room[VALUE_SLOTS(1, 1)];
    struct value_slots event = value_slots_in(room);
    if (tap->signature.result.reading == READ_NOTHING || UNLIKELY(value_events_are_unwanted()) ||
        !add_value(pushed, &tap->signature.result, &event))
        return;
    value_slots_end(&event, VALUES_RESULT, tap->address);
    value_slots_store(event);
}
