/* Fusing removes most hook calls of untimed functions, and leaves their work to the calls that
 * stay, as state/fused_sites.h describes. For the program's threads. */
#ifndef RUNTIME_PATCH_FUSING_H
#define RUNTIME_PATCH_FUSING_H

#include "runtime/patch/patcher.h"

/* The writer's part comes before and after fusing_create, while the thread that asks waits inside
 * the function. Set the first two members, and leave the rest zero. */
struct fusing {
    uint64_t site;         /* the return address of a hook call */
    bool redirects;        /* the thread can use the hooks that calls are redirected to */
    struct buffer sites;   /* of struct hook_call_site */
    struct buffer planned; /* of struct fused_site, with `count` set in the first of each series */
    struct buffer created; /* pointers to the first sites of new series */
    struct buffer patches;
};

/* Plans the series of the whole function around the site. */
void fusing_plan(struct patcher *patcher, struct fusing *fusing);

/* For the thread that asks, with signals blocked. */
void fusing_create(struct fusing *fusing);

/* Changes the code and frees the buffers. If that has done nothing for the site, its
 * policy then says so, and it does not ask again. */
void fusing_finish(struct patcher *patcher, struct fusing *fusing);

#endif
