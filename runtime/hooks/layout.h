/* The offsets and constants that the hooks in assembly need. x86/hooks.c holds them against the C
 * types. */
#ifndef RUNTIME_HOOKS_LAYOUT_H
#define RUNTIME_HOOKS_LAYOUT_H

#define LOCAL_VARIANT 0
#define LOCAL_TOP_LIMIT 4
#define LOCAL_COUNTED_LIMIT 8
#define LOCAL_BUFFER_MASK 12
#define LOCAL_BUFFER 16
#define LOCAL_FRAMES 24
#define LOCAL_STATE 32
#define LOCAL_EPOCH_TICKS 40
#define LOCAL_SLOT_LIMIT 48
#define LOCAL_KEEPING_LIMIT 56

#define FRAME_FUNCTION 0
#define FRAME_CALL_SITE 8
#define FRAME_SP 16
#define FRAME_HOOK_SITE 24
#define FRAME_FLAGS 28
#define FRAME_ENTRY_SP 32
#define FRAME_BYTES 40

#define IS_PLAIN 1
#define IS_SELECTIVE 3
#define IS_KEEPING 6
#define TO_KEEP_STACKS 2
#define IS_VACANT (-1)
#define IS_INLINED 1
#define IS_MOVED 2
#define IS_UNTIMED 8
#define LAST_TICK_OF_EPOCH 0x7fff
#define COUNTED_BITS 0xc000
#define SHORTCUT_OFFSET_MASK 0x1fff8

#define BARE_SITE_ORDER 15

/* How far a frame may lie above its callee for the quick test to look at it. */
#define NEAR_BYTES 4096

#endif
