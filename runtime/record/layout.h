/* The offsets and constants that the hooks in assembly need. hooks/x86/layout_check.c checks them
 * against the C types when it is compiled. */
#ifndef RUNTIME_RECORD_LAYOUT_H
#define RUNTIME_RECORD_LAYOUT_H

/* In struct hook_state. */
#define OFFSET_VARIANT 0
#define OFFSET_TOP_LIMIT 4
#define OFFSET_COUNTED_LIMIT 8
#define OFFSET_BUFFER_MASK 12
#define OFFSET_BUFFER 16
#define OFFSET_FRAMES 24
#define OFFSET_STATE 32
#define OFFSET_EPOCH_TICKS 40
#define OFFSET_SLOT_LIMIT 48
#define OFFSET_FENCE_TICKS 52
#define OFFSET_STACK_ONLY_LIMIT 56
#define OFFSET_BEAT 60
#define OFFSET_RESTART 64
#define OFFSET_RESTART_TICKS 72
#define OFFSET_TIMES_IN_C 80
#define OFFSET_IS_COUNTING 94
#define OFFSET_FENCED_RESTART 112
#define OFFSET_TRIAL_FENCES 120
#define OFFSET_TRIAL_TICKS 124

/* In struct hook_mode_page. */
#define PAGE_BEAT 4

/* In struct fused_site, and from the start of the last one to its struct fused_effect. */
#define SITE_SITE 8
#define SITE_NEXT 16
#define SITE_FUNCTION 24
#define SITE_BAR 32
#define SITE_COUNT 37
#define SITE_IS_EXIT 38
#define SITE_SLOT 40
#define SITE_STEP 48
#define SITE_EARLY_STEP 56
#define SITE_EARLY_SITE 64
#define SITE_BEGINS_FUNCTION 68
#define SITE_PARENT 72
#define SITE_WORDS 80
#define FUSED_BUCKET_MASK 0x1fffc

/* The most frames that a series may close and open, to have a hook of its own shape. */
#define MOST_CLOSED 5
#define MOST_OPENED 8

/* In struct live_frame. */
#define FRAME_FUNCTION 0
#define FRAME_CALL_SITE 8
#define FRAME_SP 16
#define FRAME_HOOK_SITE 24
#define FRAME_FLAGS 28
#define FRAME_ENTRY_SP_HIGH 30
#define FRAME_ENTRY_SP_LOW 32
#define FRAME_LAST_SITE 36
#define FRAME_BYTES 40
/* A multiplication by the first and a shift by the second divide by FRAME_BYTES. */
#define RECIPROCAL_OF_FRAME_BYTES 0xcccccccd
#define RECIPROCAL_SHIFT 37

#define IS_PLAIN 1
#define IS_SELECTIVE 3
#define IS_STACK_ONLY 6
#define TO_KEEP_STACKS 2
#define IS_VACANT (-1)
#define IS_INLINED 1
#define IS_MOVED 2
#define IS_SIGNAL 4
#define IS_UNTIMED 8
#define IS_ZONE 16
#define HAS_JUMPED 64
#define IS_UNWATCHED 512
#define IS_FORKED 0
#define LAST_TICK_OF_EPOCH 0x7fff
#define COUNTED_BITS 0xc000
#define DEPTH_BITS 0x8008
#define SHORTCUT_OFFSET_MASK 0x1fff8

#define CACHED_RULE_ORDER 14
#define CACHED_RULE_BITS 30
#define IS_RULE_FROM_FP 9

/* In struct trampolines, and of core/hooking/plan.h. */
#define TRAMPOLINES_NEXT 0
#define TRAMPOLINES_CODE 24
#define TRAMPOLINES_CODE_BYTES 32
#define TRAMPOLINES_WATCHED 72
#define TRAMPOLINES_IS_CURRENT 80
#define FIRST_NUMBER 11
#define SECOND_NUMBER 18
#define IS_TO_HOOKED 1

/* Functions may go on jumping to each other for ever, as an interpreter's do. Past so many frames
 * for one return address, each takes the place of the one before. */
#define MOST_IN_CHAIN 8

/* Of a tap's word, and in struct tap, quick_values and quick_number. */
#define TAP_RECORDS_CALL 32
#define TAP_UNIT_ORDER 6
#define TAP_ADDRESS 0
#define TAP_SITES 8
#define TAP_RESULT 32
#define TAP_ARGUMENTS 168
#define VALUES_ROOM 0
#define VALUES_STEP 8
#define VALUES_LAST_SLOT 16
#define VALUES_NUMBERS 24
#define NUMBER_MASK 8
#define NUMBER_BYTES 16
#define WORD_BITS 0x8020

#define RESTART_SIGNATURE 0x53053053

#define BARE_SITE_ORDER 15

/* How far a frame may lie above its callee for the quick test to look at it. */
#define NEAR_BYTES 4096

#endif
