/* Works out how to put hooks into a module of x86-64 code that was built without any.
 *
 * Where a hook belongs, a few instructions move to a trampoline, which calls the hook, runs them
 * and jumps back. A jump to the trampoline, the gate, takes their place. Calls never move, so all
 * return addresses stay the program's own. The plan changes nothing, and its owner writes it. */
#ifndef CORE_HOOKING_PLAN_H
#define CORE_HOOKING_PLAN_H

#include "core/base/buffer.h"
#include "core/format/refusals.h"
#include "core/hooking/origins.h"

/* A trampoline steps over the red zone, pushes one word, and calls a hook, which has to keep every
 * register and the flags. Most words are distances from the hook's return address. */
enum hook_kind {
    HOOK_ENTER,    /* to the function, or for a library call to its import */
    HOOK_EXIT,     /* unused */
    HOOK_JUMP,     /* to the target of a tail jump, or one of the two constants below */
    HOOK_JUMP_TO,  /* the address to which an indirect jump is about to go */
    HOOK_RETURNED, /* to the return address of a call that may have left frames open */
    /* The same, where the next instruction was another call, which has just been made. */
    HOOK_RETURNED_AND_CALLED,
    /* The address that is about to be called. The distances to an import that it may have come
     * from, and to the call's return address, lie at the two places below. */
    HOOK_CALLING,
    /* To a function that has made its first call, or set its frame pointer, before its hook. The
     * bytes that it has put on the stack lie at the first place below. At the second is 1 if it
     * began by pushing the frame pointer. */
    HOOK_ENTERED_AND_CALLED,
    /* These three have the word of a tap. */
    HOOK_ARGUMENTS,
    HOOK_RESULT,
    HOOK_DIVERTED, /* it does the function's work, by calling DIVERTED_ORIGINAL_AT */
    HOOK_KINDS,
};

enum { JUMP_TO_UNHOOKED = 0, JUMP_TO_HOOKED = 1 };

/* Two further numbers of 32 bits may lie at these distances from a hook's return address. */
enum { FIRST_NUMBER_AT = 11, SECOND_NUMBER_AT = 18 };

/* A tap's word is its number times TAP_UNIT, plus how many words the function has pushed. With
 * TAP_WITH_CALL, the hook for the arguments also records the entry, and the other one the exit. */
enum { TAP_DEPTHS = 32, TAP_WITH_CALL = TAP_DEPTHS, TAP_UNIT = 2 * TAP_DEPTHS };
enum { DIVERTED_ORIGINAL_AT = 10 };

enum part_flag {
    PART_IS_NAMED = 1,     /* a symbol says that it is a function */
    PART_IS_FRAGMENT = 2,  /* a symbol or the unwind tables say that it is split off a function */
    PART_IS_FOREIGN = 4,   /* it is neither, like a program's first instructions */
    PART_HAS_TABLE = 8,    /* the landings have the cases of a jump table that it reads */
    PART_HAS_HANDLER = 16, /* of Windows, whose catch blocks take the address to resume at */
};

/* Code at consecutive addresses. */
struct plan_part {
    uint32_t start, bytes;
    uint8_t flags;
    uint8_t refusal; /* the plan leaves a part alone that has one, and gives others one */
    /* The plan sets these two if the part is a function with hooks, or belongs to one. */
    bool is_hooked;
    uint32_t function;
    uint8_t missed; /* the WANTS_TAP bits that the function had no room for */
};

enum import_kind {
    NO_IMPORT,
    IMPORT_WITHOUT_ROW,
    IMPORT_WITH_ROW,
    IMPORT_WITHOUT_RETURN, /* it has a row too */
    IMPORT_OF_HOOKED,      /* the function reports its own calls */
    IMPORT_OF_LONE,        /* no import, but a function that survey.h treats like one */
    IMPORT_OF_HOOK,        /* code that uses this is instrumented */
};

/* frame_at gives equal numbers for places from which a stack is unwound in the same way. */
enum { FRAME_UNKNOWN = 0, FRAME_EMPTY = 1 };

enum {
    WANTS_CALLS = 1,
    WANTS_LIBRARY_CALLS = 2,
    WANTS_ARGUMENTS = 4,
    WANTS_RESULT = 8,
    WANTS_DIVERSION = 16,
    WANTS_TAP = WANTS_ARGUMENTS | WANTS_RESULT | WANTS_DIVERSION,
};

/* A module. Its offsets count from `address`. */
struct plan_input {
    uint64_t address;
    struct span code;       /* as it was built */
    struct buffer parts;    /* of struct plan_part, in order and without overlap */
    struct buffer landings; /* uint32_t offsets to which control comes from outside the code */
    struct buffer pointers; /* uint32_t offsets whose addresses the module's data seems to hold */
    bool has_fixed_address; /* so that instructions may hold addresses as constants */
    bool marks_jumps;       /* with a prefix, so that Windows takes none for an epilogue */
    bool has_room_below;    /* for hops at the distance whose last byte is a breakpoint */
    bool has_split_stack;   /* the plan sets this, and must then not be written */
    uint32_t mapping_unit_bytes; /* the trampolines will begin at a multiple of this */

    uint64_t imports_address;
    struct buffer imports; /* an enum import_kind in one byte, for each word from that address */

    void *context;
    /* The bytes from an address to the end of the constants there. */
    struct span (*constants_at)(void *context, uint64_t address);
    uint64_t (*frame_at)(void *context, uint64_t address);
    unsigned (*wants)(void *context, uint64_t function);
    /* The number of a function's or an import's tap, or 0. It may be NULL if there are none. */
    uint32_t (*tap_at)(void *context, uint64_t address);
};

enum { LONGEST_PATCH_BYTES = 8 };

/* New bytes for the module's code. Those of one part work only together. */
struct plan_patch {
    uint32_t at;
    uint8_t bytes;
    bool leads_out;  /* its last four bytes are a distance to a trampoline */
    uint8_t covered; /* a bit for each byte of that distance at which an instruction began */
    uint8_t code[LONGEST_PATCH_BYTES], before[LONGEST_PATCH_BYTES];
};

/* A library call whose return gets a hook. */
struct plan_call {
    uint32_t return_at;
    int32_t import;
};

/* A gate that has room for only a short jump leads to a long one, its island. A stray island lies
 * where the unwind tables are not those of its gate. */
struct plan_stray {
    uint32_t at, gate;
};

struct plan {
    struct buffer trampolines;  /* they begin with room for the address of each kind of hook */
    struct buffer origins;      /* of uint64_t, as origins.h describes */
    struct buffer patches;      /* of struct plan_patch */
    struct buffer calls;        /* of struct plan_call */
    size_t function_call_count; /* those of fragments follow, and both runs are in rising order */
    struct buffer strays;       /* of struct plan_stray */
    /* A bit for each byte of the code. It is set where a tail jump may leave a frame open: at the
     * functions that have hooks, their labels, and the return addresses that have one. */
    struct buffer watched;
    struct buffer links;        /* uint32_t offsets of the trampolines' distances to the module */
    int64_t hops_at;            /* a hop lies at this offset plus that of its jump's end */
    uint32_t functions, hooked; /* how many were wanted, and how many of those have hooks */
};

/* False without memory. The plan needs plan_deinit either way. */
bool plan_make(struct plan *plan, struct plan_input *input);
void plan_deinit(struct plan *plan);

/* The library call with this return address, or NULL. */
const struct plan_call *plan_call_before(const struct plan *plan, uint64_t return_at);

/* Settles the distances, once it is known how far the trampolines lie from input->address. Hops
 * serve their purpose if that is a hops_distance less hops_at. */
void plan_place(struct plan *plan, int32_t distance);

/* The part that holds an offset, or NULL. */
const struct plan_part *plan_part_at(const struct buffer *parts, int64_t offset);

static inline void plan_watch(struct plan *plan, uint32_t offset)
{
    plan->watched.data[offset / 8] |= (uint8_t)(1 << offset % 8);
}

static inline bool plan_watches(const uint8_t *watched, uint64_t offset)
{
    return watched[offset / 8] >> offset % 8 & 1;
}

#endif
