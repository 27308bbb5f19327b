#include "tools/ctl/commands/sampling.h"

#include <errno.h>
#include <unistd.h>

#include "core/base/path.h"
#include "tools/analysis/base/append.h"
#include "tools/analysis/base/regular_file.h"
#include "tools/analysis/merge/load.h"
#include "tools/console/messages.h"
#include "tools/ctl/commands/display.h"
#include "tools/ctl/measure/sampler.h"
#include "tools/ctl/sampling/outside.h"
#include "tools/ctl/sampling/sample_trace.h"
#include "tools/platform/system.h"

bool sampling_init(struct sampling *sampling, struct arguments *arguments,
                   const struct target *target, struct names *names, bool is_one_look)
{
    const struct request *request = &arguments->request;
    *sampling =
        (struct sampling){.arguments = arguments,
                          .title = target ? target->title : path_base_name(arguments->program[0]),
                          .names = names};
    samples_init(&sampling->samples, arguments->rate);
    sampling->samples.only_running = request->selection.running;
    frame_names_init(&sampling->frame_names, &sampling->samples,
                     (struct symbol_paths){request->symbol_paths, request->symbol_path_count});
    if (target && names) {
        sampling->source = sampler_create(names, &sampling->samples, is_one_look);
        if (sampling->source && arguments->children) {
            descendants_update(&sampling->descendants, target->pid, arguments->timeout_ns);
            sampling->source =
                descendants_sample(&sampling->descendants, sampling->source, is_one_look);
        }
        return sampling->source || print_no_memory();
    }
    struct outside_plan plan = {.pid = target ? target->pid : 0,
                                .command = arguments->program,
                                .with_children = arguments->children || !target,
                                .is_one_look = is_one_look};
    struct buffer problem = {0};
    sampling->source = outside_create(&plan, &sampling->samples, &problem);
    if (!sampling->source)
        print_error("%s", terminated(&problem));
    buffer_deinit(&problem);
    return sampling->source != NULL;
}

void sampling_deinit(struct sampling *sampling)
{
    if (sampling->source)
        sampling->source->destroy(sampling->source);
    frame_names_deinit(&sampling->frame_names);
    samples_deinit(&sampling->samples);
    descendants_deinit(&sampling->descendants);
}

static struct profile *load(struct sampling *sampling, struct span trace, bool labels_apart)
{
    int descriptor = system_create_scratch();
    int error = descriptor < 0 ? errno : regular_file_write(descriptor, 0, trace);
    struct profile_options options = {
        .workers = 1, .labels_apart = labels_apart, .title = sampling->title};
    struct profile_error failure;
    struct descriptor_name name = system_name_of(descriptor);
    struct profile *profile =
        error ? NULL : profile_load(&(const char *){name.text}, 1, &options, &failure);
    if (descriptor >= 0)
        close(descriptor);
    if (error)
        print_error("cannot keep the samples in a temporary file: %s", strerror(error));
    else if (!profile)
        print_error("%s", failure.message);
    return profile;
}

struct profile *sampling_estimate(struct sampling *sampling, bool labels_apart)
{
    struct buffer trace = {0};
    sample_trace_write(&sampling->frame_names, false, &trace);
    struct profile *profile =
        trace.failed ? NULL : load(sampling, buffer_span(&trace), labels_apart);
    if (trace.failed)
        print_no_memory();
    buffer_deinit(&trace);
    return profile;
}

bool sampling_show(struct sampling *sampling, const struct view *view, struct profile *profile)
{
    return display_profile(sampling->arguments, view, profile, sampling->names);
}
