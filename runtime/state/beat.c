#include "runtime/state/beat.h"

#include "runtime/state/clock.h"
#include "runtime/state/cost_samples.h"
#include "runtime/state/mailbox.h"
#include "runtime/state/settings.h"
#include "runtime/state/this_process.h"

/* After so many beats that no thread has seen, the process is idle and the writer lets it be. */
enum { BEAT_NS = NS_PER_MS, UNSEEN_BEATS_TO_REST = 200 };

static struct beats *const beats = &this_process.beats;

static _Atomic uint64_t *ticks_of(uint32_t beat)
{
    return &beats->ticks[beat / BEAT_STEP % REMEMBERED_BEATS];
}

void beat_advance(void)
{
    uint32_t next = beat_now() + BEAT_STEP;
    next += next ? 0 : BEAT_STEP;
    *ticks_of(next) = clock_ticks();
    hook_mode_page.beat = next;
}

uint64_t beat_ticks_after(uint32_t seen)
{
    bool is_remembered = beat_now() - seen < (REMEMBERED_BEATS - 1) * BEAT_STEP;
    return is_remembered ? *ticks_of(seen + BEAT_STEP) : 0;
}

void beat_note_use(void)
{
    if (atomic_load_explicit(&beats->unseen, memory_order_relaxed) &&
        atomic_exchange(&beats->unseen, 0) >= UNSEEN_BEATS_TO_REST)
        mailbox_wake();
}

uint64_t beat_keep(uint64_t now_ns)
{
    if (settings.tiny != TINY_AUTO || !tracing.counting_ticks ||
        beats->unseen >= UNSEEN_BEATS_TO_REST)
        return UINT64_MAX;
    if (now_ns >= beats->due_ns || cost_samples_are_due(now_ns)) {
        beats->unseen++;
        uint64_t sample_ns = cost_samples_take(now_ns);
        beats->due_ns = sample_ns < now_ns + BEAT_NS ? sample_ns : now_ns + BEAT_NS;
        beat_advance();
    }
    return beats->due_ns;
}
