/* An entry is changed by the thread that has just taken its lock, so the program's own lock guards
 * it. That is not so for the readers of a lock. Each of those remembers its own hold, and puts it
 * back as it leaves, so that a writer finds the reader that kept it out longest. */
#include "runtime/hooks/lock_table.h"

#include "core/base/arithmetic.h"
#include "core/base/array.h"
#include "core/names/function_name.h"
#include "core/objects/variables.h"
#include "runtime/functions/taps.h"
#include "runtime/hooks/lifecycle/lifecycle.h"
#include "runtime/platform/text.h"
#include "runtime/record/recording.h"
#include "runtime/state/clock.h"
#include "runtime/state/mailbox.h"
#include "runtime/state/policy.h"
#include "runtime/state/this_process.h"
#include "runtime/writer/writer.h"

static void create_table(void)
{
    uint64_t signals = os_block_signals();
    struct live_memory memory = live_allocate(LIVE_LOCKS * sizeof(struct live_lock));
    struct live_lock *none = NULL;
    if (memory.at)
        memset(memory.at, 0, LIVE_LOCKS * sizeof *none);
    if (memory.at && atomic_compare_exchange_strong(&this_process.lock_table, &none, memory.at))
        live_area_header()->lock_table = memory.offset;
    else if (memory.at)
        live_free(memory);
    os_restore_signals(signals);
}

/* A lock takes a free entry of its set, or else the one that was claimed first and has no waiter.
 */
static struct live_lock *claim(struct live_lock *set, uint64_t lock)
{
    struct live_lock *entry = NULL;
    for (struct live_lock *way = set; way < set + LIVE_LOCK_WAYS; way++)
        if (!way->waiters && (!entry || way->claim < entry->claim))
            entry = way;
    if (!entry)
        return NULL;
    uint64_t newest = 0;
    for (size_t i = 0; i < LIVE_LOCK_WAYS; i++)
        newest = set[i].claim > newest ? set[i].claim : newest;
    entry->claim = newest + 1;
    entry->latest = entry->longest = (struct live_hold){0};
    entry->name[0] = '\0';
    atomic_store_explicit(&entry->address, lock, memory_order_release);
    return entry;
}

static struct live_lock *entry_of(uint64_t lock, bool may_claim)
{
    if (!lifecycle_has_frames() || !recording_is_on())
        return NULL;
    if (UNLIKELY(!this_process.lock_table))
        create_table();
    if (!this_process.lock_table)
        return NULL;
    struct live_lock *set = this_process.lock_table + live_lock_set(lock);
    for (size_t i = 0; i < LIVE_LOCK_WAYS; i++)
        if (set[i].address == lock)
            return &set[i];
    return may_claim ? claim(set, lock) : NULL;
}

static void judge_on_writer(struct writer *writer, void *function)
{
    struct named_function named = naming_look_up(&writer->naming, (uintptr_t)function);
    policy_set((uintptr_t)function | POLICY_HOLDER_BIT,
               taps_is_helper(&named, true) ? POLICY_DROPPED : POLICY_TIMED);
}

static uint64_t taking_function(void)
{
    for (uint32_t depth = live_depth(*this_thread.state); depth; depth--) {
        uint64_t function = recording_frames()[depth].function;
        if (UNLIKELY(policy_of(function | POLICY_HOLDER_BIT) == POLICY_UNKNOWN))
            mailbox_run(judge_on_writer, (void *)function);
        if (policy_of(function | POLICY_HOLDER_BIT) != POLICY_DROPPED)
            return function;
    }
    return 0;
}

static uint64_t ticks_held_since(const struct live_hold *hold, uint64_t start_ticks)
{
    return less(hold->to_ticks, hold->from_ticks > start_ticks ? hold->from_ticks : start_ticks);
}

/* Ends the latest hold. It is kept if it has filled more of a wait than the one kept so far, since
 * the threads that come after it in the queue have mostly waited for the same hold. */
static void end_hold(struct live_lock *entry, uint64_t wait_ticks, uint64_t now_ticks)
{
    entry->latest.to_ticks = now_ticks;
    if (ticks_held_since(&entry->latest, wait_ticks) >=
        ticks_held_since(&entry->longest, wait_ticks))
        entry->longest = entry->latest;
}

static void begin_hold(struct live_lock *entry, uint64_t now_ticks, bool is_shared)
{
    struct thread *thread = this_thread.record;
    uint64_t function = taking_function();
    entry->latest = (struct live_hold){function, thread->live->os_id, now_ticks, 0};
    if (!is_shared)
        return;
    struct shared_hold *holds = thread->own.shared_holds;
    size_t place = 0;
    while (place + 1 < COUNT_OF(thread->own.shared_holds) && holds[place].lock)
        place++;
    holds[place] = (struct shared_hold){entry->address, function, now_ticks};
}

void lock_table_note_holder(uint64_t lock, bool is_shared)
{
    struct live_lock *entry = entry_of(lock, true);
    if (!entry)
        return;
    uint64_t now_ticks = entry->waiters ? clock_ticks() : 0;
    if (now_ticks)
        end_hold(entry, entry->wait_ticks, now_ticks);
    begin_hold(entry, now_ticks, is_shared);
}

void lock_table_note_release(uint64_t lock)
{
    struct live_lock *entry = entry_of(lock, false);
    if (!lifecycle_has_frames())
        return;
    struct thread *thread = this_thread.record;
    for (size_t i = COUNT_OF(thread->own.shared_holds); i--;) {
        struct shared_hold *hold = &thread->own.shared_holds[i];
        if (hold->lock != lock)
            continue;
        hold->lock = 0;
        if (entry && entry->waiters)
            entry->latest =
                (struct live_hold){hold->function, thread->live->os_id, hold->from_ticks, 0};
        break;
    }
    if (entry && entry->latest.thread == thread->live->os_id)
        entry->latest.to_ticks = 1;
}

static void name_on_writer(struct writer *writer, void *argument)
{
    (void)writer;
    struct lock_wait *wait = argument;
    struct module *module = modules_find(wait->lock);
    struct buffer symbol = {0}, name = {0};
    uint64_t distance = 0;
    if (module)
        variables_find(module_image(module), buffer_span(&module->path), &NAMING_MAPPER,
                       wait->lock - module->bias, &symbol, &distance);
    if (symbol.bytes)
        function_name(buffer_span(&symbol), &name);
    if (name.bytes && distance)
        text_append(&name, "+0x%zx", distance);
    size_t skipped = less(name.bytes, sizeof wait->name - 1);
    if (name.bytes)
        memcpy(wait->name, text_of(&name) + skipped, name.bytes - skipped + 1);
    buffer_deinit(&symbol);
    buffer_deinit(&name);
}

static void name_lock(struct lock_wait *wait)
{
    char *at = wait->name + 2;
    wait->name[0] = '0';
    wait->name[1] = 'x';
    for (int shift = (63 - __builtin_clzll(wait->lock | 1)) / 4 * 4; shift >= 0; shift -= 4)
        *at++ = "0123456789abcdef"[wait->lock >> shift & 15];
    *at = '\0';
    if (modules_find(wait->lock) && recording_is_on())
        mailbox_run(name_on_writer, wait);
}

void lock_table_begin_wait(struct lock_wait *wait, uint64_t lock)
{
    *wait = (struct lock_wait){.lock = lock, .start_ticks = clock_ticks()};
    struct live_lock *entry = wait->entry = entry_of(lock, true);
    if (entry) {
        entry->waiters++;
        entry->wait_ticks = wait->start_ticks;
    }
    if (entry && entry->name[0]) {
        memcpy(wait->name, entry->name, sizeof wait->name - 1);
    } else {
        name_lock(wait);
        if (entry)
            memcpy(entry->name + 1, wait->name + 1, sizeof wait->name - 1);
        if (entry)
            __atomic_store_n(&entry->name[0], wait->name[0], __ATOMIC_RELEASE);
    }
    if (!entry)
        return;
    this_thread.record->live->awaited_lock = lock;
    /* The first look at a function asks the writer, which is better done without the lock. */
    taking_function();
}

void lock_table_end_wait(struct lock_wait *wait, bool has_taken, bool is_shared)
{
    struct live_lock *entry = wait->entry;
    if (!entry || !lifecycle_has_frames())
        return;
    uint64_t now_ticks = clock_ticks();
    if (has_taken)
        end_hold(entry, wait->start_ticks, now_ticks);
    wait->holder = has_taken ? entry->longest : entry->latest;
    if (entry->address != wait->lock || wait->holder.thread == this_thread.record->live->os_id)
        wait->holder = (struct live_hold){0};
    if (has_taken)
        begin_hold(entry, now_ticks, is_shared);
    this_thread.record->live->awaited_lock = 0;
    entry->waiters--;
}
