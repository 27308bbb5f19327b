#include "runtime/hooking/hooked_modules.h"

#include <string.h>

#include "core/base/arithmetic.h"
#include "core/base/cursor.h"
#include "core/hooking/hops.h"
#include "core/hooking/hot_functions.h"
#include "core/names/function_name.h"
#include "core/objects/pe/pe_imports.h"
#include "runtime/functions/selection.h"
#include "runtime/functions/taps.h"
#include "runtime/hooking/description.h"
#include "runtime/state/heap.h"
#include "runtime/state/messages.h"
#include "runtime/state/settings.h"

#define EACH_MODULE(module, only)                                                                  \
    for (struct module * (module) = (only) ? (only) : modules_first(); module;                     \
         (module) = (only) ? NULL : (module)->next)                                                \
        if (!(module)->is_retired)

/* The keys of the symbols whose functions report their own calls, and those of settings.hot. */
static struct map reporting, hot;

const struct attach_module *_Atomic hooked_modules_listed;

static void tell(const struct module *module, const char *problem)
{
    message_post(TO_BOTH, "%s gets no hooks: %s", (const char *)module->path.data, problem);
}

static void note_reporting(struct span name)
{
    uint64_t *is_reporting = map_at(&reporting, hot_key_of_symbol(name));
    if (is_reporting)
        *is_reporting = true;
}

static void choose(struct naming *naming, struct module *module)
{
    module->hooking = module->hooking ? module->hooking : heap_allocate(sizeof *module->hooking);
    bool is_ours = description_has_runtime(module);
    bool is_asked_for = !is_ours && (selection_has_module(module) ||
                                     (settings.hooks_program && module_is_program(module)));
    bool has_hooks =
        is_ours ? settings.value_rules.bytes != 0
                : is_asked_for || ((settings.library_calls || settings.value_rules.bytes) &&
                                   description_is_instrumented(module));
    if (!module->hooking || !(has_hooks || settings.watch))
        return;
    const char *objection = description_objection(module);
    if (objection && *objection && has_hooks)
        tell(module, objection);
    if ((!objection || taps_need_module(module)) && taps_watch_module(naming, module))
        module->hooking->wants = WANTS_DIVERSION;
    module->hooking->is_planned = objection && !module->hooking->wants;
    if (objection || !has_hooks)
        return;
    module->hooking->wants |= (is_asked_for ? WANTS_CALLS : 0) |
                              (settings.library_calls && !is_ours ? WANTS_LIBRARY_CALLS : 0) |
                              (settings.value_rules.bytes ? WANTS_ARGUMENTS | WANTS_RESULT : 0);
    description_each_export(module, note_reporting);
}

/* A later attach may ask for a module that an earlier one did not. */
bool hooked_modules_choose(struct naming *naming, struct module *module)
{
    if (!module->hooking || !(module->hooking->wants || module->hooking->is_planned))
        choose(naming, module);
    return module->hooking && module->hooking->wants;
}

static bool is_left_out(struct naming *naming, uint64_t address)
{
    return settings_filter_functions() && selection_decide(naming, address) == POLICY_DROPPED;
}

static enum import_kind judge_import(struct description *description, struct span name,
                                     uint64_t address)
{
    if (map_get(&reporting, hot_key_of_symbol(name)))
        return IMPORT_OF_HOOKED;
    uint64_t unused;
    struct module *runtime = modules_find((uintptr_t)judge_import);
    bool is_ours =
        span_starts_with(name, "trace_") && elf_find_export(module_names(runtime), name, &unused);
    if (!(description->wants & WANTS_LIBRARY_CALLS) || is_ours ||
        is_left_out(description->naming, address))
        return IMPORT_WITHOUT_ROW;
    return function_never_returns(name) ? IMPORT_WITHOUT_RETURN : IMPORT_WITH_ROW;
}

static bool is_hot(const struct description *description, uint64_t function)
{
    const struct module *module = description->module;
    for (size_t i = hot.count ? settings.hot.bytes : 0; i < settings.hot.bytes; i += 8) {
        uint64_t *is_listed = map_at(&hot, span_fixed(buffer_span(&settings.hot), i, 8) | 1);
        if (is_listed)
            *is_listed = true;
    }
    return map_get(&hot,
                   hot_key_of_place(buffer_span(&module->build_id), function - module->bias)) ||
           map_get(&hot, hot_key_of_symbol(
                             naming_look_up(description->naming, function).function.symbol));
}

static unsigned wants_of_function(void *context, uint64_t function)
{
    const struct description *description = context;
    unsigned wants = description->wants & ~(unsigned)WANTS_DIVERSION;
    if (wants && settings.hot.bytes && !is_hot(description, function))
        wants = 0;
    if (wants & (WANTS_CALLS | WANTS_ARGUMENTS) && is_left_out(description->naming, function))
        wants &= WANTS_LIBRARY_CALLS;
    struct module *module = description->module;
    if (wants && description_has_runtime(module) &&
        !(taps_are_asked_for(description->naming, function) && !policy_is_pinned(function) &&
          patcher_is_instrumented(description->patcher, module, function - module->bias)))
        wants = 0;
    uint32_t tap = taps_choose(description->naming, module, function, wants & WANTS_ARGUMENTS);
    if (tap && !taps_by_number[tap]->watched)
        return wants;
    return (wants & ~(unsigned)WANTS_TAP) | (tap ? WANTS_DIVERSION : 0);
}

static uint32_t tap_at(void *context, uint64_t address)
{
    const struct description *description = context;
    return taps_choose(description->naming, description->module, address, true);
}

static void watch_stubs(struct plan *plan, const struct description *description)
{
    for (uint64_t at = description->stubs.start; at < description->stubs.end; at++)
        if (at - description->input.address < description->input.code.bytes)
            plan_watch(plan, (uint32_t)(at - description->input.address));
}

static void list(struct hooked_module *hooked, struct span parts)
{
    const struct trampolines *some = &hooked->trampolines;
    hooked->listing = (struct attach_module){(uintptr_t)hooked_modules_listed,
                                             some->code,
                                             some->code_bytes,
                                             some->start,
                                             some->bytes,
                                             (uintptr_t)hooked->plan.patches.data,
                                             hooked->plan.patches.bytes,
                                             (uintptr_t)some->origins.data,
                                             some->origins.bytes,
                                             hooked->plan.hooked,
                                             (uintptr_t)parts.data,
                                             parts.bytes,
                                             false};
    hooked_modules_listed = &hooked->listing;
}

/* Trampolines are hardly ever three times as large as their module's code. */
static bool has_room_below(const struct plan_input *input)
{
    uint64_t start = input->address + (uint64_t)hops_distance(BREAKPOINT) - 3 * input->code.bytes;
    uint64_t bytes = 4 * (input->code.bytes + input->mapping_unit_bytes);
    start = (start / input->mapping_unit_bytes - 2) * input->mapping_unit_bytes;
    if (!os_map_code_at(start, bytes))
        return false;
    os_unmap((const void *)start, bytes);
    return true;
}

/* After the place that suits the hops best come the others below the module, since a program's heap
 * grows upward from its end, and then those above it, from the farthest on. */
static uint64_t map_trampolines(const struct description *description, const struct plan *plan)
{
    const struct module *module = description->module;
    uint64_t bytes = plan->trampolines.bytes;
    for (int last_byte = UINT8_MAX + 1; last_byte >= 0; last_byte--) {
        int64_t distance = hops_distance(last_byte > UINT8_MAX ? BREAKPOINT : (uint8_t)last_byte);
        uint64_t start = description->input.address + (uint64_t)(distance - plan->hops_at);
        if (start + INT32_MAX > module->end && start + bytes < module->start + INT32_MAX &&
            os_map_code_at(start, bytes))
            return start;
    }
    return os_map_code_near((struct os_range){module->start, module->end}, bytes);
}

/* There may be long stretches without hops, which then take no memory. */
static int write_trampolines(uint64_t start, struct span code)
{
    static const uint8_t empty[OS_PAGE_BYTES];
    int error = 0;
    for (size_t at = 0, end = 0; at < code.bytes && !error; at = end += OS_PAGE_BYTES) {
        while (end < code.bytes && !span_equal(span_slice(code, end, OS_PAGE_BYTES),
                                               (struct span){empty, sizeof empty}))
            end = least(end + OS_PAGE_BYTES, code.bytes);
        if (end > at)
            error = os_write_idle_code(start + at, span_slice(code, at, end - at));
    }
    return error;
}

static const char *place(struct hooked_module *hooked, struct description *description,
                         const struct patcher_hooks *hooks)
{
    const struct plan_input *input = &description->input;
    struct plan *plan = &hooked->plan;
    description_add_unwind_table(description, plan);
    if (plan->trampolines.failed)
        return "out of memory";
    uint64_t bytes = plan->trampolines.bytes;
    uint64_t start = map_trampolines(description, plan);
    if (!start)
        return "there is no room for code near it";
    watch_stubs(plan, description);
    plan_place(plan, (int32_t)(start - input->address));
    memcpy(plan->trampolines.data, hooks->patched, HOOK_KINDS * sizeof *hooks->patched);
    int error = write_trampolines(start, buffer_span(&plan->trampolines));
    buffer_deinit(&plan->trampolines);
    if (error || !description_register_unwind_table(description, start)) {
        os_unmap((const void *)start, bytes);
        return error ? "the system does not let the process change its code" : "out of memory";
    }
    hooked->trampolines = (struct trampolines){.start = start,
                                               .bytes = bytes,
                                               .code = input->address,
                                               .code_bytes = input->code.bytes,
                                               .origins = buffer_span(&plan->origins),
                                               .strays = buffer_span(&plan->strays),
                                               .watched = plan->watched.data};
    list(hooked, buffer_span(&input->parts));
    return NULL;
}

static void announce(struct naming *naming, struct module *module)
{
    const struct hooked_module *hooked = module->hooking;
    if (!hooked || !hooked->trampolines.bytes)
        return;
    naming_announce(naming, module);
    for (size_t i = 0; i < hooked->parts.bytes / sizeof(struct plan_part); i++) {
        const struct plan_part *part = (const struct plan_part *)hooked->parts.data + i;
        if (part->refusal)
            naming_mark_refused(naming, hooked->trampolines.code + part->start, part->refusal);
        if (part->missed)
            taps_note_miss(hooked->trampolines.code + part->start, part->missed == WANTS_RESULT);
    }
}

static void make_plan(struct patcher *patcher, struct module *module)
{
    struct hooked_module *hooked = module->hooking;
    struct description description = {.input.wants = wants_of_function,
                                      .input.tap_at = tap_at,
                                      .module = module,
                                      .naming = patcher->naming,
                                      .patcher = patcher,
                                      .wants = hooked->wants,
                                      .judge_import = judge_import};
    const char *problem = !patcher->hooks.patched       ? "only x86-64 code can get them"
                          : settings.patch == PATCH_OFF ? "TRACE_PATCH=0 forbids changing code"
                                                        : description_fill(&description);
    description.input.has_room_below = !problem && has_room_below(&description.input);
    if (!problem && !plan_make(&hooked->plan, &description.input))
        problem = "out of memory";
    if (description.input.has_split_stack)
        problem = "it was built with -fsplit-stack, whose stacks have no room for hooks";
    problem = problem ? problem : place(hooked, &description, &patcher->hooks);
    hooked->is_planned = true;
    hooked->parts = description.input.parts;
    if (problem) {
        tell(module, problem);
        plan_deinit(&hooked->plan);
        buffer_deinit(&hooked->parts);
    }
    module->wanted_functions = problem ? 0 : hooked->plan.functions;
    module->hooked_functions = problem ? 0 : hooked->plan.hooked;
    announce(patcher->naming, module);
    buffer_deinit(&description.code);
    symbol_table_deinit(&description.listed_frames);
    buffer_deinit(&description.input.landings);
    buffer_deinit(&description.input.pointers);
    buffer_deinit(&description.input.imports);
}

/* All are chosen first, since a call between two modules with hooks is no library call. */
void hooked_modules_prepare(struct patcher *patcher, struct module *only)
{
    EACH_MODULE(module, only)
    hooked_modules_choose(patcher->naming, module);
    EACH_MODULE(module, only)
    {
        struct hooked_module *hooked = module->hooking;
        if (hooked && hooked->wants && !hooked->is_planned)
            make_plan(patcher, module);
        if (hooked && hooked->trampolines.bytes)
            trampolines_use(&hooked->trampolines);
    }
    taps_complete(patcher->naming);
}

bool hooked_modules_are_written(const struct hooked_module *hooked)
{
    const struct plan_patch *first = (const struct plan_patch *)hooked->plan.patches.data;
    return hooked->plan.patches.bytes &&
           !memcmp((const uint8_t *)hooked->trampolines.code + first->at, first->code,
                   first->bytes);
}

/* Each run of pages that changes is written with one system call. */
int hooked_modules_rewrite(const struct hooked_module *hooked, bool is_hooked)
{
    const struct plan_patch *patches = (const struct plan_patch *)hooked->plan.patches.data;
    size_t count = hooked->plan.patches.bytes / sizeof *patches;
    uint64_t start = hooked->trampolines.code / OS_PAGE_BYTES * OS_PAGE_BYTES;
    size_t skew = hooked->trampolines.code - start;
    size_t pages = (skew + hooked->trampolines.code_bytes) / OS_PAGE_BYTES + 1;
    uint8_t *copy = os_map(pages * (OS_PAGE_BYTES + 1) + 1);
    if (!copy)
        return OS_ERROR_NO_MEMORY;
    uint8_t *is_changed = copy + pages * OS_PAGE_BYTES;
    for (const struct plan_patch *patch = patches; patch < patches + count; patch++) {
        size_t at = skew + patch->at;
        for (size_t page = at / OS_PAGE_BYTES; page * OS_PAGE_BYTES < at + patch->bytes; page++) {
            if (!is_changed[page])
                memcpy(copy + page * OS_PAGE_BYTES, (const uint8_t *)start + page * OS_PAGE_BYTES,
                       OS_PAGE_BYTES);
            is_changed[page] = true;
        }
        memcpy(copy + at, is_hooked ? patch->code : patch->before, patch->bytes);
    }
    int error = 0;
    for (size_t page = 0, end = 0; page < pages && !error; page = ++end) {
        while (is_changed[end])
            end++;
        if (end > page)
            error = os_write_idle_code(
                start + page * OS_PAGE_BYTES,
                (struct span){copy + page * OS_PAGE_BYTES, (end - page) * OS_PAGE_BYTES});
    }
    os_unmap(copy, pages * (OS_PAGE_BYTES + 1) + 1);
    return error;
}

int hooked_modules_change(const struct hooked_module *hooked, bool is_hooked)
{
    return hooked->plan.patches.bytes && hooked_modules_are_written(hooked) != is_hooked
               ? hooked_modules_rewrite(hooked, is_hooked)
               : 0;
}

void hooked_modules_write_idle(struct module *only)
{
    EACH_MODULE(module, only)
    {
        int error = module->hooking ? hooked_modules_change(module->hooking, true) : 0;
        if (error)
            tell(module, os_error_text(error));
    }
}

bool hooked_modules_were_chosen(void)
{
    const struct module *module = modules_first();
    while (module && !module->hooking)
        module = module->next;
    return module != NULL;
}

void hooked_modules_announce(struct naming *naming)
{
    for (struct module *module = modules_first(); module; module = module->next)
        if (!module->is_retired)
            announce(naming, module);
    taps_announce(naming);
}

void hooked_modules_report_missing(void)
{
    for (const struct module *module = modules_first(); module; module = module->next) {
        if (module->hooking && module->hooking->listing.lacks_hooks)
            message_post(TO_TRACE, "calls in %s are missing: a debugger has taken out hooks",
                         (const char *)module->path.data);
        if (!module->hooking && !module->is_retired && trampolines_first &&
            selection_has_module(module))
            tell(module,
                 "it was loaded by dlmopen or without the usual start files, and the loader "
                 "could not be watched, as under a debugger");
    }
}

static const struct hooked_module *hooked_at(uint64_t address)
{
    const struct module *module = modules_find(address);
    return module ? module->hooking : NULL;
}

uint64_t hooked_modules_function_at(uint64_t address)
{
    const struct hooked_module *hooked = hooked_at(address);
    const struct plan_part *part =
        hooked ? plan_part_at(&hooked->parts, (int64_t)(address - hooked->trampolines.code)) : NULL;
    return part && part->is_hooked ? hooked->trampolines.code + part->function : 0;
}

uint64_t hooked_modules_import_before(uint64_t return_address)
{
    const struct hooked_module *hooked = hooked_at(return_address);
    const struct plan_call *call =
        hooked ? plan_call_before(&hooked->plan, return_address - hooked->trampolines.code) : NULL;
    return call ? hooked->trampolines.code + (uint64_t)(int64_t)call->import : 0;
}

bool hooked_modules_see_calls_of(const struct module *library, struct span symbol)
{
    uint64_t unused;
    struct span names = module_names((struct module *)library);
    struct pe pe = pe_of(names, false);
    return settings.library_calls && !settings.hot.bytes && trampolines_first &&
           !map_get(&reporting, hot_key_of_symbol(symbol)) &&
           (elf_find_export(names, symbol, &unused) || pe_find_export_entry(&pe, symbol));
}
