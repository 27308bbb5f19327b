/* Why a function of a program that was not rebuilt has no hooks. Traces store these numbers. */
#ifndef CORE_FORMAT_REFUSALS_H
#define CORE_FORMAT_REFUSALS_H

#include "core/format/format.h"

enum refusal {
    NOT_REFUSED = 0,
    REFUSED_UNDECODABLE = 1,
    REFUSED_DATA = 2,
    REFUSED_JUMPS = 3,
    REFUSED_HANDLERS = 4,
    REFUSED_CHANGED = 5,
    REFUSED_NO_END = 6,
    REFUSED_ENTRY = 7,
    REFUSED_EXIT = 8,
    REFUSED_TOO_MANY = 9,
    /* The function has its hooks, but the end of one of its library calls cannot be seen. */
    REFUSED_LIBRARY_CALL = 10,
};

static inline unsigned refusal_in(uint64_t function_flags)
{
    return (uint8_t)(function_flags >> FUNCTION_REFUSAL_SHIFT);
}

static inline const char *refusal_text(unsigned refusal)
{
    static const char *const texts[] = {
        [REFUSED_UNDECODABLE] = "it has bytes that are no ordinary instructions",
        [REFUSED_DATA] = "it uses its own code as data",
        [REFUSED_JUMPS] = "it is unclear where its jumps lead",
        [REFUSED_HANDLERS] = "its table of exception handlers has an unknown form",
        [REFUSED_CHANGED] = "its code differs from the file, as under a breakpoint",
        [REFUSED_NO_END] = "it runs on into the code after it",
        [REFUSED_ENTRY] = "there is no room for a jump at its entry",
        [REFUSED_EXIT] = "there is no room for a jump at one of its exits",
        [REFUSED_TOO_MANY] = "its module has too much code",
        [REFUSED_LIBRARY_CALL] = "it is hooked, but the return of one of its library calls is not",
    };
    return refusal && refusal < sizeof texts / sizeof *texts ? texts[refusal] : "unknown";
}

#endif
