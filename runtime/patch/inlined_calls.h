/* Tells from the machine code whether an exception or a longjmp has left a call that shares its
 * machine frame with others. No walk of the stack can show that. */
#ifndef RUNTIME_PATCH_INLINED_CALLS_H
#define RUNTIME_PATCH_INLINED_CALLS_H

#include "runtime/patch/patcher.h"

enum call_fate {
    CALL_UNKNOWN,   /* the writer has not been asked yet */
    CALL_GOES_ON,   /* or the code does not tell */
    CALL_CLEANS_UP, /* it runs its destructors, and will then be left without its exit hook */
    CALL_ABANDONED,
};

/* Asks about an open call of `function`. The sites are return addresses in one machine function: of
 * its first recorded entry hook, of this call's entry hook, and of the call that it is making now.
 */
struct fate_question {
    uint64_t function, holder_site, entry_site, site;
    enum call_fate answer;
};

/* For the writer, while the thread that asks waits inside that code. Only x86 has these. */
void inlined_calls_answer(struct patcher *patcher, struct fate_question *question);

/* The answer that the writer has given before, if any. Safe anywhere. */
enum call_fate inlined_calls_recall(const struct fate_question *question);

/* Whether the writer has found that the function calls this entry hook for itself, so that the call
 * lasts as long as its machine frame. Safe anywhere. */
bool inlined_calls_is_outermost(uint64_t function, uint32_t entry_site);

#endif
