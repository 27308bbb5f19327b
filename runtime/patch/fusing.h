/* Fusing removes most hook calls of untimed functions, and leaves their work to the calls that
 * stay, as state/fused_sites.h describes. For the writer, inside texts_call_writer. */
#ifndef RUNTIME_PATCH_FUSING_H
#define RUNTIME_PATCH_FUSING_H

#include "runtime/patch/patcher.h"

struct fusing_wish {
    uint64_t site;  /* the return address of a hook call */
    bool redirects; /* the thread can use the hooks that calls are redirected to */
};

/* Fuses the whole function around the site, while the thread that asks waits inside it. If that
 * does nothing for the site, its policy then says so, and it does not ask again. */
void fusing_fuse(struct patcher *patcher, struct fusing_wish wish);

#endif
