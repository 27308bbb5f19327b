#include "runtime/hooks/fusing_request.h"

#include "runtime/patch/fusing.h"
#include "runtime/state/fused_sites.h"
#include "runtime/state/settings.h"
#include "runtime/state/texts.h"
#include "runtime/state/this_process.h"
#include "runtime/writer/writer.h"

static void fuse_on_writer(struct writer *writer, void *wish)
{
    fusing_fuse(&writer->patcher, *(const struct fusing_wish *)wish);
}

/* A call that is in the table asks only if its library has been loaded anew, or has been armed
 * after being dormant. It is then back in the code, or reports another function. A thread
 * that must never wait for the writer does not ask, and none queues behind another. */
static bool is_wanted(const struct hook_call *call, enum policy policy)
{
    if (this_thread.variant != VARIANT_SELECTIVE || this_thread.times_all ||
        settings.backlog == BACKLOG_DROP || lock_is_held(&this_process.texts_lock))
        return false;
    const struct fused_site *site = fused_sites_find(call->site);
    bool is_unfused = site ? call->is_misplaced : policy == POLICY_UNTIMED && !call->is_exit;
    return is_unfused && policy_of(call->site | POLICY_UNFUSED_SITE_BIT) == POLICY_UNKNOWN;
}

bool fusing_request_consider(struct recording *recording, const struct hook_call *call,
                             enum policy policy)
{
    if (!is_wanted(call, policy))
        return true;
    if (!recording_block(recording))
        return false;
    struct fusing_wish wish = {call->site, host_restart_word() != NULL};
    texts_call_writer((struct request){fuse_on_writer, &wish, false});
    recording->owes_stamp = true;
    return true;
}
