#include "runtime/patch/fusing.h"

#include "runtime/patch/code_patches.h"
#include "runtime/state/clock.h"
#include "runtime/state/fused_sites.h"
#include "runtime/state/hook_mode.h"
#include "runtime/state/policy.h"

struct fusing {
    struct buffer sites;   /* of struct hook_call_site */
    struct buffer created; /* pointers to the first sites of new series */
    struct buffer patches;
};

static bool is_removed(const struct code_patch *patch)
{
    return *(const volatile uint8_t *)patch->address == patch->disarmed;
}

/* A filter may have removed the call, and a debugger may have put a breakpoint on it. */
static bool is_usable(const struct hook_call_site *site)
{
    return site->function &&
           (is_removed(&site->patch) ||
            *(const volatile uint8_t *)site->patch.address == site->patch.original);
}

static bool is_in_table(const struct fused_site *series, size_t count)
{
    const struct fused_site *last = fused_sites_find(series[count - 1].site);
    bool is_same = last && last->count == count && fused_site_is_last(last);
    for (size_t i = 0; is_same && i < count; i++)
        is_same = last[i + 1 - count].function == series[i].function;
    return is_same;
}

/* Plans the longest series that starts with the first site, and returns how many sites it has
 * passed. An earlier series can become part of it, but is never split. Calls that a filter has
 * removed are passed over. */
static size_t plan_series(struct fusing *fusing, const struct hook_call_site *sites, size_t count)
{
    struct fused_site series[FUSED_EVENTS];
    struct code_patch patches[FUSED_EVENTS];
    size_t length = 0, best_length = 0, passed = 1;
    bool begins_function = false, is_inside_earlier = false;
    for (size_t i = 0; i < count && length < FUSED_EVENTS && (i == 0 || sites[i].is_straight);
         i++) {
        const struct hook_call_site *site = &sites[i];
        const struct fused_site *earlier = fused_sites_find(site->site);
        begins_function |= site->begins_function;
        if (is_removed(&site->patch) && !earlier)
            continue;
        if (!is_usable(site) || (earlier && earlier->index && !is_inside_earlier) ||
            !(earlier || is_inside_earlier || policy_of(site->function) == POLICY_UNTIMED))
            break;
        is_inside_earlier = earlier && !fused_site_is_last(earlier);
        patches[length] = site->patch;
        series[length++] = (struct fused_site){.site = site->site,
                                               .function = site->function,
                                               .is_exit = site->is_exit,
                                               .begins_function = begins_function};
        if (!is_inside_earlier && fused_sites_fit(series, length)) {
            best_length = length;
            passed = i + 1;
        }
    }
    if (best_length == 0 || (best_length == 1 && series[0].is_exit))
        return passed;
    if (!fusing->created.failed && !is_in_table(series, best_length)) {
        struct fused_site *created = fused_sites_create(series, best_length);
        buffer_put(&fusing->created, &created, sizeof(void *));
        fusing->created.failed |= !created;
    }
    for (size_t i = 0; i + 1 < best_length; i++)
        if (!is_removed(&patches[i]))
            buffer_put(&fusing->patches, &patches[i], sizeof *patches);
    return passed;
}

static size_t count_sites(const struct fusing *fusing)
{
    return fusing->sites.failed ? 0 : fusing->sites.bytes / sizeof(struct hook_call_site);
}

/* A thread that times every call does not look at the table. It learns that counting has begun when
 * its epoch runs out, which is long past unless the writer has been very quick. */
static void await_epochs(void)
{
    while (clock_ticks() - tracing.counting_ticks < (uint64_t)4 << EPOCH_SHIFT)
        continue;
}

static void redirect(struct patcher *patcher, const struct fusing *fusing, bool is_settled)
{
    if (patcher->hooks.redirect)
        patcher->hooks.redirect(patcher, (const void *)fusing->sites.data, count_sites(fusing),
                                is_settled);
}

/* Only the ordinary hooks look at the table, so they serve the function while its series change. */
void fusing_fuse(struct patcher *patcher, struct fusing_wish wish)
{
    struct fusing fusing = {0};
    if (!tracing.is_patched_out)
        patcher_list_sites_near(patcher, wish.site, &fusing.sites);
    const struct hook_call_site *sites = (const void *)fusing.sites.data;
    for (size_t i = 0, count = count_sites(&fusing); i < count;)
        i += plan_series(&fusing, sites + i, count - i);

    bool has_changed = (fusing.created.bytes || fusing.patches.bytes) && !fusing.created.failed &&
                       !fusing.patches.failed;
    if (has_changed) {
        await_epochs();
        redirect(patcher, &fusing, false);
        for (size_t i = 0; i < fusing.created.bytes / sizeof(void *); i++)
            fused_sites_publish(((struct fused_site **)(void *)fusing.created.data)[i]);
        code_patches_apply(patcher, (const void *)fusing.patches.data,
                           fusing.patches.bytes / sizeof(struct code_patch), true);
    }
    if (wish.redirects)
        redirect(patcher, &fusing, true);
    if (!has_changed || patcher->has_given_up || !fused_sites_find(wish.site))
        policy_set(wish.site | POLICY_UNFUSED_SITE_BIT, POLICY_DROPPED);
    buffer_deinit(&fusing.sites);
    buffer_deinit(&fusing.created);
    buffer_deinit(&fusing.patches);
}
