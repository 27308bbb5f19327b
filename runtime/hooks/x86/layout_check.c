/* Holds the numbers of record/layout.h, which the assembly uses, against the C types. */
#include "runtime/functions/taps.h"
#include "runtime/platform/trampolines.h"
#include "runtime/record/this_thread.h"
#include "runtime/state/fused_sites.h"
#include "runtime/state/hook_mode.h"
#include "runtime/state/policy.h"

#define AGREES(a, b) _Static_assert((long)(a) == (long)(b), #b " is out of date")
AGREES(offsetof(struct hook_state, variant), OFFSET_VARIANT);
AGREES(offsetof(struct hook_state, top_limit), OFFSET_TOP_LIMIT);
AGREES(offsetof(struct hook_state, counted_limit), OFFSET_COUNTED_LIMIT);
AGREES(offsetof(struct hook_state, buffer_mask), OFFSET_BUFFER_MASK);
AGREES(offsetof(struct hook_state, buffer), OFFSET_BUFFER);
AGREES(offsetof(struct hook_state, frames), OFFSET_FRAMES);
AGREES(offsetof(struct hook_state, state), OFFSET_STATE);
AGREES(offsetof(struct hook_state, epoch_ticks), OFFSET_EPOCH_TICKS);
AGREES(offsetof(struct hook_state, slot_limit), OFFSET_SLOT_LIMIT);
AGREES(offsetof(struct hook_state, stack_only_limit), OFFSET_STACK_ONLY_LIMIT);
AGREES(offsetof(struct live_frame, function), FRAME_FUNCTION);
AGREES(offsetof(struct live_frame, call_site), FRAME_CALL_SITE);
AGREES(offsetof(struct live_frame, sp), FRAME_SP);
AGREES(offsetof(struct live_frame, hook_site), FRAME_HOOK_SITE);
AGREES(offsetof(struct live_frame, flags), FRAME_FLAGS);
AGREES(offsetof(struct live_frame, entry_sp_high), FRAME_ENTRY_SP_HIGH);
AGREES(offsetof(struct hook_state, restart_ticks), OFFSET_RESTART_TICKS);
AGREES(RULE_CACHE_ORDER, CACHED_RULE_ORDER);
AGREES(RULE_BITS, CACHED_RULE_BITS);
AGREES(RULE_FROM_FP, IS_RULE_FROM_FP);
AGREES(offsetof(struct live_frame, entry_sp_low), FRAME_ENTRY_SP_LOW);
AGREES(offsetof(struct live_frame, last_site), FRAME_LAST_SITE);
AGREES(offsetof(struct hook_state, fence_ticks), OFFSET_FENCE_TICKS);
AGREES(offsetof(struct hook_state, restart), OFFSET_RESTART);
AGREES(CPU_RESTART_SIGNATURE, RESTART_SIGNATURE);
AGREES(offsetof(struct hook_state, beat), OFFSET_BEAT);
AGREES(offsetof(struct hook_state, times_in_c), OFFSET_TIMES_IN_C);
AGREES(offsetof(struct hook_mode_page, is_counting), 1);
AGREES(offsetof(struct hook_mode_page, beat), PAGE_BEAT);
AGREES(offsetof(struct fused_site, site), SITE_SITE);
AGREES(offsetof(struct fused_site, next), SITE_NEXT);
AGREES(offsetof(struct fused_site, function), SITE_FUNCTION);
AGREES(offsetof(struct fused_site, bar), SITE_BAR);
AGREES(offsetof(struct fused_site, count), SITE_COUNT);
AGREES(offsetof(struct fused_site, is_exit), SITE_IS_EXIT);
AGREES(offsetof(struct fused_site, shaped_hook), 0);
#define IN_EFFECT(member) (sizeof(struct fused_site) + offsetof(struct fused_effect, member))
AGREES(IN_EFFECT(slot), SITE_SLOT);
AGREES(IN_EFFECT(step), SITE_STEP);
AGREES(IN_EFFECT(early_step), SITE_EARLY_STEP);
AGREES(IN_EFFECT(early_site), SITE_EARLY_SITE);
AGREES(IN_EFFECT(begins_function), SITE_BEGINS_FUNCTION);
AGREES(IN_EFFECT(parent), SITE_PARENT);
AGREES(IN_EFFECT(words), SITE_WORDS);
AGREES((FUSED_BUCKETS - 1) * FUSED_BUCKET_CODE_BYTES, FUSED_BUCKET_MASK);
AGREES(FRAME_SIGNAL, IS_SIGNAL);
AGREES(SLOT_UNTIMED_BIT | SLOT_DEPTH, DEPTH_BITS);
AGREES(FRAME_MOVED, IS_MOVED);
AGREES(sizeof(struct live_frame), FRAME_BYTES);
AGREES(FRAME_BYTES / sizeof(uint64_t), SLOT_WORDS_PER_FRAME);
AGREES(VARIANT_PLAIN, IS_PLAIN);
AGREES(VARIANT_SELECTIVE, IS_SELECTIVE);
AGREES(VARIANT_STACK_ONLY, IS_STACK_ONLY);
AGREES(HOOK_MODE_KEEP_STACKS, TO_KEEP_STACKS);
AGREES(VACANT_SLOT, IS_VACANT);
AGREES(FRAME_INLINED, IS_INLINED);
AGREES(FRAME_UNTIMED, IS_UNTIMED);
AGREES(FRAME_JUMPED, HAS_JUMPED);
AGREES(SLOT_LOW_MASK, LAST_TICK_OF_EPOCH);
AGREES(SLOT_COUNTED_BITS, COUNTED_BITS);
AGREES(sizeof policy_untimed - sizeof *policy_untimed, SHORTCUT_OFFSET_MASK);
AGREES(FRAME_ZONE, IS_ZONE);
AGREES(FRAME_UNWATCHED, IS_UNWATCHED);
AGREES(HOOK_MODE_FORKED, IS_FORKED);
AGREES(offsetof(struct trampolines, next), TRAMPOLINES_NEXT);
AGREES(offsetof(struct trampolines, code), TRAMPOLINES_CODE);
AGREES(offsetof(struct trampolines, code_bytes), TRAMPOLINES_CODE_BYTES);
AGREES(offsetof(struct trampolines, watched), TRAMPOLINES_WATCHED);
AGREES(offsetof(struct trampolines, is_current), TRAMPOLINES_IS_CURRENT);
AGREES(FIRST_NUMBER_AT, FIRST_NUMBER);
AGREES(SECOND_NUMBER_AT, SECOND_NUMBER);
AGREES(JUMP_TO_HOOKED, IS_TO_HOOKED);
_Static_assert(HOOK_KINDS == 11, "patched_hooks.S has a hook of each kind");
AGREES(offsetof(struct hook_state, is_counting), OFFSET_IS_COUNTING);
AGREES(offsetof(struct hook_state, fenced_restart), OFFSET_FENCED_RESTART);
AGREES(offsetof(struct hook_state, trial_fences), OFFSET_TRIAL_FENCES);
AGREES(offsetof(struct hook_state, trial_ticks), OFFSET_TRIAL_TICKS);
AGREES(TAP_WITH_CALL, TAP_RECORDS_CALL);
AGREES(TAP_UNIT, 1 << TAP_UNIT_ORDER);
AGREES(offsetof(struct tap, address), TAP_ADDRESS);
AGREES(offsetof(struct tap, sites), TAP_SITES);
AGREES(offsetof(struct tap, quick_result), TAP_RESULT);
AGREES(offsetof(struct tap, quick_arguments), TAP_ARGUMENTS);
AGREES(offsetof(struct quick_values, room), VALUES_ROOM);
AGREES(offsetof(struct quick_values, step), VALUES_STEP);
AGREES(offsetof(struct quick_values, last_slot), VALUES_LAST_SLOT);
AGREES(offsetof(struct quick_values, numbers), VALUES_NUMBERS);
AGREES(offsetof(struct quick_number, mask), NUMBER_MASK);
AGREES(sizeof(struct quick_number), NUMBER_BYTES);
AGREES(SLOT_UNTIMED_BIT | SLOT_WORD, WORD_BITS);
AGREES(SLOT_UNTIMED_BIT | SLOT_WORD_TOP, WORD_BITS + 1);
