/* The instructions of one part, called steps, with the hooks that belong at each. */
#ifndef CORE_HOOKING_STEPS_H
#define CORE_HOOKING_STEPS_H

#include "core/hooking/survey.h"

enum step_flag {
    STEP_PINNED = 1 << 0,
    STEP_TARGET = 1 << 1,    /* of a branch in the part */
    STEP_FOLLOWS = 1 << 2,   /* the step before goes on to it */
    STEP_FIXED = 1 << 3,     /* its bytes have to stay */
    STEP_FREE = 1 << 4,      /* padding that never runs */
    STEP_IS_INNER = 1 << 5,  /* a branch whose target is a step */
    STEP_IS_TAIL = 1 << 6,   /* a jump that leaves the function */
    STEP_HAS_ROW = 1 << 7,   /* a call or jump that is a library call */
    STEP_IS_CLOSED = 1 << 8, /* a call whose return gets a hook */

    /* The hooks that come before the instruction. */
    STEP_ENTERS = 1 << 9,
    STEP_EXITS = 1 << 10,
    STEP_CLOSES = 1 << 11,
    STEP_CHECKS_CALL = 1 << 12,

    /* What gates.h decides. A call that counts as moved stays, but is reached through a trampoline.
     */
    STEP_MOVED = 1 << 13,
    STEP_KEPT = 1 << 14,         /* moving it has proved to be of no use */
    STEP_SHORT_TARGET = 1 << 15, /* of a branch that stays, and cannot reach a trampoline */
};

struct step {
    uint32_t at;
    int32_t target; /* the index of a step, or the offset of a destination */
    /* For a gate that has room for only a short jump: where the long one lies. */
    uint32_t island;
    /* In the trampolines: where its gate leads, where branches to it lead, where the copy of a
     * branch ends, and its stub. */
    uint32_t gate_copy, copy, copy_end, stub;
    uint16_t flags;
    uint8_t bytes, kind, import;
    uint8_t gate_bytes, widenings;
    /* For a call whose stub has the hook of the entry: the bytes on the stack, with its own. */
    uint8_t late_entry_bytes;
    bool loses_result; /* of a call, before its return gets its hook */
    bool is_indirect, has_stray_island;
};

struct steps {
    const struct survey *survey;
    const struct plan_part *part;
    unsigned wants;
    bool reports_calls;        /* of the function itself */
    bool pushes_frame_pointer; /* with its first instruction; known only for a late entry */
    bool spares_prologue;      /* the caller of steps_list allows that, and learns if it is so */
    bool is_strict;            /* gates.h fails unless all jumps are proof against breakpoints */
    bool misses_library_call;  /* a hook that a library call needs had no room */
    struct step *first, *end;  /* one more, which is fixed, lies at `end` */
    uint32_t *index_at;        /* of the step that begins so far into the part */
    struct buffer memory;
    struct buffer spare;   /* for gates.c, as is the next */
    struct buffer donated; /* a bit for each byte of the code that others may use for an island */
    struct buffer loads;   /* pointers to the steps that load an import with a row */
};

/* Lists a part's steps, and gives them the hooks that `wants` asks for. The memory is reused from
 * one part to the next, and its `failed` tells of a lack of it. */
enum refusal steps_list(struct steps *steps, uint32_t part, unsigned wants);

/* The imports that a call through a register may lead to. Returns how many there are. */
enum { CALL_CANDIDATES = 8 };
size_t steps_candidates(const struct steps *steps, const struct step *call,
                        int32_t imports[CALL_CANDIDATES]);

static inline bool step_is_short_branch(const struct step *step)
{
    return (step->kind == KIND_JUMP || step->kind == KIND_BRANCH) && step->bytes < 5;
}

/* Whether a debugger may put a breakpoint at an offset. It puts none between functions. */
bool steps_may_break_at(const struct steps *steps, uint32_t offset);

/* The offset to which a direct jump or branch leads. */
static inline int64_t steps_direct_target(const struct steps *steps, const struct step *step)
{
    uint32_t end = step->at + step->bytes;
    const uint8_t *after = (const uint8_t *)steps->survey->input->code.data + end;
    int32_t distance = (after[-1] ^ 0x80) - 0x80;
    if (!step_is_short_branch(step))
        __builtin_memcpy(&distance, after - sizeof distance, sizeof distance);
    return (int64_t)end + distance;
}

#endif
