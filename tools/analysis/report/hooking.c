#include "tools/analysis/report/hooking.h"

#include "core/format/refusals.h"
#include "tools/analysis/base/append.h"

uint32_t hooking_next_refused(const struct profile *profile, size_t process, uint32_t function)
{
    for (; function < profile->function_count; function++) {
        const struct profile_function *listed = &profile->functions[function];
        if (refusal_in(listed->flags) && listed->module != PROFILE_NONE &&
            profile->modules[listed->module].first_process == process)
            return function;
    }
    return PROFILE_NONE;
}

void hooking_append_refusal(struct buffer *out, const struct symbolizer *symbolizer,
                            uint32_t function)
{
    append_format(out, "%s: %s", symbolizer->entries[function].name,
                  refusal_text(refusal_in(symbolizer->profile->functions[function].flags)));
}
