#include "core/hooking/plan.h"

#include <string.h>

#include "core/base/cursor.h"
#include "core/hooking/gates.h"
#include "core/hooking/hops.h"
#include "core/hooking/trampolines.h"

enum {
    /* The trampolines of a part take at most so many bytes for each of its own. */
    LARGEST_GROWTH = 256,
    /* Larger functions hardly ever lack room, and are not tried ahead. */
    SMALL_BYTES = 96,
};

static bool lacks_room(enum refusal refusal)
{
    return refusal == REFUSED_ENTRY || refusal == REFUSED_EXIT;
}

static enum refusal try_gates(struct steps *steps, uint32_t index, unsigned wants,
                              uint32_t donates_to)
{
    enum refusal refusal = steps_list(steps, index, wants);
    if (!refusal && donates_to)
        gates_make_room_near(steps, donates_to);
    return refusal ? refusal : gates_place(steps, steps->survey->facts[index].is_cramped);
}

static enum refusal arrange(struct steps *steps, uint32_t index, unsigned wants,
                            uint32_t donates_to)
{
    bool is_cramped = steps->survey->facts[index].is_cramped;
    /* The bytes of the prologue may be needed for islands. */
    for (steps->spares_prologue = !donates_to && !is_cramped;; steps->spares_prologue = false) {
        steps->is_strict = true;
        enum refusal refusal = try_gates(steps, index, wants, donates_to);
        steps->is_strict = false;
        if (lacks_room(refusal) || steps->misses_library_call)
            refusal = try_gates(steps, index, wants, donates_to);
        if (!steps->spares_prologue || (!refusal && !steps->misses_library_call))
            return refusal;
    }
}

static void find_cramped(struct survey *survey, struct steps *steps)
{
    const struct plan_part *parts = survey->parts;
    for (uint32_t i = 0; i < survey->part_count; i++) {
        struct part_facts *facts = &survey->facts[i];
        if (parts[i].bytes > SMALL_BYTES || parts[i].refusal || !facts->wants ||
            (!lacks_room(arrange(steps, i, facts->wants, 0)) && !steps->misses_library_call))
            continue;
        facts->is_cramped = true;
        uint32_t middle = parts[i].start + parts[i].bytes / 2;
        for (uint32_t j = i; j-- && parts[j].start + parts[j].bytes + SHORT_REACH_BYTES > middle;)
            survey->facts[j].donates_to = middle;
        for (uint32_t j = i; j < survey->part_count && parts[j].start < middle + SHORT_REACH_BYTES;
             j++)
            survey->facts[j].donates_to = middle;
    }
}

/* A function that has no room for its own hooks may still have it for those of its library calls.
 */
static enum refusal hook_part(struct plan *plan, struct steps *steps, uint32_t index,
                              unsigned wants, uint32_t entry)
{
    const struct survey *survey = steps->survey;
    uint32_t donates_to = survey->facts[index].donates_to;
    if ((!wants && !donates_to && !survey->has_lone_return) ||
        (survey->marks[survey->parts[index].start] & MARK_KIND) == KIND_LONE_RETURN)
        return NOT_REFUSED;
    if (plan->trampolines.bytes + (uint64_t)survey->parts[index].bytes * LARGEST_GROWTH >=
        ORIGIN_LIMIT_BYTES)
        return REFUSED_TOO_MANY;
    enum refusal refusal = arrange(steps, index, wants, donates_to);
    if (donates_to && (lacks_room(refusal) || steps->misses_library_call))
        refusal = arrange(steps, index, wants, 0);
    while (refusal && wants & WANTS_TAP) {
        wants &= ~(unsigned)(wants & WANTS_RESULT ? WANTS_RESULT : WANTS_TAP);
        refusal = arrange(steps, index, wants, 0);
    }
    survey->parts[index].missed &= (uint8_t)~wants;
    if (refusal &&
        (!lacks_room(refusal) || arrange(steps, index, wants & ~(unsigned)WANTS_CALLS, 0)))
        return refusal;
    trampolines_add(plan, steps, entry);
    if (donates_to || survey->facts[index].is_cramped)
        gates_donate(steps);
    return !refusal && steps->misses_library_call ? REFUSED_LIBRARY_CALL : refusal;
}

static void plan_functions(struct plan *plan, struct survey *survey, struct steps *steps,
                           bool are_cramped)
{
    for (uint32_t i = 0; i < survey->part_count; i++) {
        struct plan_part *part = &survey->parts[i];
        struct part_facts *facts = &survey->facts[i];
        if (!facts->is_function || facts->is_cramped != are_cramped)
            continue;
        bool is_wanted = facts->wants & WANTS_CALLS;
        part->missed = facts->wants & WANTS_TAP;
        if (!part->refusal)
            part->refusal = (uint8_t)hook_part(plan, steps, i, facts->wants, part->start);
        facts->wants &= (uint8_t)~part->missed;
        if (part->refusal && part->refusal != REFUSED_LIBRARY_CALL)
            facts->wants &= (uint8_t)~WANTS_CALLS;
        plan->functions += is_wanted;
        plan->hooked += (facts->wants & WANTS_CALLS) != 0;
        if (!is_wanted &&
            (!(facts->wants & WANTS_LIBRARY_CALLS) || part->refusal == REFUSED_LIBRARY_CALL))
            part->refusal = NOT_REFUSED;
    }
}

/* Hooks at an exit do nothing where no frame is open. So a fragment whose function is unknown gets
 * what the function before it has. */
static void plan_fragments(struct plan *plan, struct survey *survey, struct steps *steps)
{
    uint32_t neighbour = 0;
    while (neighbour < survey->part_count && !survey->facts[neighbour].is_function)
        neighbour++;
    for (uint32_t i = 0; i < survey->part_count && neighbour < survey->part_count; i++) {
        struct plan_part *part = &survey->parts[i];
        const struct part_facts *facts = &survey->facts[i];
        if (facts->is_function) {
            neighbour = i;
            continue;
        }
        uint32_t owner = facts->owner == NO_PART ? neighbour : facts->owner;
        unsigned wants =
            survey->facts[owner].wants & (facts->is_instrumented ? ~(unsigned)WANTS_CALLS : ~0u);
        wants &= facts->owner == NO_PART ? ~(unsigned)WANTS_TAP : ~0u;
        if (!part->refusal && !(part->flags & PART_IS_FOREIGN))
            hook_part(plan, steps, i, wants, survey->parts[owner].start);
        part->refusal = NOT_REFUSED;
    }
}

static void note_owners(struct survey *survey)
{
    for (uint32_t i = 0; i < survey->part_count; i++) {
        uint32_t owner = survey->facts[i].owner;
        survey->parts[i].is_hooked = owner != NO_PART && survey->facts[owner].wants & WANTS_CALLS;
        survey->parts[i].function = owner != NO_PART ? survey->parts[owner].start : 0;
    }
}

bool plan_make(struct plan *plan, struct plan_input *input)
{
    *plan = (struct plan){0};
    struct survey survey;
    struct steps steps = {.survey = &survey};
    bool is_made = survey_init(&survey, input) &&
                   buffer_item(&plan->trampolines, HOOK_KINDS - 1, sizeof(uint64_t)) &&
                   buffer_item(&plan->origins, 0, sizeof(uint64_t)) &&
                   buffer_item(&plan->watched, input->code.bytes / 8, 1) &&
                   buffer_item(&steps.donated, input->code.bytes / 8, 1);
    if (is_made) {
        find_cramped(&survey, &steps);
        plan_functions(plan, &survey, &steps, false);
        plan->function_call_count = plan->calls.bytes / sizeof(struct plan_call);
        plan_fragments(plan, &survey, &steps);
        plan_functions(plan, &survey, &steps, true);
        note_owners(&survey);
        hops_add(plan, input);
    }
    for (size_t i = 0; i < plan->patches.bytes / sizeof(struct plan_patch); i++) {
        struct plan_patch *patch = (struct plan_patch *)plan->patches.data + i;
        memcpy(patch->before, (const uint8_t *)input->code.data + patch->at, patch->bytes);
    }
    is_made = is_made && !steps.memory.failed && !steps.spare.failed && !steps.loads.failed &&
              !plan->trampolines.failed && !plan->origins.failed && !plan->patches.failed &&
              !plan->links.failed && !plan->calls.failed && !plan->strays.failed;
    buffer_deinit(&steps.memory);
    buffer_deinit(&steps.spare);
    buffer_deinit(&steps.donated);
    buffer_deinit(&steps.loads);
    survey_deinit(&survey);
    return is_made;
}

void plan_deinit(struct plan *plan)
{
    buffer_deinit(&plan->trampolines);
    buffer_deinit(&plan->origins);
    buffer_deinit(&plan->patches);
    buffer_deinit(&plan->calls);
    plan->function_call_count = 0;
    buffer_deinit(&plan->strays);
    buffer_deinit(&plan->watched);
    buffer_deinit(&plan->links);
}

const struct plan_part *plan_part_at(const struct buffer *parts, int64_t offset)
{
    const struct plan_part *part = (const struct plan_part *)parts->data;
    for (size_t count = parts->bytes / sizeof *part; count > 1; count -= count / 2)
        part += part[count / 2].start <= offset ? count / 2 : 0;
    return parts->bytes && (uint64_t)(offset - part->start) < part->bytes ? part : NULL;
}

static const struct plan_call *search_calls(const struct plan *plan, size_t low, size_t high,
                                            uint64_t return_at)
{
    const struct plan_call *calls = (const struct plan_call *)plan->calls.data;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (calls[middle].return_at == return_at)
            return &calls[middle];
        if (calls[middle].return_at < return_at)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

const struct plan_call *plan_call_before(const struct plan *plan, uint64_t return_at)
{
    const struct plan_call *call = search_calls(plan, 0, plan->function_call_count, return_at);
    return call ? call
                : search_calls(plan, plan->function_call_count, plan->calls.bytes / sizeof *call,
                               return_at);
}

static void add_to_field(uint8_t *field, int64_t amount)
{
    fixed_store(field, span_fixed((struct span){field, 4}, 0, 4) + (uint64_t)amount, 4);
}

void plan_place(struct plan *plan, int32_t distance)
{
    for (size_t i = 0; i < plan->links.bytes / sizeof(uint32_t); i++)
        add_to_field(plan->trampolines.data + ((const uint32_t *)plan->links.data)[i],
                     -(int64_t)distance);
    buffer_deinit(&plan->links);
    for (size_t i = 0; i < plan->patches.bytes / sizeof(struct plan_patch); i++) {
        struct plan_patch *patch = (struct plan_patch *)plan->patches.data + i;
        uint8_t *field = patch->code + patch->bytes - (patch->leads_out ? 4 : 0);
        if (patch->leads_out)
            add_to_field(field, distance);
        if (hops_are_needed_by(patch))
            fixed_store(field, (uint64_t)(distance + plan->hops_at), 4);
    }
}
