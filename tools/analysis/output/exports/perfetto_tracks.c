#include "tools/analysis/output/exports/perfetto_tracks.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "tools/analysis/output/exports/credits.h"
#include "tools/analysis/output/exports/perfetto_fields.h"
#include "tools/analysis/output/exports/protobuf.h"
#include "tools/analysis/report/execution.h"

/* Perfetto identifies a process or a thread by its id alone. An id can occur twice, on another
 * host, after an exec or through reuse. The second one then gets a made-up id that is higher than
 * any on Linux, and its real id goes into its name. */
enum { FIRST_STAND_IN = 1000000000 };

struct describer {
    const struct profile *profile;
    struct output *output;
    /* The id of each process and thread in the export, or 0 until it is written. */
    uint32_t *pids, *tids;
    struct keyed_table used_pids, used_tids;
    uint32_t stand_ins;
    struct buffer name;
    size_t packet, descriptor;
};

static uint64_t process_uuid(uint32_t process)
{
    return PERFETTO_WARNINGS_UUID + 1 + (uint64_t)process;
}

static uint64_t thread_uuid(const struct profile *profile, uint32_t thread)
{
    return process_uuid(0) + profile->process_count + thread;
}

static bool is_threads_own(const struct track *track)
{
    return track->kind == TRACK_CALLS && track->stack == 0;
}

uint64_t perfetto_track_uuid(const struct timeline *timeline, const struct profile *profile,
                             uint32_t track)
{
    const struct track *found = keyed_table_item(&timeline->tracks, track);
    return is_threads_own(found) ? thread_uuid(profile, found->thread)
                                 : thread_uuid(profile, 0) + profile->thread_count + track;
}

static void open_descriptor(struct describer *describer, uint64_t uuid)
{
    struct buffer *out = &describer->output->text;
    describer->packet = protobuf_open(out, TRACE_PACKET);
    protobuf_put_number(out, PACKET_SEQUENCE_ID, PERFETTO_SEQUENCE);
    describer->descriptor = protobuf_open(out, PACKET_TRACK_DESCRIPTOR);
    protobuf_put_number(out, DESCRIPTOR_UUID, uuid);
    describer->name.bytes = 0;
}

static void close_descriptor(struct describer *describer)
{
    protobuf_close(&describer->output->text, describer->descriptor);
    protobuf_close(&describer->output->text, describer->packet);
    output_flush_if_full(describer->output);
}

static uint32_t claim_id(struct describer *describer, struct keyed_table *used, uint64_t id)
{
    bool *taken = keyed_table_put(used, KEY_OF_ID(id));
    if (!taken) {
        describer->name.failed = true;
    } else if (!*taken && id > 0 && id < FIRST_STAND_IN) {
        *taken = true;
        return (uint32_t)id;
    }
    append_format(&describer->name, " (%" PRIu64 ")", id);
    return FIRST_STAND_IN + describer->stand_ins++;
}

static void put_process(struct describer *describer, uint32_t index)
{
    const struct profile_process *process = &describer->profile->processes[index];
    struct buffer *out = &describer->output->text;
    open_descriptor(describer, process_uuid(index));
    put_rank_prefix(describer->profile, index, &describer->name);
    append(&describer->name, export_program_name(process));
    if (strcmp(process->host, describer->profile->processes->host) != 0)
        append_format(&describer->name, " on %s", process->host);
    describer->pids[index] = claim_id(describer, &describer->used_pids, process->pid);
    size_t opened = protobuf_open(out, DESCRIPTOR_PROCESS);
    protobuf_put_number(out, PROCESS_PID, describer->pids[index]);
    for (size_t i = 0; i < process->argument_count; i++)
        protobuf_put_text(out, PROCESS_CMDLINE, process->arguments[i]);
    protobuf_put_text(out, PROCESS_NAME, terminated(&describer->name));
    protobuf_close(out, opened);
    close_descriptor(describer);
}

static void put_thread(struct describer *describer, uint32_t index)
{
    const struct profile_thread *thread = &describer->profile->threads[index];
    struct buffer *out = &describer->output->text;
    if (!describer->pids[thread->process])
        put_process(describer, thread->process);
    uint32_t pid = describer->pids[thread->process];
    open_descriptor(describer, thread_uuid(describer->profile, index));
    append(&describer->name, thread->name[0] ? thread->name : "thread");
    describer->tids[index] = claim_id(describer, &describer->used_tids, thread->os_id);
    size_t opened = protobuf_open(out, DESCRIPTOR_THREAD);
    protobuf_put_number(out, THREAD_PID, pid);
    protobuf_put_number(out, THREAD_TID, describer->tids[index]);
    protobuf_put_text(out, THREAD_NAME, terminated(&describer->name));
    protobuf_close(out, opened);
    close_descriptor(describer);
}

static void put_side_track(struct describer *describer, const struct track *track, uint64_t uuid)
{
    struct buffer *out = &describer->output->text;
    open_descriptor(describer, uuid);
    if (track->kind == TRACK_CALLS)
        append_format(&describer->name, "fiber %" PRIu64, track->stack);
    else
        append(&describer->name, track->kind == TRACK_LABELS ? "labels" : "gaps");
    protobuf_put_text(out, DESCRIPTOR_NAME, terminated(&describer->name));
    protobuf_put_number(out, DESCRIPTOR_PARENT_UUID,
                        thread_uuid(describer->profile, track->thread));
    close_descriptor(describer);
}

void perfetto_put_tracks(const struct timeline *timeline, const struct profile *profile,
                         struct output *output)
{
    struct describer describer = {
        .profile = profile,
        .output = output,
        .pids = calloc(profile->process_count + 1, sizeof *describer.pids),
        .tids = calloc(profile->thread_count + 1, sizeof *describer.tids),
        .used_pids = KEYED_TABLE_OF(bool),
        .used_tids = KEYED_TABLE_OF(bool),
    };
    if (!describer.pids || !describer.tids)
        output->error = ENOMEM;
    for (uint32_t i = 0; describer.pids && describer.tids && i < timeline->tracks.count; i++) {
        const struct track *track = keyed_table_item(&timeline->tracks, i);
        if (!describer.tids[track->thread])
            put_thread(&describer, track->thread);
        if (!is_threads_own(track))
            put_side_track(&describer, track, perfetto_track_uuid(timeline, profile, i));
    }
    free(describer.pids);
    free(describer.tids);
    keyed_table_deinit(&describer.used_pids);
    keyed_table_deinit(&describer.used_tids);
    output_release(output, &describer.name);
}

/* The track is put under a process, because the viewer hides a track that has none. */
void perfetto_put_warnings_track(const struct timeline *timeline, const struct profile *profile,
                                 struct output *output)
{
    struct describer describer = {.output = output};
    open_descriptor(&describer, PERFETTO_WARNINGS_UUID);
    protobuf_put_text(&output->text, DESCRIPTOR_NAME, "Warnings of trace-analyze");
    if (timeline->tracks.count) {
        const struct track *first = keyed_table_item(&timeline->tracks, 0);
        protobuf_put_number(&output->text, DESCRIPTOR_PARENT_UUID,
                            process_uuid(profile->threads[first->thread].process));
    }
    close_descriptor(&describer);
}
