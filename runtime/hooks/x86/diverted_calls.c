/* Stands in for the functions that TRACE_WATCH watches. It calls the original, whose first
 * instructions follow the hook in the trampoline, and records what that did. */
#include "core/base/array.h"
#include "runtime/hooks/lock_table.h"
#include "runtime/hooks/value_events.h"
#include "runtime/hooks/x86/diversions.h"
#include "runtime/hooks/x86/tap_calls.h"
#include "runtime/state/clock.h"
#include "runtime/state/messages.h"
#include "runtime/state/this_process.h"

/* No watched function has more arguments than this. */
enum { ARGUMENTS = 7, MAP_FIXED_FLAG = 0x10, MAP_ANONYMOUS_FLAG = 0x20, MAP_STACK_FLAG = 0x20000 };
enum { LOCK_IS_BUSY = 16, OWNER_DIED = 130 };

typedef uint64_t any_function(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);

struct call {
    const struct tap *tap;
    uint64_t original, site;
    const uint64_t *stack;
    uint64_t fp;
    uint64_t arguments[ARGUMENTS];
    bool is_orphan; /* a detach has come while it waited, so the runtime's state is gone */
};

/* Allocators call each other, and mmap, and only one of those calls is to count. That is the
 * outermost, except that `new` gives way to what it calls: an exception may leave `new` unseen, so
 * its state must not last. */
enum { OUTSIDE_ALLOCATOR, IN_NEW, IN_ALLOCATOR };

ALWAYS_INLINE uint64_t call_at(uint64_t address, const struct call *call)
{
    const uint64_t *a = call->arguments;
    return ((any_function *)address)(a[0], a[1], a[2], a[3], a[4], a[5], a[6]);
}

/* For an original that may wait for long. A detach does not wait for that, and clears the mark. */
ALWAYS_INLINE uint64_t wait_in_original(struct call *call)
{
    uint64_t mark = this_thread.attach_mark = diversions.attach_count + 1;
    uint64_t result = diversions_wait_in(call->original, call->arguments);
    call->is_orphan = this_thread.attach_mark != mark;
    return result;
}

/* A number that is taken must be stored, or the reader waits for it. */
ALWAYS_INLINE uint64_t next_sequence(void)
{
    static _Atomic uint64_t of_probes;
    return atomic_fetch_add_explicit(
        UNLIKELY(this_thread.is_measuring) ? &of_probes : &this_process.heap_sequence, 1,
        memory_order_relaxed);
}

#define PUT_EVENT(kind, ...)                                                                       \
    value_events_put((struct value_words){kind, COUNT_OF(((uint64_t[]){__VA_ARGS__})), 0,          \
                                          (uint64_t[]){__VA_ARGS__}})

static bool is_from_own_module(const struct call *call)
{
    const struct module *module = call->tap->module;
    return call->site - module->start < module->end - module->start;
}

/* The runtime's own calls of the C library lead to such calls too. The slow path must not be
 * entered again from there. */
static void note_quiet_call(bool may_go_slowly)
{
    struct value_words event = {.kind = VALUES_QUIET_CALL};
    if (!value_events_put_quickly(event) && may_go_slowly && value_events_are_quick())
        value_events_put_slowly(event);
}

ALWAYS_INLINE uint64_t pass_quietly(const struct call *call)
{
    note_quiet_call(false);
    return call_at(call->original, call);
}

static __attribute__((noinline)) void tell_of_missed_frees(void)
{
    if (this_thread.is_measuring ||
        atomic_exchange(&this_process.missed_frees, FREE_MISSED_AND_TOLD) != FREE_MISSED)
        return;
    uint64_t signals = os_block_signals();
    message_post(TO_TRACE, "memory was freed between two stretches of recording, so --allocations "
                           "may count some as live");
    os_restore_signals(signals);
}

ALWAYS_INLINE bool prepare_for_heap(bool frees)
{
    bool is_recording = value_events_prepare();
    if (UNLIKELY(!is_recording) && frees && this_process.heap_sequence &&
        hook_mode_now() != HOOK_MODE_RECORD && this_process.missed_frees == NO_FREE_MISSED)
        this_process.missed_frees = FREE_MISSED;
    if (UNLIKELY(this_process.missed_frees == FREE_MISSED) && is_recording)
        tell_of_missed_frees();
    return is_recording;
}

/* A block's free gets its number before the block can be reused, and an allocation gets its number
 * afterwards. The numbers are so in the order in which the blocks changed hands. */
ALWAYS_INLINE uint64_t watch_heap(const struct call *call)
{
    const struct watched_function *function = call->tap->watched;
    enum watched_kind kind = function->kind;
    bool only_frees = kind == WATCHED_FREE || kind == WATCHED_DELETE;
    uint64_t freed = only_frees || kind == WATCHED_REALLOCATE ? call->arguments[0] : 0;
    if (this_thread.allocator_state == IN_ALLOCATOR || (only_frees && !freed) ||
        !prepare_for_heap(freed))
        return pass_quietly(call);

    this_thread.allocator_state = kind == WATCHED_NEW ? IN_NEW : IN_ALLOCATOR;
    uint64_t sequence = freed ? next_sequence() : 0, bytes = call->arguments[function->amount];
    uint64_t result = call_at(call->original, call), block = only_frees ? 0 : result;
    if (kind == WATCHED_ALLOCATE_INTO)
        block = (uint32_t)result ? 0 : *(const uint64_t *)call->arguments[0];
    if (kind == WATCHED_NEW && this_thread.allocator_state != IN_NEW)
        block = 0;
    this_thread.allocator_state = IN_ALLOCATOR;
    if (freed)
        PUT_EVENT(VALUES_FREE, sequence, only_frees || block || !bytes ? freed : 0);
    if (block) {
        sequence = next_sequence();
        PUT_EVENT(VALUES_ALLOCATION, sequence, block,
                  kind == WATCHED_ALLOCATE_ARRAY ? bytes * call->arguments[1] : bytes);
    }
    this_thread.allocator_state = OUTSIDE_ALLOCATOR;
    return result;
}

/* The C library maps stacks and locales for itself, and those are not the program's allocations. A
 * file that is mapped at a fixed address takes the place of what was there. */
static __attribute__((noinline)) uint64_t watch_mapping(const struct call *call)
{
    enum watched_kind kind = call->tap->watched->kind;
    const uint64_t *arguments = call->arguments;
    bool allocates =
        kind == WATCHED_REMAP || (kind == WATCHED_MAP && arguments[3] & MAP_ANONYMOUS_FLAG);
    bool is_own = call->tap->is_in_program ? kind == WATCHED_MAP && arguments[3] & MAP_STACK_FLAG
                                           : is_from_own_module(call);
    bool frees = kind != WATCHED_MAP || (!allocates && arguments[3] & MAP_FIXED_FLAG);
    if (this_thread.allocator_state != OUTSIDE_ALLOCATOR || is_own || !(allocates || frees) ||
        !prepare_for_heap(frees))
        return pass_quietly(call);

    this_thread.allocator_state = IN_ALLOCATOR;
    uint64_t freeing = frees ? next_sequence() : 0, result = call_at(call->original, call);
    bool has_failed = kind == WATCHED_UNMAP ? (uint32_t)result != 0 : result == UINT64_MAX;
    if (frees)
        PUT_EVENT(VALUES_FREE, freeing, arguments[0], has_failed ? 0 : arguments[1]);
    if (allocates && !has_failed) {
        uint64_t sequence = next_sequence();
        PUT_EVENT(VALUES_ALLOCATION, sequence, result, arguments[call->tap->watched->amount],
                  frees ? sequence - freeing : 0);
    }
    this_thread.allocator_state = OUTSIDE_ALLOCATOR;
    return result;
}

static void put_timed_event(enum value_event_kind kind, uint64_t function, uint64_t ticks,
                            uint64_t word, struct span name)
{
    uint64_t words[2 + TEXT_WORDS];
    struct value_words event = {kind, 2, function, words};
    words[0] = ticks;
    words[1] = word;
    value_words_add_text(&event, name);
    if (kind == VALUES_LOCK_WAIT || !value_events_put_quickly(event))
        value_events_put_slowly(event);
}

/* On Windows only an attempt has a result, which is true for success. */
static bool has_taken(uint64_t result, bool is_attempt)
{
    if (OS_IS_WINDOWS)
        return !is_attempt || (uint8_t)result;
    return (uint32_t)result == 0 || (uint32_t)result == OWNER_DIED;
}

/* An attempt comes first, so that only a lock which is really contended costs more. The attempt is
 * watched too, and notes the holder. */
static uint64_t take_lock(struct call *call, uint64_t lock)
{
    uint64_t result = call->tap->attempt ? call_at(call->tap->attempt, call) : 0;
    if (call->tap->attempt &&
        (OS_IS_WINDOWS ? has_taken(result, true) : (uint32_t)result != LOCK_IS_BUSY))
        return OS_IS_WINDOWS ? 0 : result;
    if (!call->tap->attempt || !value_events_prepare())
        return wait_in_original(call);
    struct lock_wait wait;
    lock_table_begin_wait(&wait, lock);
    result = wait_in_original(call);
    if (call->is_orphan)
        return result;
    uint64_t ticks = clock_ticks() - wait.start_ticks;
    lock_table_end_wait(&wait, has_taken(result, false), call->tap->watched->is_shared);
    put_timed_event(VALUES_LOCK_WAIT, wait.holder.function, ticks, wait.holder.thread,
                    span_of_text(wait.name));
    return result;
}

static __attribute__((noinline)) uint64_t watch_lock(struct call *call)
{
    const struct watched_function *function = call->tap->watched;
    uint64_t lock = call->arguments[function->subject];
    for (size_t i = 0; OS_IS_WINDOWS && i < NEEDED_MODULES; i++)
        if (call->site >= taps_needed_ranges[i].start && call->site < taps_needed_ranges[i].end)
            return call_at(call->original, call);
    note_quiet_call(function->kind == WATCHED_LOCK && !is_from_own_module(call));
    if (function->kind == WATCHED_LOCK)
        return take_lock(call, lock);
    if (function->kind != WATCHED_TRY_LOCK)
        lock_table_note_release(lock);
    uint64_t result = wait_in_original(call);
    if (call->is_orphan)
        return result;
    if (function->kind == WATCHED_RETAKE ||
        (function->kind == WATCHED_TRY_LOCK && has_taken(result, true)))
        lock_table_note_holder(lock, function->is_shared);
    return result;
}

struct naming_task {
    struct value_task task;
    uint64_t file;
    struct span name;
    char room[VALUE_TEXT_BYTES];
};

static bool name_file(struct recording *recording, struct value_task *task)
{
    (void)recording;
    struct naming_task *naming = (struct naming_task *)task;
    naming->name = os_name_open_file(naming->file, naming->room, sizeof naming->room);
    return true;
}

/* The file is named first, since another thread may close it as soon as the call is over. */
static __attribute__((noinline)) uint64_t watch_io(struct call *call)
{
    const struct watched_function *function = call->tap->watched;
    struct naming_task naming = {
        {{.call_site = call->site, .sp = (uintptr_t)call->stack, .fp = call->fp}, name_file},
        .file = call->arguments[function->subject]};
    value_task_run(&naming.task.call);
    if (!naming.name.data)
        return wait_in_original(call);
    uint64_t start_ticks = clock_ticks();
    uint64_t result = wait_in_original(call);
    if (call->is_orphan)
        return result;
    uint64_t ticks = clock_ticks() - start_ticks;
    int64_t bytes = OS_IS_WINDOWS ? (int32_t)result : (int64_t)result;
    uint64_t count = call->arguments[function->amount];
    if (function->kind == WATCHED_TRANSFER_INTO)
        bytes = count && (uint32_t)result == function->success ? *(const uint32_t *)count : 0;
    put_timed_event(VALUES_IO, 0, ticks,
                    function->kind == WATCHED_FLUSH || bytes < 0 ? 0 : (uint64_t)bytes,
                    naming.name);
    return result;
}

ALIGNS_STACK void patched_diverted(const uint64_t *pushed, uint64_t fp)
{
    static const uint8_t REGISTERS[][6] = {
        {REGISTER_RDI, REGISTER_RSI, REGISTER_RDX, REGISTER_RCX, REGISTER_R8, REGISTER_R9},
        {REGISTER_RCX, REGISTER_RDX, REGISTER_R8, REGISTER_R9}};
    const uint64_t *stack = tap_stack(pushed);
    struct call call = {tap_of(pushed), pushed[0] + DIVERTED_ORIGINAL_AT, *stack, stack, fp, {0},
                        false};
#pragma GCC unroll 7
    for (size_t i = 0; i < ARGUMENTS; i++) {
        if (i < (OS_IS_WINDOWS ? 4 : 6))
            call.arguments[i] = *saved_register(pushed, REGISTERS[OS_IS_WINDOWS][i]);
        else if (OS_IS_WINDOWS)
            call.arguments[i] = stack[1 + i];
    }
    enum watched_kind kind = call.tap->watched->kind;
    uint64_t *result = saved_register(pushed, REGISTER_RAX);
    if (!os_runs_program_code() && call.tap != taps_by_number[0])
        *result = call_at(call.original, &call);
    else if (kind < WATCHED_MAP)
        *result = watch_heap(&call);
    else if (kind < WATCHED_LOCK)
        *result = watch_mapping(&call);
    else
        *result = kind < WATCHED_TRANSFER ? watch_lock(&call) : watch_io(&call);
    if (call.is_orphan)
        *(uint64_t *)pushed = diversions.way_out;
}
