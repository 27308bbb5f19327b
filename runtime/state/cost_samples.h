/* Measures what untimed calls cost in place, where hooks share caches and predictors with the
 * program. Before some beats the writer has the kernel interrupt the program's threads. A thread
 * that was inside an untimed hook is restarted, and so knows. It then adds whether it was, and how
 * densely it was storing counted slots. Together, many such samples give the time of a slot. */
#ifndef RUNTIME_STATE_COST_SAMPLES_H
#define RUNTIME_STATE_COST_SAMPLES_H

#include "core/format/encoder/encoder.h"
#include "core/format/records.h"

/* A density is in slots for each so many ticks. */
enum { DENSITY_TICKS = 1 << 20 };

struct cost_sample {
    bool is_hit; /* the thread was in a hook */
    /* Of counted slots. The first is from just before, and so of the sample's own function. The
     * second is of some milliseconds, and has all that slows a thread now and then. */
    uint64_t density, mean_density;
    /* How many of DENSITY_TICKS the timed hooks should take, by the probes. What they take beyond
     * that goes to the untimed calls among which they are. */
    uint64_t timed_share;
};

/* For the program's threads. The first says that samples would be of use. The second also wakes the
 * writer for that, while there are few. */
void cost_samples_want(void);
void cost_samples_want_now(void);
void cost_samples_add(uint64_t timed_function, struct cost_sample sample);

/* When the threads were last interrupted, or just before. Safe anywhere. */
uint64_t cost_samples_asked_ticks(void);

/* Whether a thread that ran until `from_ticks`, and again from `to_ticks`, was interrupted just
 * after the first and went on just before the second. `beat_ticks` is when the beat followed. */
bool cost_samples_were_between(uint64_t from_ticks, uint64_t beat_ticks, uint64_t to_ticks);

/* The rest is for the writer. A thread that shares its processor stands still from its waking to
 * its sleep. */
void cost_samples_note_waking(void);
void cost_samples_note_sleep(void);

bool cost_samples_are_due(uint64_t now_ns);

/* This comes just before a beat, and interrupts the threads if a sample is due. Returns when it
 * next wants a beat, or UINT64_MAX. */
uint64_t cost_samples_take(uint64_t now_ns);

/* Whether samples are due more often than once for each chunk of a busy thread. */
bool cost_samples_are_frequent(void);

/* Learns from the encoder how many calls a slot stands for. In return, it gives weights to the
 * functions under which counting costs more or less than on the whole. */
void cost_samples_follow(struct encoder *encoder);

/* What a counted slot costs, in cost units, or 0 without enough samples. */
uint64_t cost_samples_slot_units(void);

/* All zero without enough samples. */
struct sampled_cost cost_samples_result(void);

#endif
