/* Finds the instructions of a function that call a hook, which functions each call reports, and the
 * bytes that would switch it off. It changes no code. For the writer. */
#ifndef RUNTIME_PATCH_X86_HOOK_SITES_H
#define RUNTIME_PATCH_X86_HOOK_SITES_H

#include "runtime/patch/patcher.h"
#include "runtime/patch/x86/reaching_constants.h"

struct hook_site {
    uint64_t address;
    uint32_t node;                         /* in the flow graph */
    uint32_t first_function, end_function; /* its range in the list of reported functions */
    uint8_t bytes, opcode_at;
    uint16_t replacement; /* one or two bytes to write at the opcode, or 0 if the call must stay */
    bool is_call;         /* and not a tail jump */
    bool is_told_function, is_exit;
    bool begins_function, is_straight; /* as in a struct hook_call_site */
};

static inline size_t hook_site_replacement_bytes(const struct hook_site *site)
{
    return (size_t)(site->replacement != 0) + (site->replacement > UINT8_MAX);
}

/* Appends a struct hook_site to `sites` for each hook call in the graph, and to `functions` the
 * functions that each reports, in the form of reaching_constants_find. A compiler may merge the
 * hook calls of several inlined functions, and a call whose functions are not all known must stay.
 * With NULL for `functions`, every call may go, whatever it reports. */
void hook_sites_find(const struct flow_graph *graph, const struct patcher_hooks *hooks,
                     struct buffer *sites, struct buffer *functions);

#endif
