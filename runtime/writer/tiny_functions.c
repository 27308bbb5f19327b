#include "runtime/writer/tiny_functions.h"
#include "runtime/functions/taps.h"

#include "core/format/slot.h"
#include "runtime/functions/naming.h"
#include "runtime/state/clock.h"
#include "runtime/state/heap.h"
#include "runtime/state/hook_mode.h"
#include "runtime/state/policy.h"
#include "runtime/state/settings.h"
#include "runtime/store/triggers.h"

/* Each function has an account. Every call adds the threshold, TRACE_TINY_TIME, to its balance, and
 * all the time that the function is open is taken off, once however deep it recurses. So the
 * balance is positive exactly if the function's mean, as a report gives it, is below the threshold.
 * The function is declared tiny once its balance reaches this many thresholds. The closer its mean
 * is to the threshold, the more calls that takes.
 *
 * Skipping would erase a recursive function whose outermost calls are long, so there only those
 * add to the balance.
 *
 * Under TRACE_TINY=auto, a function with enough work of its own stays timed, since the clock does
 * not drown that. A second balance has a share of the threshold, against the time in which the
 * function is the innermost timed one.
 *
 * In that mode, a few calls of a tiny function are still timed. Each adds two thresholds, since it
 * is measured less well, and the balance stays at most at the proof. The function is timed again if
 * its balance falls below zero. */
enum { PROOF_THRESHOLDS = 256, THRESHOLDS_OF_UNTIMED = 2, OWN_SHARE = 12 };
static const int64_t MOST_BALANCE = INT64_MAX / 2;

/* Times are net, in cost units, and modulo 2^64. They leave out the time in which the thread was
 * preempted, which says nothing about the function. */
struct account {
    uint64_t address;
    int64_t balance, own_balance;
    uint64_t open_since;
    uint32_t open_calls; /* in the thread being observed */
    bool is_candidate, is_untimed;
};

struct watched_call {
    uint32_t account;
    uint32_t depth;
};

/* A watch follows one thread's calls from one run of slots to the next. */
struct watch {
    uint32_t thread, position;
    uint32_t depth; /* as of the last timed slot */
    uint64_t epoch, own_cost, now;
    struct buffer open_calls; /* of struct watched_call; untimed calls are left out */
};

/* The functions that have been skipped. Their hook calls stay patched out after a fork or a change
 * of modules, so the list belongs to the process and not to the writer. It grows by a single store,
 * so a child finds it whole. */
static struct skipped {
    const struct skipped *next;
    const struct module *module;
    uint64_t address;
} const *_Atomic first_skipped;

static struct account *account_at(const struct tiny_functions *tiny, uint32_t index)
{
    return (struct account *)tiny->accounts.data + index;
}

static void open_account(struct account *account, uint64_t now)
{
    if (account->open_calls++ == 0)
        account->open_since = now;
}

static void close_account(struct account *account, uint64_t now)
{
    int64_t cost = (int64_t)(now - account->open_since);
    if (--account->open_calls == 0 && cost > 0)
        account->balance -= cost;
}

/* False without memory. */
static bool find_account(struct tiny_functions *tiny, uint64_t address, uint32_t *index)
{
    uint32_t *recent = &tiny->recent[address / 16 % TINY_RECENT_ACCOUNTS];
    if (UNLIKELY(!tiny->accounts.bytes || account_at(tiny, *recent)->address != address)) {
        uint64_t *stored = map_at(&tiny->indexes, address);
        if (stored && !*stored) {
            buffer_put(&tiny->accounts, &(struct account){.address = address},
                       sizeof(struct account));
            *stored = tiny->accounts.failed ? 0 : tiny->accounts.bytes / sizeof(struct account);
        }
        if (!stored || !*stored)
            return false;
        *recent = (uint32_t)*stored - 1;
    }
    *index = *recent;
    return true;
}

static void enter(struct tiny_functions *tiny, struct watch *watch, uint64_t address)
{
    struct buffer *calls = &watch->open_calls;
    struct watched_call call = {.depth = ++watch->depth};
    if (!find_account(tiny, address, &call.account) ||
        (calls->capacity - calls->bytes < sizeof call && !buffer_reserve(calls, sizeof call)))
        return;
    *(struct watched_call *)(calls->data + calls->bytes) = call;
    calls->bytes += sizeof call;

    struct account *account = account_at(tiny, call.account);
    open_account(account, watch->now);
    if (UNLIKELY(account->is_untimed)) {
        if (account->own_balance < tiny->proof / OWN_SHARE)
            account->own_balance += THRESHOLDS_OF_UNTIMED * tiny->own_threshold;
        if (account->balance < tiny->proof)
            account->balance += THRESHOLDS_OF_UNTIMED * tiny->threshold;
    } else {
        account->own_balance += account->own_balance < MOST_BALANCE ? tiny->own_threshold : 0;
        if (account->balance < MOST_BALANCE &&
            (settings.tiny != TINY_SKIP || account->open_calls == 1))
            account->balance += tiny->threshold;
    }
    if ((account->is_untimed || account->balance >= tiny->proof) && !account->is_candidate) {
        account->is_candidate = true;
        buffer_put(&tiny->candidates, &(uint32_t){call.account}, sizeof call.account);
    }
}

/* Ends the calls that are deeper than the thread now is, or all of them. */
ALWAYS_INLINE void leave(const struct tiny_functions *tiny, struct watch *watch, bool all)
{
    struct buffer *calls = &watch->open_calls;
    for (; calls->bytes; calls->bytes -= sizeof(struct watched_call)) {
        const struct watched_call *top =
            (const struct watched_call *)(calls->data + calls->bytes) - 1;
        if (!all && (int32_t)(top->depth - watch->depth) <= 0)
            break;
        close_account(account_at(tiny, top->account), watch->now);
    }
}

static void each_open_call(const struct tiny_functions *tiny, struct watch *watch,
                           void (*visit)(struct account *, uint64_t))
{
    const struct watched_call *calls = (const struct watched_call *)watch->open_calls.data;
    for (size_t i = 0; i < watch->open_calls.bytes / sizeof *calls; i++)
        visit(account_at(tiny, calls[i].account), watch->now);
}

/* Once functions are only counted, nearly all slots are untimed calls. Returns where a run of them
 * ends. */
static uint32_t pass_untimed(struct watch *watch, const uint64_t *ring_buffer, uint32_t mask,
                             uint32_t start, uint32_t end, struct hook_costs costs)
{
    enum { SLOTS_AT_ONCE = 4 };
    uint32_t position = start;
    for (; end - position >= SLOTS_AT_ONCE && (position & mask) + SLOTS_AT_ONCE <= mask;
         position += SLOTS_AT_ONCE) {
        const uint64_t *slots = ring_buffer + (position & mask);
        if (!slot_is_counted(slots[0] & slots[1] & slots[2] & slots[3]))
            break;
    }
    while (position != end && slot_is_counted(ring_buffer[position & mask]))
        position++;
    watch->own_cost += (uint64_t)(position - start) * costs.untimed;
    return position;
}

static void pass_time(const struct tiny_functions *tiny, struct watch *watch, uint64_t now)
{
    const struct buffer *calls = &watch->open_calls;
    if (calls->bytes) {
        const struct watched_call *top =
            (const struct watched_call *)(calls->data + calls->bytes) - 1;
        account_at(tiny, top->account)->own_balance -= (int64_t)(now - watch->now);
    }
    watch->now = now;
}

/* Passes value events. A function whose values are recorded stays timed, so a call of one that
 * calls nothing needs no account, and is passed too. Returns the position of the next other slot.
 */
static uint32_t pass_values(const struct tiny_functions *tiny, struct watch *watch,
                            const uint64_t *ring_buffer, uint32_t mask, uint32_t start,
                            uint32_t end, struct hook_costs costs)
{
    const uint64_t *first = ring_buffer + (start & mask), *slot = first;
    size_t straight =
        end - start <= mask - (start & mask) ? end - start : mask + 1 - (start & mask);
    uint64_t calls = 0, ticks = 0;
    for (const uint64_t *limit = first + straight - 1; slot <= limit; slot++) {
        uint16_t kind = (uint16_t)*slot;
        while (kind == slot_untimed(SLOT_WORD, 0) && slot < limit)
            kind = (uint16_t) * ++slot;
        if (!slot_is_of_values(kind))
            break;
        if (slot + 1 >= limit || slot[2] > SLOT_LOW_MASK || (slot[1] ^ *slot) >> SLOT_VALUE_SHIFT ||
            slot_values_kind(kind) != VALUES_ARGUMENTS || (uint16_t)slot[1] > slot[2])
            continue;
        ticks += slot[2] - (uint16_t)slot[1];
        calls++;
        slot += 2;
    }
    if (calls && watch->open_calls.bytes) {
        const struct watched_call *top =
            (const struct watched_call *)(watch->open_calls.data + watch->open_calls.bytes) - 1;
        account_at(tiny, top->account)->own_balance +=
            (int64_t)(ticks * COST_UNITS_PER_TICK - calls * (costs.inner + costs.outer) / 2);
    }
    watch->own_cost += calls * (costs.inner + costs.outer);
    return start + (uint32_t)(slot - first);
}

/* Passes a slot without a stamp, or a run of untimed calls or of values. Returns the position of
 * the next slot. */
static __attribute__((noinline)) uint32_t
pass_unstamped(const struct tiny_functions *tiny, struct watch *watch, const uint64_t *ring_buffer,
               uint32_t mask, uint32_t position, uint32_t end, struct hook_costs costs)
{
    uint64_t slot = ring_buffer[position & mask];
    if (slot_is_counted(slot))
        return pass_untimed(watch, ring_buffer, mask, position, end, costs);
    if (slot_is_of_values(slot))
        return pass_values(tiny, watch, ring_buffer, mask, position, end, costs);
    uint64_t value = slot >> SLOT_VALUE_SHIFT, low = slot & SLOT_LOW_MASK;
    watch->epoch = low == SLOT_EPOCH ? value : watch->epoch;
    if (low == SLOT_STALL || (low == SLOT_WAIT && (value & SLOT_WAIT_KIND_MASK) == WAIT_PREEMPTED))
        watch->own_cost += value * COST_UNITS_PER_TICK;
    if (low == SLOT_DEPTH || low == SLOT_SWITCH)
        watch->depth = low == SLOT_DEPTH ? (uint32_t)value : 0;
    watch->depth += low == SLOT_RESUME || low == SLOT_RESUME_UNTIMED;
    if (low == SLOT_CALL)
        watch->depth += value == SLOT_EXIT ? UINT32_MAX : 1;
    if (low == SLOT_SWITCH)
        leave(tiny, watch, true);
    return position + 1;
}

static void follow(struct tiny_functions *tiny, struct watch *watch, const uint64_t *ring_buffer,
                   uint32_t mask, uint32_t end, struct hook_costs costs)
{
    uint64_t event_cost = (costs.inner + costs.outer) / 2;
    for (uint32_t position = watch->position; position != end;) {
        uint64_t slot = ring_buffer[position & mask], value = slot >> SLOT_VALUE_SHIFT;
        if ((uint16_t)slot == slot_untimed(SLOT_DEPTH, 0)) {
            watch->depth = (uint32_t)value;
        } else if (slot & SLOT_UNTIMED_BIT) {
            position = pass_unstamped(tiny, watch, ring_buffer, mask, position, end, costs);
            continue;
        } else {
            watch->own_cost += value == SLOT_MARK ? 0 : event_cost;
            pass_time(tiny, watch,
                      (watch->epoch << EPOCH_SHIFT | (slot & SLOT_LOW_MASK)) * COST_UNITS_PER_TICK -
                          watch->own_cost);
            watch->depth -= value == SLOT_EXIT;
            leave(tiny, watch, false);
            if (value != SLOT_EXIT && value != SLOT_MARK)
                enter(tiny, watch, value);
        }
        position++;
    }
    watch->position = end;
}

static void skip(struct naming *naming, uint64_t address)
{
    naming_mark(naming, address, FUNCTION_SKIPPED);
    policy_set(address, POLICY_DROPPED);
}

static void declare_tiny(struct patcher *patcher, uint64_t address)
{
    enum policy before = policy_of(address);
    if (before == POLICY_UNTIMED || before == POLICY_DROPPED || slot_is_zone(address) ||
        triggers_watch(patcher->naming, address) || taps_have_values(patcher->naming, address))
        return;
    if (settings.tiny != TINY_SKIP) {
        policy_set(address, POLICY_UNTIMED);
        if (!tracing.counting_ticks) {
            hook_mode_page.is_counting = true;
            tracing.counting_ticks = clock_ticks();
        }
        return;
    }
    struct skipped *skipped = heap_allocate(sizeof *skipped);
    if (!skipped)
        return;
    *skipped = (struct skipped){first_skipped, modules_find(address), address};
    first_skipped = skipped;
    skip(patcher->naming, address);
    patcher_expect(patcher, address);
}

static void recall_skipped(struct tiny_functions *tiny, struct naming *naming)
{
    for (const struct skipped *skipped = first_skipped; skipped; skipped = skipped->next)
        if (skipped->module == modules_find(skipped->address))
            skip(naming, skipped->address);
    tiny->has_recalled_skipped = true;
}

/* Functions are judged only at the end of a run of slots, so that a long call counts against the
 * short ones just before it. */
static void judge(struct tiny_functions *tiny, struct patcher *patcher)
{
    for (size_t i = 0; i < tiny->candidates.bytes / sizeof(uint32_t); i++) {
        struct account *account = account_at(tiny, ((const uint32_t *)tiny->candidates.data)[i]);
        account->is_candidate = false;
        bool has_own_work = settings.tiny == TINY_AUTO && account->own_balance < 0;
        if (account->is_untimed && (account->balance < 0 || has_own_work)) {
            policy_set(account->address, POLICY_TIMED);
            account->is_untimed = false;
            account->balance = account->balance < 0 ? account->balance : 0;
        } else if (!account->is_untimed && account->balance >= tiny->proof && !has_own_work) {
            declare_tiny(patcher, account->address);
            account->is_untimed =
                settings.tiny == TINY_AUTO && policy_of(account->address) == POLICY_UNTIMED;
            account->balance = account->is_untimed ? tiny->proof : account->balance;
            account->own_balance = tiny->proof / OWN_SHARE;
        }
    }
    tiny->candidates.bytes = 0;
}

/* The stream of a thread that has ended is reused for another, and its watch then starts over. */
static struct watch *watch_of(struct tiny_functions *tiny, const struct encoder_stream *stream,
                              const struct encoder_stream *before)
{
    uint64_t *stored = map_at(&tiny->watches, (uintptr_t)stream);
    if (stored && !*stored)
        *stored = (uintptr_t)heap_allocate(sizeof(struct watch));
    struct watch *watch = stored ? (struct watch *)*stored : NULL;
    if (watch && (watch->thread != before->thread || watch->position != before->position)) {
        buffer_deinit(&watch->open_calls);
        *watch = (struct watch){
            .thread = before->thread, .position = before->position, .depth = before->depth};
    }
    return watch;
}

void tiny_functions_observe(struct tiny_functions *tiny, struct patcher *patcher,
                            const struct encoder_stream *stream,
                            const struct encoder_stream *before, const uint64_t *ring_buffer,
                            uint32_t buffer_slots, struct hook_costs costs)
{
    if (!tiny->has_recalled_skipped)
        recall_skipped(tiny, patcher->naming);
    tiny->threshold = (int64_t)(clock_ticks_of_ns(settings.tiny_ns) * COST_UNITS_PER_TICK);
    if (tiny->threshold > MOST_BALANCE / PROOF_THRESHOLDS)
        tiny->threshold = MOST_BALANCE / PROOF_THRESHOLDS;
    tiny->own_threshold = tiny->threshold / OWN_SHARE;
    tiny->proof = tiny->threshold * PROOF_THRESHOLDS;
    struct watch *watch = tiny->threshold > 0 ? watch_of(tiny, stream, before) : NULL;
    if (!watch)
        return;
    each_open_call(tiny, watch, open_account);
    watch->epoch = before->epoch;
    follow(tiny, watch, ring_buffer, buffer_slots - 1, stream->position, costs);
    each_open_call(tiny, watch, close_account);
    judge(tiny, patcher);
}

void tiny_functions_forget(struct tiny_functions *tiny)
{
    for (size_t i = 0; i < tiny->watches.capacity; i++) {
        struct watch *watch = (struct watch *)tiny->watches.entries[i].value;
        if (watch)
            buffer_deinit(&watch->open_calls);
        heap_free(watch, sizeof *watch);
    }
    map_deinit(&tiny->watches);
    map_deinit(&tiny->indexes);
    buffer_deinit(&tiny->accounts);
    buffer_deinit(&tiny->candidates);
    *tiny = (struct tiny_functions){0};
}
