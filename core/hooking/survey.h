/* One pass over all of a module's code, which finds where instructions begin, where control may
 * arrive from afar, and which parts are functions. When in doubt it finds a way in too many. */
#ifndef CORE_HOOKING_SURVEY_H
#define CORE_HOOKING_SURVEY_H

#include "core/code/x86_instruction.h"
#include "core/hooking/plan.h"

enum instruction_kind {
    NO_INSTRUCTION,
    KIND_PLAIN,
    KIND_PADDING,
    KIND_IMPORT_LOAD,
    KIND_BRANCH,
    KIND_JUMP,
    KIND_INDIRECT_JUMP,
    KIND_TABLE_JUMP,
    KIND_RETURN,

    /* Those from here on work only where they are. */
    KIND_CALL,
    KIND_FIXED,
    KIND_BRANCH_TARGET, /* endbr64 */
    KIND_BREAKPOINT,    /* which is padding too */
    KIND_TRAP,
    /* A function of one byte, which has no room for any jump. All its callers are known, so it gets
     * its row as a library's function does. */
    KIND_LONE_RETURN,
};

/* Each byte of the code has a mark, whose low bits are the kind of instruction that begins there.
 */
enum {
    MARK_KIND = 15,
    MARK_PINNED = 16, /* control may arrive here otherwise than by a branch of the same part */
    MARK_CALLED = 32,
    MARK_TAKEN = 64,  /* something seems to hold this address */
    MARK_LEAKS = 128, /* a function that may jump to code without hooks, which returns for it */
};

#define NO_PART UINT32_MAX

struct part_facts {
    uint32_t owner;      /* the function that it is or belongs to, or NO_PART */
    uint32_t donates_to; /* the offset of such a neighbour, or 0 */
    uint8_t wants;
    bool is_function, is_instrumented;
    bool has_indirect_jump, has_computed_jump, has_table, has_own_address;
    bool is_cramped; /* it has too few bytes for its gates, and needs some of a neighbour's */
    bool is_branched_to, jumps_into_other;
};

struct survey {
    struct plan_input *input;
    struct plan_part *parts;
    uint32_t part_count;
    bool has_lone_return;
    uint8_t *marks;
    struct part_facts *facts;
    struct buffer marks_memory, facts_memory;
    struct buffer jumps, tables, labels; /* of what leaves a part, and of addresses that it takes */
};

/* False without memory. Needs survey_deinit either way. */
bool survey_init(struct survey *survey, struct plan_input *input);
void survey_deinit(struct survey *survey);

/* The index of the part that holds an offset, or NO_PART. */
uint32_t survey_part_at(const struct survey *survey, int64_t offset);

/* Where a call or jump leads, or what a load reads. It is the offset of an import if there is one
 * on the way, and otherwise that of code. */
struct destination {
    int64_t offset;
    enum import_kind import;
    bool is_known;
};

struct destination survey_destination(const struct survey *survey, uint32_t at,
                                      const struct x86_instruction *instruction);

static inline bool survey_holds(const struct survey *survey, int64_t offset)
{
    return (uint64_t)offset < survey->input->code.bytes;
}

static inline bool survey_decode(const struct survey *survey, uint32_t at,
                                 struct x86_instruction *instruction)
{
    struct span code = survey->input->code;
    return x86_decode((struct span){(const uint8_t *)code.data + at, code.bytes - at}, instruction);
}

#endif
