/* Samples the process of a command in the way that suits it: through its live file if it has the
 * runtime, and otherwise from outside. For `sample`, `stacks` and `top`. */
#ifndef TOOLS_CTL_COMMANDS_SAMPLING_H
#define TOOLS_CTL_COMMANDS_SAMPLING_H

#include "tools/ctl/commands/command.h"
#include "tools/ctl/measure/descendants.h"
#include "tools/ctl/sampling/frame_names.h"
#include "tools/ctl/sampling/source.h"

struct sampling {
    struct arguments *arguments;
    const char *title;              /* of the process, in messages */
    struct names *names;            /* NULL from outside */
    struct descendants descendants; /* with --children, unless from outside */
    struct samples samples;
    struct frame_names frame_names;
    struct sample_source *source;
};

/* `names` is that of a target with the runtime. Without it, the target or the arguments' program is
 * sampled from outside. These functions print their errors. Call sampling_deinit either way. */
bool sampling_init(struct sampling *sampling, struct arguments *arguments,
                   const struct target *target, struct names *names, bool is_one_look);
void sampling_deinit(struct sampling *sampling);

/* Makes a profile of the samples, by way of their trace. A thread's id is its index in the samples
 * plus 1. */
struct profile *sampling_estimate(struct sampling *sampling, bool labels_apart);

/* Writes a view of such a profile. */
bool sampling_show(struct sampling *sampling, const struct view *view, struct profile *profile);

#endif
