#include "runtime/patch/patcher.h"

#include <string.h>

#include "core/names/function_name.h"
#include "runtime/functions/naming.h"
#include "runtime/functions/selection.h"
#include "runtime/patch/code_patches.h"
#include "runtime/patch/x86/hook_sites.h"
#include "runtime/platform/text.h"
#include "runtime/state/heap.h"
#include "runtime/state/map.h"
#include "runtime/state/messages.h"
#include "runtime/state/settings.h"

struct site_range {
    uint32_t first, end;
};

/* The hook calls of every function that has been analysed since a module last went. */
struct patch_cache {
    struct module_code code;        /* of the module that asked last */
    struct buffer sites, functions; /* as hook_sites_find gives them */
    struct map ranges;      /* of sites, as first << 32 | end + 1, by the start of a code part */
    struct buffer expected; /* the uint64_t addresses given to patcher_expect */
    uint64_t retirements;
};

static uint32_t site_count(const struct patch_cache *cache)
{
    return (uint32_t)(cache->sites.bytes / sizeof(struct hook_site));
}

static void remember(struct patch_cache *cache, uint64_t start, struct site_range range)
{
    uint64_t *stored = map_at(&cache->ranges, start);
    if (stored)
        *stored = (uint64_t)range.first << 32 | (range.end + 1);
}

/* Analyses a part of the code, unless that has been done. A fragment does not say which function it
 * belongs to, so its sites are known only once that function has been analysed. */
static struct site_range sites_of(struct patcher *patcher, const struct code_part *part)
{
    struct patch_cache *cache = patcher->cache;
    uint64_t stored = map_get(&cache->ranges, part->start);
    if (stored)
        return (struct site_range){(uint32_t)(stored >> 32), (uint32_t)stored - 1};
    struct site_range range = {site_count(cache), site_count(cache)};
    if (part->is_fragment)
        return range;
    struct flow_graph graph;
    if (flow_graph_init(&graph, &cache->code, part))
        hook_sites_find(&graph, &patcher->hooks, &cache->sites, &cache->functions);
    range.end = site_count(cache);
    remember(cache, part->start, range);
    for (size_t i = 1; i < graph.part_count; i++)
        if (graph.parts[i].is_own)
            remember(cache, graph.parts[i].code.start, range);
    flow_graph_deinit(&graph);
    return range;
}

/* Counts the dropped functions among those that a site reports. The GOT is read each time, because
 * a library that is loaded again is bound again. */
static uint32_t count_dropped(const struct patch_cache *cache, const struct hook_site *site)
{
    uint32_t dropped = 0;
    for (uint32_t i = site->first_function; i < site->end_function; i++) {
        uint64_t function = ((const uint64_t *)cache->functions.data)[i];
        if (function & CONSTANT_IN_GOT)
            function = *(const uint64_t *)(function & ~CONSTANT_IN_GOT);
        /* Without filters, a function is dropped only for being tiny, and its policy is then
         * already set. */
        if (modules_find(function))
            dropped += (settings_filter_functions() ? selection_decide(cache->code.naming, function)
                                                    : policy_of(function)) == POLICY_DROPPED;
    }
    return dropped;
}

static void give_up(struct patcher *patcher, unsigned targets, const char *reason)
{
    message_post(
        targets,
        "hook calls are not patched out (%s), so %s are filtered in the hook and still cost "
        "time",
        reason,
        settings_are_dormant() ? "the calls of the dormant process"
                               : "excluded and skipped functions");
    patcher->has_given_up = true;
}

bool patcher_write(struct patcher *patcher, uint64_t address, struct span code)
{
    int error = os_write_code(address, code);
    if (error && !patcher->has_given_up) {
        struct buffer reason = {0};
        give_up(
            patcher, TO_BOTH,
            text_append(&reason, "cannot write to the program's code: %s", os_error_text(error)));
        buffer_deinit(&reason);
    }
    return !error;
}

/* Code that differs from the file has been changed by someone else, such as a debugger. The
 * distance of a call is left out, since the runtime itself may have redirected it. */
static bool is_untouched(const struct patch_cache *cache, const struct hook_site *site)
{
    return memcmp((const void *)site->address, module_code_text(&cache->code, site->address).data,
                  site->opcode_at + 1u) == 0;
}

static void list_patches(const struct patch_cache *cache, const struct hook_site *site,
                         struct buffer *patches)
{
    const uint8_t *text = module_code_text(&cache->code, site->address).data;
    for (size_t i = 0; i < hook_site_replacement_bytes(site) && is_untouched(cache, site); i++) {
        size_t at = site->opcode_at + i;
        struct code_patch patch = {site->address + at, text[at],
                                   (uint8_t)(site->replacement >> 8 * i)};
        buffer_put(patches, &patch, sizeof patch);
    }
}

static bool is_in_module(const struct patch_cache *cache, uint64_t address)
{
    return address >= cache->code.module->start && address < cache->code.module->end;
}

static bool is_removed(const struct hook_site *site)
{
    return site->replacement && *(const volatile uint8_t *)(site->address + site->opcode_at) ==
                                    (uint8_t)site->replacement;
}

/* True if the call that returns to `asking` is gone. */
static bool remove_sites(struct patcher *patcher, struct site_range range, uint64_t asking)
{
    struct patch_cache *cache = patcher->cache;
    const struct hook_site *asker = NULL;
    struct buffer patches = {0};
    for (uint32_t i = range.first; i < range.end; i++) {
        const struct hook_site *site = (const struct hook_site *)cache->sites.data + i;
        uint64_t end = site->address + site->bytes;
        asker = end == asking ? site : asker;
        if (!is_in_module(cache, site->address) || is_removed(site))
            continue;
        uint32_t dropped = count_dropped(cache, site);
        if (site->replacement && dropped == site->end_function - site->first_function &&
            is_untouched(cache, site))
            list_patches(cache, site, &patches);
        else if (dropped && site->is_call)
            policy_set(end | POLICY_SITE_BIT, POLICY_DROPPED);
    }
    if (!patches.failed)
        code_patches_apply(patcher, (const void *)patches.data,
                           patches.bytes / sizeof(struct code_patch), true);
    buffer_deinit(&patches);
    return asker && is_removed(asker);
}

/* Creates the cache, or empties it if a module has gone. False without memory. */
static bool refresh_cache(struct patcher *patcher)
{
    if (!patcher->cache)
        patcher->cache = heap_allocate(sizeof *patcher->cache);
    struct patch_cache *cache = patcher->cache;
    if (cache && cache->retirements != modules_retirements()) {
        map_deinit(&cache->ranges);
        buffer_deinit(&cache->sites);
        buffer_deinit(&cache->functions);
        buffer_deinit(&cache->expected);
        *cache = (struct patch_cache){.retirements = modules_retirements()};
    }
    return cache != NULL;
}

static bool enter_module(struct patcher *patcher, struct module *module)
{
    struct patch_cache *cache = patcher->cache;
    if (module && cache->code.module != module &&
        !module_code_init(&cache->code, module, patcher->naming))
        cache->code.module = NULL;
    return module && cache->code.module == module;
}

void patcher_expect(struct patcher *patcher, uint64_t function)
{
    if (!patcher->has_given_up && refresh_cache(patcher))
        buffer_put(&patcher->cache->expected, &function, sizeof function);
}

/* Analyses the expected functions of the current module. False if it has none. */
static bool analyse_expected(struct patcher *patcher)
{
    struct patch_cache *cache = patcher->cache;
    uint64_t *functions = (uint64_t *)cache->expected.data;
    size_t count = cache->expected.bytes / sizeof *functions;
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        struct code_part part;
        if (!is_in_module(cache, functions[i]))
            functions[left++] = functions[i];
        else if (module_code_part(&cache->code, functions[i], &part))
            sites_of(patcher, &part);
    }
    cache->expected.bytes = left * sizeof *functions;
    return left < count;
}

/* Whether a site reports the function with this symbol. Symbols are compared and not addresses,
 * because the site may pass the address of another module's copy of the function. */
static bool reports(const struct patch_cache *cache, const struct hook_site *site,
                    struct span symbol)
{
    for (uint32_t i = site->first_function; i < site->end_function; i++) {
        uint64_t function = ((const uint64_t *)cache->functions.data)[i];
        if (function & CONSTANT_IN_GOT && os_is_readable(function & ~CONSTANT_IN_GOT))
            function = *(const uint64_t *)(function & ~CONSTANT_IN_GOT);
        if (function_stands_for(naming_look_up(cache->code.naming, function).function.symbol,
                                symbol))
            return true;
    }
    return false;
}

bool patcher_is_instrumented(struct patcher *patcher, struct module *module, uint64_t offset)
{
    if (!refresh_cache(patcher))
        return false;
    struct patch_cache *cache = patcher->cache;
    struct span image = module_image(module);
    struct code_part part;
    if (!image.bytes || !os_is_readable((uintptr_t)image.data + image.bytes - 1) ||
        !os_is_readable(module->start) || !enter_module(patcher, module) ||
        !module_code_part(&cache->code, module->bias + offset, &part))
        return false;
    struct site_range range = sites_of(patcher, &part);
    for (uint32_t i = range.first; i < range.end; i++)
        if (reports(cache, (const struct hook_site *)cache->sites.data + i, part.symbol))
            return true;
    return false;
}

static bool remove_near(struct patcher *patcher, uint64_t site)
{
    struct patch_cache *cache = patcher->cache;
    struct code_part part;
    if (!enter_module(patcher, modules_find(site - 1)) ||
        !module_code_part(&cache->code, site - 1, &part))
        return false;
    struct site_range range = sites_of(patcher, &part);
    /* A newly dropped function may be inlined in any function that has been analysed, so all sites
     * are looked at again. */
    if (analyse_expected(patcher))
        range = (struct site_range){0, site_count(cache)};
    return remove_sites(patcher, range, site);
}

static bool may_patch(struct patcher *patcher)
{
    if (settings.patch == PATCH_OFF && !patcher->has_given_up)
        give_up(patcher, TO_TRACE, "TRACE_PATCH=0");
    return !patcher->has_given_up && refresh_cache(patcher);
}

void patcher_remove_hooks_near(struct patcher *patcher, uint64_t site)
{
    if (!may_patch(patcher) || !remove_near(patcher, site))
        policy_set(site | POLICY_SITE_BIT, POLICY_DROPPED);
}

void patcher_remove_hooks_in(struct patcher *patcher, uint64_t function)
{
    if (may_patch(patcher))
        remove_near(patcher, function + 1);
}

void patcher_list_hooks_near(struct patcher *patcher, uint64_t site, struct buffer *patches)
{
    if (!may_patch(patcher))
        return;
    struct patch_cache *cache = patcher->cache;
    struct code_part part;
    if (!enter_module(patcher, modules_find(site - 1)) ||
        !module_code_part(&cache->code, site - 1, &part) || part.is_fragment)
        return;
    struct flow_graph graph;
    struct buffer sites = {0};
    if (flow_graph_init(&graph, &cache->code, &part))
        hook_sites_find(&graph, &patcher->hooks, &sites, NULL);
    for (size_t i = 0; i < sites.bytes / sizeof(struct hook_site); i++)
        list_patches(cache, (const struct hook_site *)sites.data + i, patches);
    buffer_deinit(&sites);
    flow_graph_deinit(&graph);
}

static uint64_t only_function_of(const struct patch_cache *cache, const struct hook_site *site)
{
    if (!site->is_told_function || !site->is_call || !site->replacement ||
        site->end_function - site->first_function != 1)
        return 0;
    uint64_t function = ((const uint64_t *)cache->functions.data)[site->first_function];
    return function & CONSTANT_IN_GOT ? *(const uint64_t *)(function & ~CONSTANT_IN_GOT) : function;
}

/* Fusing only saves time, so a process whose code cannot be changed is not told of it. */
static bool can_write_at(const struct patcher *patcher, uint64_t address)
{
    return settings.patch == PATCH_ON && !patcher->has_given_up &&
           os_write_code(address, (struct span){&(uint8_t){*(const uint8_t *)address}, 1}) == 0;
}

void patcher_list_sites_near(struct patcher *patcher, uint64_t site, struct buffer *sites)
{
    struct code_part part;
    if (!refresh_cache(patcher) || !enter_module(patcher, modules_find(site - 1)) ||
        !module_code_part(&patcher->cache->code, site - 1, &part))
        return;
    struct patch_cache *cache = patcher->cache;
    struct site_range range = sites_of(patcher, &part);
    /* Without a build id, a library whose file is replaced is taken for unloaded. Its series are
     * then forgotten, so they must not have lost any calls. */
    const struct module *module = cache->code.module;
    bool can_write =
        (module->build_id.bytes || module_is_program(module)) && can_write_at(patcher, site - 1);
    for (uint32_t i = range.first; i < range.end && !cache->functions.failed; i++) {
        const struct hook_site *found = (const struct hook_site *)cache->sites.data + i;
        uint64_t opcode = found->address + found->opcode_at;
        struct hook_call_site listed = {
            .site = found->address + found->bytes,
            .function = only_function_of(cache, found),
            .patch = {opcode, *(const uint8_t *)module_code_text(&cache->code, opcode).data,
                      (uint8_t)found->replacement},
            .is_exit = found->is_exit,
            .is_jump = !found->is_call,
            .is_changeable = can_write && found->is_told_function,
            .begins_function = found->begins_function,
            .is_straight = can_write && found->is_straight,
        };
        buffer_put(sites, &listed, sizeof listed);
    }
}
