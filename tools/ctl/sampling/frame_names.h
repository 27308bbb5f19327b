/* Turns the frames of samples into the functions of a trace. A place in machine code stands for the
 * function that holds it and for those inlined there, each followed by its line. One thread at a
 * time. */
#ifndef TOOLS_CTL_SAMPLING_FRAME_NAMES_H
#define TOOLS_CTL_SAMPLING_FRAME_NAMES_H

#include "core/format/records.h"
#include "tools/analysis/sources/debug_info/binary.h"
#include "tools/ctl/sampling/samples.h"

struct frame_names {
    const struct samples *samples;
    struct symbol_paths paths;
    struct profile *profile; /* has the samples' modules, for the search for debug information */
    struct buffer functions; /* struct function_record, whose id is the index plus 1 */
    struct keyed_table ids;  /* of functions, by what tells them apart */
    struct buffer expansions, expanded_ids;
    struct buffer key;
    bool failed; /* memory has run out at some time */
};

/* The ids of the functions that a frame stands for, outermost first. */
struct expansion {
    const uint32_t *ids;
    size_t count;
};

void frame_names_init(struct frame_names *names, const struct samples *samples,
                      struct symbol_paths paths);
void frame_names_deinit(struct frame_names *names);

/* Names the frames that are new since the last call. It reads each module's files once. */
void frame_names_update(struct frame_names *names);

struct expansion frame_names_expand(const struct frame_names *names, uint32_t frame);

static inline struct function_record *frame_names_function(const struct frame_names *names,
                                                           uint32_t id)
{
    return (struct function_record *)(void *)names->functions.data + id - 1;
}

#endif
