/* Defines the hooks that compilers call, on processors other than x86. Not all of those can jump
 * into another module, so each hook makes a call, and passes on the place and the registers that it
 * was called with. */
#ifndef RUNTIME_HOOKS_NOT_X86_FORWARD_H
#define RUNTIME_HOOKS_NOT_X86_FORWARD_H

#include "runtime/hooks/hooks.h"
#include "runtime/platform/cpu.h"

#define FORWARD(linkage, name, target)                                                             \
    linkage void name(void *function, void *call_site);                                            \
    void name(void *function, void *call_site)                                                     \
    {                                                                                              \
        target(function, call_site, (uintptr_t)__builtin_return_address(0), CPU_CALLER_SP(),       \
               CPU_CALLER_FP());                                                                   \
    }

#endif
