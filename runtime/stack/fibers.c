#include "runtime/stack/fibers.h"

#include "runtime/record/thread_mode.h"
#include "runtime/state/failure.h"
#include "runtime/state/lock.h"
#include "runtime/state/map.h"
#include "runtime/state/messages.h"
#include "runtime/state/modules.h"
#include "runtime/state/settings.h"
#include "runtime/state/this_process.h"
#include "runtime/threads/abandoned.h"

/* A stack is saved under its name, with this bit, if the program has given it one. Otherwise its
 * key is the stack pointer of its root, which is its first frame. */
#define NAMED_KEY ((uint64_t)1 << 63)

enum {
    /* How far a thread's first frame may lie from the top of its stack, besides the modules'
     * thread-local storage. The C library sets some more storage aside, but less than the smallest
     * stack. The second limit is for a walk that did not reach the first frame. */
    THREAD_START_REACH_BYTES = 12 << 10,
    UNSEEN_START_REACH_BYTES = 64 << 10,
    /* The kernel maps nothing else this near to the top of the first thread's stack. */
    MAIN_STACK_REACH_BYTES = 64 << 20,
    /* Two stacks whose roots lie in one block of this size use the same memory. */
    ROOT_BLOCK_BYTES = 1 << 10,
    /* How many bytes of frames are kept for fibers whose stack memory is gone or reused. A named
     * fiber's stack may only have been copied away, so it is likelier to come back. */
    KEPT_LOST_BYTES = 1 << 20,
    KEPT_COPIED_BYTES = 16 << 20,
};

static struct fibers *const fibers = &this_process.fibers;

/* A forked child has its parent's fibers, and may resume them. */
static struct {
    struct saved_set saved;
    size_t swept_bytes; /* how much was still saved after the last sweep */
    uint64_t last_stack_id;
    uint64_t main_stack_top;
    open_frames_finder *_Atomic find_open_frames;
} inherited;

void fibers_set_main_stack_top(uint64_t address)
{
    inherited.main_stack_top = address;
}

void fibers_find_open_frames_by(open_frames_finder *walk)
{
    inherited.find_open_frames = walk;
}

static bool is_on_main_stack(uint64_t sp)
{
    return sp && inherited.main_stack_top - sp <= MAIN_STACK_REACH_BYTES;
}

/* Whether a walk that found no frame ended on the thread's own stack. Generated code is taken to
 * run there. A fiber may mark its first frame as the outermost too, but that frame lies lower than
 * the thread's own. */
static bool ended_on_own_stack(struct thread *thread, const struct placement *place)
{
    if (place->end == UNWIND_NO_MODULE || place->end == UNWIND_FIBER_START)
        return place->end == UNWIND_NO_MODULE;
    bool is_outermost = place->end == UNWIND_OUTERMOST;
    uint64_t reach = modules_local_bytes() +
                     (is_outermost ? THREAD_START_REACH_BYTES : UNSEEN_START_REACH_BYTES);
    /* The main thread's storage is not on its stack, and a fiber's may lie just below it. */
    bool is_near_top = !is_on_main_stack(thread->stack.outermost_sp) &&
                       os_is_near_own_stack_top(place->high_sp, reach);
    if ((!is_near_top && !is_on_main_stack(place->high_sp)) ||
        (is_outermost && place->high_sp + NEAR_BYTES < thread->stack.outermost_sp))
        return false;
    if (is_outermost)
        thread->stack.outermost_sp = place->high_sp;
    return true;
}

/* The stack pointer of the first frame that is not a zone, or 0 if there is none. */
static uint64_t root_sp_of(const struct stack_view *view)
{
    uint32_t zones = frames_root_zones(view->frames, view->depth);
    return zones < view->depth ? frame_entry_sp(&view->frames[zones + 1]) : 0;
}

static struct stack_view view_of(const struct live_frame *frames, uint32_t depth,
                                 const struct stack_identity *identity)
{
    struct stack_view view = {frames, depth, identity->signal_depth, 0};
    if (identity->is_own && depth)
        view.reach_bytes =
            is_on_main_stack(root_sp_of(&view)) ? MAIN_STACK_REACH_BYTES : UNSEEN_START_REACH_BYTES;
    return view;
}

/* The caller has read `state` before this reads the frames, so the frames have room for that
 * depth. */
static struct stack_view view_of_thread(const struct thread *thread, uint64_t state)
{
    return view_of(thread->stack.frames, thread->stack.was_taken ? 0 : live_depth(state),
                   &thread->stack.identity);
}

/* Whether the stack may have run while the hooks were patched out. */
static bool is_out_of_date(const struct saved_stack *stack)
{
    return stack->identity.armings != tracing.armings;
}

static bool is_on_stack(const struct saved_stack *stack, const struct hook_call *call,
                        struct placement *place)
{
    if (!stack || (stack->key & NAMED_KEY) || is_out_of_date(stack))
        return false;
    struct stack_view view = view_of(stack->frames, stack->depth, &stack->identity);
    struct placement found = locate(&view, call);
    if (found.is_found)
        *place = found;
    return found.is_found;
}

/* A fiber may have moved here from a thread that has run no hook since, and so still holds the
 * fiber's frames. This takes them from that thread. */
static struct saved_stack *take_from_other_thread(const struct hook_call *call,
                                                  struct placement *place)
{
    for (struct thread *other = fibers->threads_on_fibers; other;
         other = other->stack.next_on_fiber) {
        struct stack_view view = view_of_thread(other, other->live->state);
        if (other == this_thread.record || other->status == THREAD_FREE || view.depth == 0 ||
            other->stack.identity.name || other->live->armings != tracing.armings)
            continue;
        uint64_t root_sp = root_sp_of(&view);
        if (root_sp + NEAR_BYTES < place->low_sp || root_sp > place->high_sp + NEAR_BYTES)
            continue;
        struct placement found = locate(&view, call);
        if (!found.is_found || found.is_guess)
            continue;
        struct saved_stack *stack =
            saved_stack_create(view.frames, view.depth, other->stack.identity);
        if (stack) {
            other->stack.frames[view.depth] = (struct live_frame){0};
            other->stack.was_taken = true;
            *place = found;
        }
        return stack;
    }
    return NULL;
}

/* Finds the saved stack that the call runs on, and takes it out of the set. Its root lies within
 * the walk that `place` describes, or just beyond either end. With the lock. */
static struct saved_stack *take_stack_of(const struct hook_call *call, struct placement *place)
{
    struct saved_stack *stack = this_thread.record->stack.saved_own_stack;
    if (is_on_stack(stack, call, place)) {
        this_thread.record->stack.saved_own_stack = NULL;
        return stack;
    }
    stack = is_tail_exit(call) ? saved_set_before(&inherited.saved, call->sp) : NULL;
    if (is_on_stack(stack, call, place))
        return saved_set_remove(&inherited.saved, stack->key);
    uint64_t high_sp = place->high_sp;
    for (uint64_t key = place->low_sp; (stack = saved_set_from(&inherited.saved, key));
         key = stack->key + 1) {
        if (is_on_stack(stack, call, place))
            return saved_set_remove(&inherited.saved, stack->key);
        if (stack->key > high_sp)
            break;
    }
    return take_from_other_thread(call, place);
}

static void abandon(struct saved_stack *stack)
{
    if (stack)
        abandoned_add(stack->identity.id);
    saved_stack_destroy(stack);
}

/* Forgets fibers that were abandoned. The program does not say when that happens, but such a
 * fiber's stack is then unmapped or goes to a later fiber. Of these, only the ones that ran last
 * are kept. Every other saved fiber holds memory of the program's own, which bounds their number.
 * With the lock. */
static void sweep(void)
{
    struct map used_blocks = {0};
    size_t lost_bytes = 0, copied_bytes = 0;
    for (struct saved_stack *stack = inherited.saved.youngest, *older; stack; stack = older) {
        older = stack->older;
        struct stack_view view = view_of(stack->frames, stack->depth, &stack->identity);
        uint64_t root_sp = root_sp_of(&view);
        bool is_mapped = !root_sp || os_is_readable(root_sp);
        uint64_t *users = is_mapped ? map_at(&used_blocks, root_sp / ROOT_BLOCK_BYTES + 1) : NULL;
        if (is_mapped && (!users || ++*users == 1))
            continue;
        bool may_be_copied = is_mapped && stack->identity.name;
        size_t *bytes = may_be_copied ? &copied_bytes : &lost_bytes;
        *bytes += saved_stack_bytes(stack);
        if (*bytes <= (may_be_copied ? KEPT_COPIED_BYTES : KEPT_LOST_BYTES))
            continue;
        abandon(saved_set_remove(&inherited.saved, stack->key));
        if (!fibers->has_warned_of_forgetting)
            message_post(TO_TRACE, "many fibers never ended and have lost their stacks, so the "
                                   "oldest were forgotten; if one of those runs again, its paths "
                                   "lack its earlier frames");
        fibers->has_warned_of_forgetting = true;
    }
    map_deinit(&used_blocks);
    inherited.swept_bytes = inherited.saved.bytes;
}

/* Saves the frames of the stack that the thread is leaving. An earlier stack with the same key must
 * have been abandoned. With the lock. */
static void save_current(const struct recording *recording)
{
    struct thread *thread = this_thread.record;
    if (!thread->stack.identity.is_own)
        thread_stack_leave_fiber(thread);
    struct stack_view view = view_of_thread(thread, recording->state);
    if (view.depth == 0 || this_thread.variant == VARIANT_ASLEEP)
        return;
    if (inherited.saved.bytes > inherited.swept_bytes + inherited.swept_bytes / 2 + KEPT_LOST_BYTES)
        sweep();
    thread->stack.identity.armings = this_thread.armings;
    struct saved_stack *stack = saved_stack_create(view.frames, view.depth, thread->stack.identity);
    if (!stack) {
        recording_fail("record", "a fiber", "out of memory");
    } else if (thread->stack.identity.is_own && !thread->stack.identity.name) {
        saved_stack_destroy(thread->stack.saved_own_stack);
        thread->stack.saved_own_stack = stack;
    } else {
        stack->key = thread->stack.identity.name ? thread->stack.identity.name | NAMED_KEY
                                                 : root_sp_of(&view);
        abandon(saved_set_remove(&inherited.saved, stack->key));
        saved_set_insert(&inherited.saved, stack);
    }
}

static bool push_frames(struct recording *recording, const struct saved_stack *stack)
{
    recording_frames()[0] = stack->frames[0];
    for (uint32_t depth = 1; depth <= stack->depth; depth++) {
        const struct live_frame *frame = &stack->frames[depth];
        if (!recording_reserve_frame(recording))
            return false;
        recording_frames()[depth] = *frame;
        if (!recording_put(recording, frame_resume_slot(frame), 1))
            return false;
    }
    return true;
}

/* Records a switch of stacks, and gives the thread the frames of `stack`, or none if that is NULL.
 * The caller has blocked signals and saved the old frames. */
static bool switch_to(struct recording *recording, struct stack_identity identity,
                      struct saved_stack *stack)
{
    struct thread *thread = this_thread.record;
    thread->live->switches += identity.id != thread->stack.identity.id && this_thread.epoch_ticks;
    bool done = recording_mark(recording) &&
                recording_put(recording, slot_untimed(SLOT_SWITCH, identity.id),
                              -(int64_t)live_depth(recording->state));
    recording_frames()[0] = (struct live_frame){0};
    done = done && (!stack || push_frames(recording, stack));
    recording->owes_stamp = true;
    saved_stack_destroy(stack);

    thread->stack.was_taken = false;
    thread->stack.identity = identity;
    if (!identity.is_own && !this_thread.is_detached && settings_are_dormant() &&
        !atomic_exchange(&fibers->has_warned_of_missing, true))
        message_post(
            TO_TRACE,
            "paths on fibers lack the frames that were entered while the process was dormant");
    if (!identity.is_own) {
        lock_take(&fibers->lock);
        thread->stack.next_on_fiber = fibers->threads_on_fibers;
        fibers->threads_on_fibers = thread;
        lock_release(&fibers->lock);
    }
    return done;
}

bool fibers_resume(struct recording *recording, struct saved_stack *stack)
{
    return recording_block(recording) && switch_to(recording, stack->identity, stack);
}

static uint32_t count_open_frames(const struct hook_call *call)
{
    return inherited.find_open_frames ? inherited.find_open_frames(call, NULL, 0) : 0;
}

/* Makes a saved stack of the calls that are open around this one, if there are any. */
static struct saved_stack *find_open_frames(const struct hook_call *call, struct placement *place)
{
    uint32_t depth = count_open_frames(call);
    struct saved_stack *stack =
        depth ? saved_stack_create(NULL, depth, (struct stack_identity){.armings = tracing.armings})
              : NULL;
    if (stack && inherited.find_open_frames(call, stack->frames, depth) == depth) {
        stack->identity.signal_depth = frames_lowest_handler(stack->frames, depth);
        if (is_on_stack(stack, call, place))
            return stack;
    }
    saved_stack_destroy(stack);
    return NULL;
}

bool fibers_place(struct recording *recording, const struct hook_call *call,
                  struct placement *place)
{
    struct thread *thread = this_thread.record;
    struct stack_view view = view_of_thread(thread, recording->state);
    *place = locate(&view, call);
    bool is_own = !place->is_found && ended_on_own_stack(thread, place);
    if (is_own && thread->stack.identity.is_own && !thread->stack.saved_own_stack &&
        !count_open_frames(call)) {
        place->is_found = true;
        place->depth = frames_root_zones(view.frames, view.depth);
    }
    if (place->is_found)
        return true;
    if (!recording_block(recording))
        return false;

    lock_take(&fibers->lock);
    struct saved_stack *stack = take_stack_of(call, place);
    const struct saved_stack *own = thread->stack.saved_own_stack;
    /* A walk cannot find a stack that has only zones, but here it is known to be the thread's
     * own. */
    if (!stack && is_own && own && frames_root_zones(own->frames, own->depth)) {
        stack = thread->stack.saved_own_stack;
        thread->stack.saved_own_stack = NULL;
        place->is_found = true;
        place->depth = frames_root_zones(own->frames, own->depth);
    }
    bool is_new = !stack;
    stack = is_new ? find_open_frames(call, place) : stack;
    /* A name from trace_fiber_switch belongs to the stack on which the next call turns up. */
    uint64_t name = view.depth ? 0 : thread->stack.identity.name;
    bool stays = !stack && (call->is_exit || (thread->stack.identity.name && !is_own));
    struct stack_identity identity = {.is_own = is_own};
    if (!stays) {
        save_current(recording);
        identity = stack ? stack->identity : identity;
        identity.is_own = is_new ? is_own : identity.is_own;
        identity.id = !is_new || is_own ? identity.id : ++inherited.last_stack_id;
        identity.name = name;
    }
    lock_release(&fibers->lock);

    if (!stack) {
        place->is_found = !call->is_exit;
        place->depth = stays ? frames_root_zones(view.frames, view.depth) : 0;
    }
    if (is_new && !stays && is_own)
        thread_stack_drop_saved(thread);
    return stays || switch_to(recording, identity, stack);
}

bool fibers_switch_by_name(struct recording *recording, uint64_t name)
{
    if (!recording_block(recording))
        return false;
    lock_take(&fibers->lock);
    save_current(recording);
    struct saved_stack *stack = name ? saved_set_remove(&inherited.saved, name | NAMED_KEY) : NULL;
    if (!name) {
        stack = this_thread.record->stack.saved_own_stack;
        this_thread.record->stack.saved_own_stack = NULL;
    }
    if (name && stack && is_out_of_date(stack)) {
        abandon(stack);
        stack = NULL;
    }
    struct stack_identity identity = {.name = name, .is_own = !name};
    identity.id = name && !stack ? ++inherited.last_stack_id : 0;
    lock_release(&fibers->lock);
    return switch_to(recording, stack ? stack->identity : identity, stack);
}

/* A destructor that ran after fibers_leave_thread may have left the record on a fiber. */
void fibers_begin_thread(struct thread *thread)
{
    thread_stack_drop_saved(thread);
    lock_take(&fibers->lock);
    thread_stack_leave_fiber(thread);
    lock_release(&fibers->lock);
}

bool fibers_leave_thread(struct recording *recording)
{
    struct thread *thread = this_thread.record;
    if (!recording_block(recording) ||
        (!thread->stack.identity.is_own && !fibers_switch_by_name(recording, 0)))
        return false;
    thread_stack_drop_saved(thread);
    uint32_t depth = live_depth(recording->state);
    if (depth && this_thread.variant != VARIANT_ASLEEP)
        thread->live->repairs += depth - frame_stands_for_missing(&recording_frames()[1]);
    return recording_stamp(recording) && recording_pop_to(recording, 0);
}

void fibers_drop_if_torn(void)
{
    if (lock_is_held(&fibers->lock))
        inherited.saved = (struct saved_set){0};
}
