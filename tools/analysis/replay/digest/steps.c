#include "tools/analysis/replay/digest/steps.h"

#include "core/base/arithmetic.h"

struct steps steps_over(uint64_t from_ns, uint64_t to_ns, size_t most)
{
    static const uint64_t WIDTHS[] = {1, 2, 5};
    uint64_t length_ns = to_ns > from_ns ? to_ns - from_ns : 1, width_ns = 1;
    for (uint64_t i = 0, decade = 1; length_ns / width_ns > most; decade *= ++i % 3 ? 1 : 10)
        width_ns = WIDTHS[i % 3] * decade;
    uint64_t lead_ns = from_ns % width_ns;
    return (struct steps){from_ns - lead_ns, width_ns,
                          (uint32_t)((lead_ns + length_ns - 1) / width_ns + 1)};
}

uint32_t step_at(const struct steps *steps, uint64_t ns)
{
    uint64_t step = less(ns, steps->from_ns) / steps->width_ns;
    return step < steps->count ? (uint32_t)step : steps->count - 1;
}

static uint64_t ticks_at_end_of(const struct trace_steps *of_trace, uint32_t step)
{
    const struct steps *steps = &of_trace->steps;
    uint64_t zero_ns = of_trace->catalog->first_clock.wall_ns ? of_trace->earliest_ns : 0;
    if (step + 1 == steps->count)
        return UINT64_MAX;
    return catalog_ticks_at(of_trace->catalog,
                            zero_ns + steps->from_ns + (step + 1) * steps->width_ns);
}

uint32_t trace_step_at(const struct trace_steps *steps, uint64_t ticks, uint64_t *end_ticks)
{
    uint64_t offset_ns = less(steps->catalog->first_clock.wall_ns, steps->earliest_ns);
    uint32_t step = step_at(&steps->steps, offset_ns + catalog_ns_until(steps->catalog, ticks));
    while ((*end_ticks = ticks_at_end_of(steps, step)) <= ticks && step + 1 < steps->steps.count)
        step++;
    return step;
}
