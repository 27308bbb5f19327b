#include "tools/ctl/sampling/java_walk.h"

#include <string.h>

static void note_unknown(struct samples *samples)
{
    samples_note(samples, "the stacks have no Java frames, since those can be read only from "
                          "HotSpot 11 to 25 on x86-64");
}

void java_walker_add_library(struct java_walker *walker, struct samples *samples,
                             struct span library, uint64_t bias, struct hotspot_memory memory)
{
    if (walker->samples && walker->bias == bias)
        return;
    java_walker_deinit(walker);
    *walker = (struct java_walker){.samples = samples,
                                   .hotspot = hotspot_create(library, bias, memory),
                                   .bias = bias,
                                   .frames = KEYED_TABLE_OF(uint32_t)};
    if (!walker->hotspot)
        note_unknown(samples);
}

void java_walker_deinit(struct java_walker *walker)
{
    hotspot_destroy(walker->hotspot);
    buffer_deinit(&walker->found);
    keyed_table_deinit(&walker->frames);
    *walker = (struct java_walker){0};
}

bool java_walker_holds(struct java_walker *walker, uint64_t pc)
{
    if (walker->hotspot && hotspot_is_unknown(walker->hotspot)) {
        note_unknown(walker->samples);
        hotspot_destroy(walker->hotspot);
        walker->hotspot = NULL;
    }
    return walker->hotspot && hotspot_holds(walker->hotspot, pc);
}

/* All JVMs share one module, so that their methods add up. */
static uint32_t find_module(struct samples *samples)
{
    static const char NAME[] = "[java]";
    for (uint32_t id = 1; id <= samples_module_count(samples); id++)
        if (strcmp(samples_module(samples, id)->path, NAME) == 0)
            return id;
    return samples_add_module(samples, (struct seen_module){.path = NAME, .descriptor = -1});
}

static uint32_t frame_of(struct java_walker *walker, const struct hotspot_frame *found)
{
    uint64_t key[] = {(uintptr_t)found->name, (uintptr_t)found->file, found->line};
    uint32_t *id = keyed_table_put(&walker->frames, (struct span){key, sizeof key});
    walker->samples->failed |= !id;
    if (!walker->module)
        walker->module = find_module(walker->samples);
    if (id && !*id)
        *id = samples_frame(walker->samples, (struct seen_frame){.module = walker->module,
                                                                 .name = found->name,
                                                                 .file = found->file,
                                                                 .line = found->line});
    return id ? *id : 0;
}

bool java_walker_step(struct java_walker *walker, struct hotspot_registers *registers,
                      struct hotspot_stack stack, struct buffer *frames)
{
    walker->found.bytes = 0;
    bool has_caller = hotspot_step(walker->hotspot, registers, stack, &walker->found);
    walker->samples->failed |= walker->found.failed;
    const struct hotspot_frame *found = (const void *)walker->found.data;
    for (size_t i = 0; i < walker->found.bytes / sizeof *found; i++)
        buffer_put(frames, &(uint32_t){frame_of(walker, &found[i])}, sizeof(uint32_t));
    return has_caller;
}
