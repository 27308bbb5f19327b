#include "runtime/hooks/slow_path.h"

#include "runtime/functions/selection.h"
#include "runtime/hooks/cost_sampling.h"
#include "runtime/hooks/fusing_request.h"
#include "runtime/hooks/landing.h"
#include "runtime/hooks/lifecycle/lifecycle.h"
#include "runtime/hooks/overhead.h"
#include "runtime/hooks/overlap.h"
#include "runtime/hooks/unwatched.h"
#include "runtime/hooks/value_events.h"
#include "runtime/patch/dormant_hooks.h"
#include "runtime/patch/patcher.h"
#include "runtime/platform/spare_stack.h"
#include "runtime/record/counting.h"
#include "runtime/record/gaps.h"
#include "runtime/record/thread_mode.h"
#include "runtime/stack/fibers.h"
#include "runtime/stack/stack_room.h"
#include "runtime/state/beat.h"
#include "runtime/state/clock.h"
#include "runtime/state/mailbox.h"
#include "runtime/state/settings.h"
#include "runtime/writer/writer.h"

/* After so many attempts, signals are blocked. Otherwise an event would never be recorded while
 * signals come faster than it can be placed. */
enum { ATTEMPTS_BEFORE_BLOCKING = 2 };

_Atomic uint64_t argument_sites[ARGUMENT_SITES];

static void decide_on_writer(struct writer *writer, void *address)
{
    selection_reconsider(&writer->naming, *(const uint64_t *)address);
}

static void patch_on_writer(struct writer *writer, void *site)
{
    patcher_remove_hooks_near(&writer->patcher, *(const uint64_t *)site);
}

static void patch_dormant_on_writer(struct writer *writer, void *site)
{
    dormant_hooks_remove_near(&writer->patcher, *(const uint64_t *)site);
}

static bool ask_writer(struct recording *recording, request_function *function, uint64_t address)
{
    if (!recording_block(recording))
        return false;
    mailbox_call((struct request){function, &address, false});
    recording->owes_stamp = true;
    return true;
}

/* Under TRACE_TINY=skip, a function may lose its exit hook while a call of it is open. That call
 * was short, so it is closed at the last stamp. */
static bool close_skipped_frames(struct recording *recording)
{
    while (settings.tiny == TINY_SKIP && live_depth(recording->state) &&
           policy_of(recording_frames()[live_depth(recording->state)].function) == POLICY_DROPPED)
        if (!recording_put(recording, slot_untimed(SLOT_CALL, SLOT_EXIT), -1))
            return false;
    return true;
}

static bool find_place(struct recording *recording, const struct hook_call *call,
                       struct placement *place)
{
    uint32_t depth = live_depth(recording->state);
    const struct live_frame *top = &recording_frames()[depth];
    uint32_t flags = 0;
    if (!(call->is_exit ? top_is_exiting(top, call) : top_is_parent(top, call, &flags)))
        return fibers_place(recording, call, place);
    *place = (struct placement){.is_found = true,
                                .is_inlined = flags != 0,
                                .is_exiting = call->is_exit,
                                .depth = depth,
                                .caller_sp = top->sp};
    return true;
}

/* Notes where the parent now makes its calls from, so that the next such call passes the quick
 * test. */
static void follow_parent(struct live_frame *parent, const struct hook_call *call,
                          const struct placement *place)
{
    if (!place->is_inlined && !place->caller_sp)
        return;
    frame_move(parent, place->is_inlined ? call->sp : place->caller_sp);
    uint64_t bytes = frame_entry_sp(parent) - parent->sp;
    if (place->is_direct && bytes && bytes <= UINT16_MAX && !call->is_bare)
        atomic_store_explicit(&argument_sites[call->call_site % ARGUMENT_SITES],
                              call->call_site << 16 | bytes, memory_order_relaxed);
}

static bool push(struct recording *recording, const struct hook_call *call,
                 const struct placement *place, bool is_timed)
{
    struct live_frame *frames = recording_frames();
    uint32_t depth = place->depth + 1;
    uint32_t flags = (place->is_inlined ? FRAME_INLINED : 0) | (is_timed ? 0 : FRAME_UNTIMED);
    if (place->is_in_handler) {
        flags |= FRAME_SIGNAL;
        uint32_t *first = &this_thread.record->stack.identity.signal_depth;
        if (*first >= depth || !(frames[*first].flags & FRAME_SIGNAL))
            *first = depth;
    } else {
        follow_parent(&frames[place->depth], call, place);
    }
    frame_fill(&frames[depth], call, flags);
    uint64_t slot = is_timed ? slot_timed(call->function, recording->ticks)
                             : slot_untimed(SLOT_CALL, call->function);
    if (!recording_put(recording, slot, 1))
        return false;
    /* A handler may have used the frame meanwhile, as fill_top_again in fast_paths.h explains. */
    if (this_thread.is_detached)
        frame_fill(&recording_frames()[depth], call, flags);
    return true;
}

/* Whether the frames above `depth` are all inlined, and nothing has told of the jump that left
 * them.
 */
static bool went_unnoticed(const struct recording *recording, uint32_t depth)
{
    const struct live_frame *frames = recording_frames();
    for (uint32_t above = depth + 1; above <= live_depth(recording->state); above++)
        if ((frames[above].flags & (FRAME_INLINED | FRAME_DOUBTED)) != FRAME_INLINED)
            return false;
    return !(frames[depth + 1].flags & FRAME_ZONE) && !this_thread.is_detached;
}

static bool end_abandoned(struct recording *recording, const struct hook_call *call,
                          const struct placement *place)
{
    uint32_t abandoned = place->is_found ? live_depth(recording->state) - place->depth : 0;
    if (!abandoned)
        return true;
    /* Calls that came after the frames were abandoned may wrongly have been made their children. */
    bool is_late = (place->is_guess && call->is_exit) || went_unnoticed(recording, place->depth);
    bool was_expected = recording_frames()[live_depth(recording->state)].flags & FRAME_UNWATCHED;
    landing_doubt(place->depth);
    if (!value_events_put_unwinding(recording, abandoned) || !recording_stamp(recording) ||
        !recording_pop_to(recording, place->depth))
        return false;
    recording_frames()[place->depth].last_site = 0;
    counter_add(&this_thread.record->live->repairs, was_expected ? 0 : abandoned);
    counter_add(&this_thread.record->live->guesses, is_late);
    return true;
}

bool slow_path_settle(struct recording *recording, const struct hook_call *call,
                      struct placement *place)
{
    for (bool is_final = false; !is_final;)
        if (!find_place(recording, call, place) || !end_abandoned(recording, call, place) ||
            !landing_settle(recording, call, place, &is_final))
            return false;
    recording->owes_stamp = true;
    return true;
}

struct handler_question {
    const struct hook_call *call;
    bool is_in_handler;
};

static void look_for_handler(void *argument)
{
    struct handler_question *question = argument;
    struct stack_view stack = {recording_frames(), live_depth(*this_thread.state),
                               this_thread.record->stack.identity.signal_depth, 0};
    question->is_in_handler = locate(&stack, question->call).is_in_handler;
}

bool slow_path_is_in_handler(const struct hook_call *call)
{
    struct handler_question question = {call, false};
    spare_stack_call(look_for_handler, &question);
    return question.is_in_handler;
}

void slow_path_count_stray_exit(const struct recording *recording)
{
    bool is_expected =
        live_depth(recording->state) && frame_stands_for_missing(&recording_frames()[1]);
    counter_add(&this_thread.record->live->stray_exits, !is_expected);
}

/* A signal handler leaves the last_site of the frame that it has interrupted as it is. The writer
 * may have fused that site meanwhile, so the next hook has to come here and look. */
static bool pop(struct recording *recording, const struct hook_call *call, uint32_t depth)
{
    struct live_frame *frame = &recording_frames()[depth];
    if (frame->flags & FRAME_SIGNAL)
        recording->has_left_handler = true;
    else
        frame[-1].last_site = (uint32_t)call->site;
    return recording_pop_to(recording, depth - 1);
}

static bool is_counted(const struct recording *recording, enum policy policy,
                       const struct placement *place)
{
    return policy == POLICY_UNTIMED && !place->is_in_handler &&
           (uint32_t)recording->state < this_thread.counted_limit;
}

static bool try_event(struct recording *recording, const struct hook_call *call)
{
    if (this_thread.variant == VARIANT_ASLEEP)
        return hook_mode_now() != HOOK_MODE_PATCH_OUT || stays_while_dormant(call) ||
               ask_writer(recording, patch_dormant_on_writer, call->site);
    /* A bare exit is matched to its frame by its place on the stack. Its address is looked up only
     * if it has no frame. */
    bool is_known = !(call->is_bare && call->is_exit);
    if (is_known && settings_filter_functions() && policy_of(call->function) == POLICY_UNKNOWN &&
        !ask_writer(recording, decide_on_writer, call->function))
        return false;
    enum policy policy = settings_drop_functions() || this_thread.is_counting
                             ? policy_of(call->function)
                             : POLICY_TIMED;
    if (policy == POLICY_DROPPED)
        return is_dropped_for_good(call) || ask_writer(recording, patch_on_writer, call->site);
    if (this_thread.is_counting && !call->is_bare &&
        !fusing_request_consider(recording, call, policy))
        return false;

    struct placement place;
    if (!slow_path_settle(recording, call, &place))
        return false;
    if (call->is_exit && !place.is_exiting) {
        bool may_be_dropped = settings_drop_functions();
        if (!is_known && may_be_dropped && !ask_writer(recording, decide_on_writer, call->function))
            return false;
        if (!may_be_dropped || policy_of(call->function) != POLICY_DROPPED)
            slow_path_count_stray_exit(recording);
        return true;
    }
    if (call->is_exit)
        return recording_stamp(recording) && pop(recording, call, place.depth);
    if (!recording_reserve_frame(recording) || !recording_stamp(recording) ||
        !push(recording, call, &place, !is_counted(recording, policy, &place)))
        return false;
    counter_add(&this_thread.record->live->guesses, place.is_guess && !this_thread.is_detached);
    return true;
}

bool slow_path_find_frame(struct recording *recording, const struct hook_call *call)
{
    struct placement place;
    if (this_thread.variant == VARIANT_ASLEEP)
        return true;
    if (!slow_path_settle(recording, call, &place))
        return false;
    if (place.is_found && !place.is_exiting && !place.is_in_handler)
        follow_parent(&recording_frames()[place.depth], call, &place);
    return true;
}

static bool is_sampled(const struct hook_call *call)
{
    return this_thread.variant == VARIANT_SELECTIVE && this_thread.restart && !call->is_api &&
           !clock_reason_for_os;
}

/* Does the periodic and pending work that has to come before any event. */
static bool catch_up(struct recording *recording, const struct hook_call *call)
{
    if (!recording_begin(recording))
        return false;
    if (is_sampled(call))
        cost_sampling_begin_pass(recording, call);
    if (!thread_mode_follow(recording) || !unwatched_settle(recording) ||
        !counting_look(recording) || !close_skipped_frames(recording) || !gaps_close(recording) ||
        (!this_thread.is_detached && !overlap_follow(recording)))
        return false;
    if (recording->has_opened_stride && !this_thread.is_detached &&
        overhead_is_due(recording->ticks)) {
        if (!recording_block(recording))
            return false;
        overhead_measure(call);
        recording->owes_stamp = true;
    }
    return true;
}

struct task {
    bool (*step)(struct recording *, const struct hook_call *);
    const struct hook_call *call;
};

static __attribute__((noinline)) void run(struct task task, bool is_on_spare_stack)
{
    const struct hook_call *call = task.call;
    struct recording recording = {.stays_blocked = is_on_spare_stack};
    uint64_t code = call->is_exit || call->is_api ? 0 : call->site;
    bool is_done = false;
    for (int attempt = 1; !is_done && lifecycle_prepare_thread(code); attempt++) {
        is_done = catch_up(&recording, call) && task.step(&recording, call);
        if (!is_done && attempt == ATTEMPTS_BEFORE_BLOCKING)
            recording_block(&recording);
    }
    if (is_done && is_on_spare_stack && this_thread.variant != VARIANT_ASLEEP) {
        stack_room_learn(call);
        recording.owes_stamp = true;
    }
    if (recording.has_left_handler)
        this_thread.beat = BEAT_UNSEEN;
    else if (is_done)
        counting_resume();
    recording_end(&recording);
    if (is_done && this_thread.record && !this_thread.is_detached)
        overlap_end_pass(&recording);
    if (is_done && is_sampled(call))
        cost_sampling_end_pass(&recording);
    if (this_thread.variant != VARIANT_AFTER_EXIT)
        return;
    lifecycle_write_late_event(recording.has_left_handler);
    recording.owes_stamp = is_done;
    recording_end(&recording);
}

static void run_on_spare_stack(void *task)
{
    run(*(const struct task *)task, true);
}

static __attribute__((noinline)) void move_and_run(struct task task)
{
    spare_stack_call(run_on_spare_stack, &task);
}

void slow_path_run(bool (*step)(struct recording *, const struct hook_call *),
                   const struct hook_call *call)
{
    if (!HAS_SPARE_STACKS || stack_room_is_certain(call))
        run((struct task){step, call}, false);
    else
        move_and_run((struct task){step, call});
}

static void learn_on_spare_stack(void *code)
{
    lifecycle_learn_module((uintptr_t)code);
}

void slow_path_learn_module(uint64_t code)
{
    spare_stack_call(learn_on_spare_stack, (void *)code);
}

void slow_path_record(const struct hook_call *call)
{
    if (!this_thread.is_measuring) {
        slow_path_run(try_event, call);
        return;
    }
    /* The hooks are being timed. The quick tests may have failed for lack of this frame's unwind
     * rule, and a step puts that into the cache. */
    if (!CPU_CALLS_PUSH)
        unwind_step(&(struct machine_frame){.pc = call->site, .sp = call->sp, .fp = call->fp});
    overhead_spoil_batch();
}
