#include "runtime/threads/usual_wait.h"

enum {
    LEAST_STREAK = 64,
    /* Each mistake doubles the streak that is needed, up to so many times. */
    MOST_DOUBLINGS = 16,
    MOST_ASSUMED = 7,
    /* These bound what one gap may hide: about 1.5 ms, if the thread has run for 50 us at most. */
    LONGEST_GAP_TICKS = 1 << 22,
    LONGEST_RUN_TICKS = 1 << 17,
    /* The mean follows a reading by one part in so many. As much less than the mean is assumed,
     * since the next reading cannot find more waiting than its own gap has room for. */
    MEAN_PARTS = MOST_ASSUMED + 1,
};

/* An event that a signal has interrupted starts over, and meets the same gap again. */
uint64_t usual_wait_assume(struct usual_wait *usual, uint64_t function, uint64_t start_ticks,
                           uint64_t end_ticks)
{
    uint64_t gap_ticks = end_ticks - start_ticks;
    if (function != usual->function || usual->streak >> usual->mistakes < LEAST_STREAK ||
        usual->assumed >= MOST_ASSUMED || start_ticks < usual->end_ticks ||
        gap_ticks > LONGEST_GAP_TICKS || gap_ticks < 2 * usual->ran_ticks)
        return 0;
    usual->assumed++;
    usual->end_ticks = end_ticks;
    return gap_ticks - (usual->ran_ticks - usual->ran_ticks / MEAN_PARTS);
}

void usual_wait_learn(struct usual_wait *usual, struct waiting_gap gap, bool was_blocked)
{
    uint64_t assumed_ticks = usual->assumed * (usual->ran_ticks - usual->ran_ticks / MEAN_PARTS);
    uint64_t ran_ticks = (gap.ran_ticks + assumed_ticks) / (usual->assumed + 1);
    bool is_same = gap.function == usual->function;
    if (is_same && was_blocked && gap.ran_ticks < LONGEST_RUN_TICKS + usual->ran_ticks &&
        ran_ticks < LONGEST_RUN_TICKS) {
        usual->ran_ticks = (usual->ran_ticks * (MEAN_PARTS - 1) + ran_ticks) / MEAN_PARTS;
        usual->streak += usual->streak < UINT32_MAX;
    } else {
        usual->mistakes += is_same && usual->assumed && usual->mistakes < MOST_DOUBLINGS &&
                           gap.ran_ticks >= LONGEST_RUN_TICKS + usual->ran_ticks;
        usual->function = gap.function;
        usual->streak = 0;
    }
    usual->assumed = 0;
}
