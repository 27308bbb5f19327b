#include "tools/ctl/sampling/source.h"

#include <stdlib.h>

#include "tools/ctl/process/waiting.h"

/* Each round comes at a random moment of its period, so that it cannot keep step with the program.
 * Periods that were missed stay missed: rounds in quick succession would all see the same. */
enum sampling_end source_run(struct sample_source *source, uint64_t duration_ns)
{
    uint64_t period_ns = source->samples->period_ns, start_ns = now_ns();
    uint64_t end_ns = time_after(start_ns, duration_ns);
    unsigned short seed[3] = {(unsigned short)start_ns, (unsigned short)(start_ns >> 16)};
    enum sampling_end end = SAMPLING_DONE;
    uint64_t later_offset_ns = (uint64_t)nrand48(seed) % period_ns;
    source->rounds = 0;
    for (uint64_t period = 1; end == SAMPLING_DONE && !source->samples->failed; period++) {
        uint64_t round_ns = start_ns + (now_ns() - start_ns) / period_ns * period_ns;
        source->round_gap_ns = source->rounds ? round_ns - source->round_ns : period_ns;
        source->round_ns = round_ns;
        uint64_t offset_ns = later_offset_ns;
        later_offset_ns = (uint64_t)nrand48(seed) % period_ns;
        source->due_ns[0] = start_ns + period * period_ns + offset_ns;
        source->due_ns[1] = start_ns + (period + 1) * period_ns + later_offset_ns;
        end = source->take_round(source);
        if (end != SAMPLING_DONE)
            break;
        source->rounds++;
        uint64_t present = (now_ns() - start_ns) / period_ns;
        period = present > period ? present : period;
        uint64_t due_ns = start_ns + period * period_ns + offset_ns;
        due_ns = due_ns < end_ns ? due_ns : end_ns;
        if (source->wait)
            source->wait(source, due_ns);
        if (!sleep_until(due_ns))
            end = SAMPLING_INTERRUPTED;
        if (due_ns >= end_ns)
            break;
    }
    source->duration_ns = now_ns() - start_ns;
    source->settle(source);
    return end;
}
