/* Works out from a function's machine code how many calls are open at each of its instructions: its
 * own, and those that are inlined in it. For the writer.
 *
 * An entry hook adds one, and an exit hook takes one away. Clang calls no exit hook while
 * unwinding, so the cleanup code of an inlined function just runs on into that of its caller. But
 * to a compiler an entry hook may throw like any other call, and its landing pad is the caller's.
 * So where ways with different counts meet, the lowest is right. */
#ifndef RUNTIME_PATCH_X86_NESTING_H
#define RUNTIME_PATCH_X86_NESTING_H

#include "runtime/patch/inlined_calls.h"
#include "runtime/patch/x86/flow_graph.h"

struct nesting {
    struct flow_graph graph;
    struct buffer points; /* one for each node of the graph */
    struct buffer ways;   /* the graph's edges, leading forward */
    struct buffer open;   /* the uint32_t nodes that a search has still to look at */
    uint32_t searches;
};

/* False if the function does not decode, or its hooks do not pair up. Needs nesting_deinit either
 * way. */
bool nesting_init(struct nesting *nesting, const struct module_code *code,
                  const struct code_part *function, const struct patcher_hooks *hooks);
void nesting_deinit(struct nesting *nesting);

/* The fate of the call that an entry hook has opened, when the function makes another call. Both
 * are given by their return addresses. */
enum call_fate nesting_fate(struct nesting *nesting, uint64_t entry_site, uint64_t site);

#endif
