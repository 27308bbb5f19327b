/* Walks the stack of a stopped thread by the unwind tables, and finds the places at which signals
 * have interrupted it. One thread at a time. */
#ifndef TOOLS_CTL_ATTACH_LINUX_X86_STACK_WALK_H
#define TOOLS_CTL_ATTACH_LINUX_X86_STACK_WALK_H

#include <sys/user.h>

#include "core/format/attach_block.h"
#include "core/objects/eh_frame.h"
#include "tools/ctl/attach/linux/x86/remote.h"

enum { CACHED_RULES = 1024 };

/* Set `remote`, whose tables must have been copied, and leave the rest zero. It is good until the
 * modules are listed anew. */
struct stack_walk {
    const struct remote *remote;

    /* What the latest walk has found. */
    struct buffer frames;        /* of struct attach_frame */
    struct buffer interruptions; /* the address of each word that holds an interrupted pc */

    struct cached_rule {
        uint64_t pc, function;
        struct frame_rule rule;
    } rules[CACHED_RULES];
    uint64_t page_address;
    uint64_t page[PAGE_BYTES / 8];
};

void stack_walk_run(struct stack_walk *walk, const struct user_regs_struct *registers);
void stack_walk_deinit(struct stack_walk *walk);

static inline const struct attach_frame *walked_frames(const struct stack_walk *walk)
{
    return (const void *)walk->frames.data;
}

static inline size_t walked_frame_count(const struct stack_walk *walk)
{
    return walk->frames.bytes / sizeof(struct attach_frame);
}

/* The rule by which the frame is left, and the start of its function. That is 0 if the tables do
 * not have the frame. The result is good until the next call. */
const struct cached_rule *stack_walk_rule(struct stack_walk *walk,
                                          const struct attach_frame *frame);

/* Drops the runtime's frames around a watched function in which the thread waits. They need nothing
 * of the runtime's state. */
void stack_walk_skip_diversions(struct stack_walk *walk);

#endif
