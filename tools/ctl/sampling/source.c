#include "tools/ctl/sampling/source.h"

#include <stdlib.h>

#include "tools/ctl/process/waiting.h"

/* If fewer rounds are missed, a sample still counts as a period. */
enum { MISSED_PARTS = 10 };

/* Each round comes at a random moment of its period, so that it cannot keep step with the program.
 * Rounds in quick succession would see the same, and find the sampler still waiting for a processor
 * after the first. So they are half a period apart at least, and missed periods stay missed. */
enum sampling_end source_run(struct sample_source *source, uint64_t duration_ns)
{
    uint64_t period_ns = source->samples->period_ns, start_ns = now_ns();
    uint64_t end_ns = time_after(start_ns, duration_ns);
    unsigned short seed[3] = {(unsigned short)start_ns, (unsigned short)(start_ns >> 16)};
    enum sampling_end end = SAMPLING_DONE;
    uint64_t later_offset_ns = (uint64_t)nrand48(seed) % period_ns;
    source->rounds = 0;
    source->awaited_ns = start_ns;
    for (uint64_t period = 1; end == SAMPLING_DONE && !source->samples->failed; period++) {
        uint64_t round_ns = start_ns + (now_ns() - start_ns) / period_ns * period_ns;
        source->round_gap_ns = source->rounds ? round_ns - source->round_ns : period_ns;
        source->round_ns = round_ns;
        uint64_t offset_ns = later_offset_ns;
        later_offset_ns =
            (offset_ns + period_ns - (uint64_t)nrand48(seed) % (period_ns / 2 + 1)) % period_ns;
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
        source->awaited_ns = due_ns;
        if (source->wait)
            source->wait(source, due_ns);
        if (!sleep_until(due_ns))
            end = SAMPLING_INTERRUPTED;
        if (due_ns >= end_ns)
            break;
    }
    source->duration_ns = now_ns() - start_ns;
    uint64_t gap_ns = source->duration_ns / (source->rounds + 1);
    source->samples->sample_ns = gap_ns > period_ns + period_ns / MISSED_PARTS ? gap_ns : period_ns;
    source->settle(source);
    return end;
}
