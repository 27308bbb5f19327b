/* The functions that open and close frames by name. A zone is counted as a call. The callers that
 * another language reports are only parts of paths, and are not counted. */
#include "runtime/api/zones.h"

#include <trace/trace.h>

#include "core/base/utf8.h"
#include "runtime/hooking/hooked_modules.h"
#include "runtime/hooks/slow_path.h"
#include "runtime/record/thread_mode.h"
#include "runtime/state/failure.h"
#include "runtime/state/texts.h"

#define MORE_ZONES_NAME "(more zones)"
#define UNNAMED_ZONE_NAME "(unnamed zone)"

struct zone_call {
    struct hook_call call;
    /* The names that are still to be handled, since a step may have to start over halfway. */
    const char *const *names;
    size_t count;
    bool is_counted;
    uint64_t address; /* of the one frame to open, if it has no name */
};

#define API_CALL                                                                                   \
    {                                                                                              \
        .call_site = (uintptr_t)__builtin_return_address(0),                                       \
        .sp = CPU_CALLER_SP() - sizeof(uint64_t), .fp = CPU_CALLER_FP(), .is_bare = true,          \
        .is_api = true                                                                             \
    }

/* The address by which slots refer to the zone of this name. 0 if the step has to start over. */
static uint64_t address_of(struct recording *recording, const char *name)
{
    name = name && *name ? name : UNNAMED_ZONE_NAME;
    struct span text = {name, utf8_fitting_bytes(name, TEXT_LIMIT_BYTES)};
    uint32_t id = texts_find(FUNCTION_ZONE, text);
    if (id)
        return SLOT_ZONE_BIT | id;
    if (!recording_block(recording))
        return 0;
    if (name[text.bytes])
        texts_note_loss(LOSS_LONG_ZONE,
                        "the names of some zones are cut, since one may have 1,024 bytes");
    id = texts_add(FUNCTION_ZONE, text, TEXTS_LIMIT);
    if (!id) {
        texts_note_loss(LOSS_MANY_ZONES,
                        "some zones show as " MORE_ZONES_NAME ", since there may be 100,000 names");
        id = texts_add(FUNCTION_ZONE, span_of_text(MORE_ZONES_NAME), TEXTS_HARD_LIMIT);
    }
    if (!id)
        recording_fail("record", "a zone", "out of memory");
    return id ? SLOT_ZONE_BIT | id : 0;
}

/* Closes abandoned frames first. If only zones are open, a walk of the stack could find nothing, so
 * it is skipped. */
static bool settle(struct recording *recording, const struct hook_call *call)
{
    uint32_t depth = live_depth(recording->state);
    struct placement place;
    recording->owes_stamp = true;
    return (this_thread.record->stack.identity.is_own &&
            frames_root_zones(recording_frames(), depth) == depth) ||
           slow_path_settle(recording, call, &place);
}

static bool open_zones(struct recording *recording, const struct hook_call *call)
{
    struct zone_call *zones = (struct zone_call *)call;
    if (this_thread.variant == VARIANT_ASLEEP)
        return true;
    if (!settle(recording, call) || (!zones->is_counted && !recording_mark(recording)))
        return false;
    for (; zones->count; zones->count--) {
        uint64_t address = zones->names ? address_of(recording, *zones->names) : zones->address;
        if (!address || !recording_reserve_frame(recording) ||
            (zones->is_counted && !recording_stamp(recording)))
            return false;
        frame_fill_zone(&recording_frames()[live_depth(recording->state) + 1], address);
        recording->owes_stamp = true;
        if (!recording_put(recording,
                           zones->is_counted ? slot_timed(address, recording->ticks)
                                             : slot_untimed(SLOT_RESUME, address),
                           1))
            return false;
        /* A handler may have used the frame meanwhile, as fill_top_again in fast_paths.h
         * explains. */
        if (this_thread.is_detached)
            frame_fill_zone(&recording_frames()[live_depth(recording->state)], address);
        if (zones->names)
            zones->names++;
    }
    return true;
}

static bool close_zones(struct recording *recording, const struct hook_call *call)
{
    struct zone_call *zones = (struct zone_call *)call;
    if (this_thread.variant == VARIANT_ASLEEP)
        return true;
    if (!settle(recording, call) || !recording_stamp(recording))
        return false;
    for (; zones->count; zones->count--) {
        uint32_t depth = live_depth(recording->state);
        const struct live_frame *top = &recording_frames()[depth];
        if (!(top->flags & FRAME_ZONE) || frame_stands_for_missing(top))
            break;
        if (!recording_pop_to(recording, depth - 1))
            return false;
    }
    if (zones->count)
        slow_path_count_stray_exit(recording);
    return true;
}

HOOK void trace_zone_begin(const char *name)
{
    slow_path_run(open_zones, &(struct zone_call){API_CALL, &name, 1, true, 0}.call);
}

HOOK void trace_zone_end(void)
{
    slow_path_run(close_zones, &(struct zone_call){API_CALL, NULL, 1, true, 0}.call);
}

HOOK void trace_callers_begin(const char *const *names, size_t count)
{
    if (count)
        slow_path_run(open_zones, &(struct zone_call){API_CALL, names, count, false, 0}.call);
}

HOOK void trace_callers_end(size_t count)
{
    if (count)
        slow_path_run(close_zones, &(struct zone_call){API_CALL, NULL, count, false, 0}.call);
}

int trace_is_hooked(const void *function)
{
    const struct module *module = modules_find((uintptr_t)function);
    const struct hooked_module *hooked = module ? module->hooking : NULL;
    return hooked && hooked->trampolines.bytes;
}

uint64_t zones_innermost(void)
{
    if (!recording_is_on() || !this_thread.record || this_thread.variant == VARIANT_OFF ||
        this_thread.is_stale)
        return 0;
    uint32_t depth = live_depth(*this_thread.state);
    const struct live_frame *top = &recording_frames()[depth];
    return depth && !frame_stands_for_missing(top) ? top->function : 0;
}

HOOK void zones_begin_helping(uint64_t function)
{
    slow_path_run(open_zones, &(struct zone_call){API_CALL, NULL, 1, false, function}.call);
}

HOOK void zones_end_helping(void)
{
    slow_path_run(close_zones, &(struct zone_call){API_CALL, NULL, 1, false, 0}.call);
}
