/* Makes a hook call lead to a hook of its own. The call then goes to a small stub near its module,
 * which loads a pointer into rax, and jumps to the address in the word that this points to. So once
 * a call has its stub, one store gives it another hook. For the writer, while a thread waits inside
 * the module. */
#ifndef RUNTIME_PATCH_X86_LINUX_REDIRECTS_H
#define RUNTIME_PATCH_X86_LINUX_REDIRECTS_H

#include "runtime/patch/patcher.h"

enum { REDIRECT_STEPS = 5 };

/* The changes of the code that are still to be made. All zero is none. */
struct redirects {
    struct buffer steps[REDIRECT_STEPS]; /* of struct code_patch */
};

/* Gives a call the hook in the word `own`, or the one in `ordinary` if `own` is NULL. Both words
 * must last as long as the process. A call that cannot be redirected stays as it is. */
void redirects_plan(struct redirects *redirects, struct patcher *patcher,
                    const struct hook_call_site *site, const uint64_t *ordinary,
                    const uint64_t *own);

/* Changes the code, and frees the plan. */
void redirects_finish(struct redirects *redirects, struct patcher *patcher);

#endif
