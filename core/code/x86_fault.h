/* Tells whether an x86-64 instruction may raise a signal or an exception. It is safe on any thread
 * and in a signal handler. */
#ifndef CORE_CODE_X86_FAULT_H
#define CORE_CODE_X86_FAULT_H

#include "core/code/x86_instruction.h"

/* False only for moves and integer arithmetic that touch no memory but the stack frame, or read the
 * module's own variables. The frame is reached by rsp, and by rbp if `rbp_is_frame`. */
bool x86_may_fault(const struct x86_instruction *instruction, bool rbp_is_frame);

#endif
