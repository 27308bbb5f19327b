/* --format perfetto: every call as a slice on a timeline. The file is one sequence of Perfetto's
 * track events, in which each name is written once and then referred to by an id ("interned"). */
#include <errno.h>
#include <stdlib.h>

#include "tools/analysis/cursor/event_cursor.h"
#include "tools/analysis/output/exports/perfetto_fields.h"
#include "tools/analysis/output/exports/perfetto_tracks.h"
#include "tools/analysis/output/exports/protobuf.h"
#include "tools/analysis/report/values/value_fields.h"

/* The viewer must hold the whole trace in a browser tab. Version 47 nests at most 255 slices, and a
 * wait needs one of those levels. */
static const struct timeline_limits LIMITS = {.calls = 2000000, .levels = 254};

enum { MOST_INTERNED = 50000 };

/* The interned ids of a function. Each is 0 until it is first needed. */
struct function_iids {
    uint64_t name, category, source;
};

struct perfetto {
    struct report *report;
    struct output *output;
    struct timeline timeline;
    struct buffer event, interned; /* parts of the packet that is being built */
    struct buffer key, text;
    struct keyed_table iids; /* keyed by the number of Perfetto's table, followed by the text */
    struct function_iids *functions;
};

static uint64_t intern(struct perfetto *perfetto, uint8_t table, const char *text)
{
    perfetto->key.bytes = 0;
    buffer_put(&perfetto->key, &table, sizeof table);
    append(&perfetto->key, text);
    uint64_t *iid = keyed_table_put(&perfetto->iids, buffer_span(&perfetto->key));
    if (!iid) {
        perfetto->key.failed = true;
        return 0;
    }
    if (*iid == 0) {
        *iid = perfetto->iids.count;
        size_t entry = protobuf_open(&perfetto->interned, table);
        protobuf_put_number(&perfetto->interned, ENTRY_IID, *iid);
        protobuf_put_text(&perfetto->interned, ENTRY_TEXT, text);
        protobuf_close(&perfetto->interned, entry);
    }
    return *iid;
}

static void move_fields(struct buffer *out, struct buffer *fields)
{
    if (fields->bytes)
        buffer_put(out, fields->data, fields->bytes);
    fields->bytes = 0;
}

static void end_event(struct perfetto *perfetto, uint32_t type, uint64_t uuid, uint64_t ns)
{
    struct buffer *out = &perfetto->output->text;
    size_t packet = protobuf_open(out, TRACE_PACKET);
    protobuf_put_number(out, PACKET_TIMESTAMP, ns);
    protobuf_put_number(out, PACKET_SEQUENCE_ID, PERFETTO_SEQUENCE);
    if (type == TYPE_SLICE_BEGIN)
        protobuf_put_number(out, PACKET_SEQUENCE_FLAGS, SEQUENCE_NEEDS_STATE);
    if (perfetto->interned.bytes) {
        size_t interned = protobuf_open(out, PACKET_INTERNED_DATA);
        move_fields(out, &perfetto->interned);
        protobuf_close(out, interned);
    }
    size_t event = protobuf_open(out, PACKET_TRACK_EVENT);
    move_fields(out, &perfetto->event);
    protobuf_put_number(out, TRACK_EVENT_TYPE, type);
    protobuf_put_number(out, TRACK_EVENT_TRACK_UUID, uuid);
    protobuf_close(out, event);
    protobuf_close(out, packet);
    output_flush_if_full(perfetto->output);
}

static void put_name(struct perfetto *perfetto, const char *category, const char *name)
{
    protobuf_put_number(&perfetto->event, TRACK_EVENT_CATEGORY_IIDS,
                        intern(perfetto, INTERNED_CATEGORIES, category));
    protobuf_put_number(&perfetto->event, TRACK_EVENT_NAME_IID,
                        intern(perfetto, INTERNED_EVENT_NAMES, name));
}

static void annotate(struct perfetto *perfetto, const char *name, uint32_t field, uint64_t value)
{
    size_t opened = protobuf_open(&perfetto->event, TRACK_EVENT_ANNOTATIONS);
    protobuf_put_number(&perfetto->event, ANNOTATION_NAME_IID,
                        intern(perfetto, INTERNED_ANNOTATION_NAMES, name));
    protobuf_put_number(&perfetto->event, field, value);
    protobuf_close(&perfetto->event, opened);
}

/* Every call may have another text, so only so many are interned. */
static void annotate_with_text(struct perfetto *perfetto, const char *name, const char *text)
{
    if (perfetto->iids.count < MOST_INTERNED) {
        annotate(perfetto, name, ANNOTATION_STRING_IID,
                 intern(perfetto, INTERNED_ANNOTATION_STRINGS, text));
        return;
    }
    size_t opened = protobuf_open(&perfetto->event, TRACK_EVENT_ANNOTATIONS);
    protobuf_put_number(&perfetto->event, ANNOTATION_NAME_IID,
                        intern(perfetto, INTERNED_ANNOTATION_NAMES, name));
    protobuf_put_text(&perfetto->event, ANNOTATION_STRING, text);
    protobuf_close(&perfetto->event, opened);
}

/* Each key gets a prefix, so that a program's labels cannot collide with the export's own
 * annotations. */
static void annotate_with_labels(struct perfetto *perfetto, uint32_t index)
{
    const struct profile_labels *labels = &perfetto->report->profile->labels[index];
    for (size_t i = 0; index && i < labels->count; i++) {
        perfetto->text.bytes = 0;
        append(&perfetto->text, "label_");
        append(&perfetto->text, labels->keys[i]);
        annotate(perfetto, terminated(&perfetto->text), ANNOTATION_STRING_IID,
                 intern(perfetto, INTERNED_ANNOTATION_STRINGS, labels->values[i]));
    }
}

/* Arguments get a prefix, as labels do. */
static void annotate_with_value(struct perfetto *perfetto, const char *prefix,
                                const struct call_value *value)
{
    perfetto->text.bytes = 0;
    append_format(&perfetto->text, "%s%s", prefix, value->name);
    const char *name = terminated(&perfetto->text);
    bool is_integer =
        value->form == FORM_NUMBER && !value->text[strspn(value->text, "-0123456789")];
    if (is_integer && value->number < 0 && value->number >= INT64_MIN)
        annotate(perfetto, name, ANNOTATION_INT, (uint64_t)(int64_t)value->number);
    else if (is_integer && value->number >= 0 && value->number <= UINT64_MAX)
        annotate(perfetto, name, ANNOTATION_UINT, (uint64_t)value->number);
    else if (value->form != FORM_UNKNOWN)
        annotate_with_text(perfetto, name, value->text);
}

static void annotate_with_values(struct perfetto *perfetto, const struct call_values *values)
{
    struct call_value value;
    for (struct value_walk walk = {.values = values}; call_values_next(&walk, &value);)
        annotate_with_value(perfetto, value.is_result ? "" : "arg_", &value);
    find_call_value(perfetto->report->symbolizer, values, "site", &value);
    annotate_with_value(perfetto, "site", &value);
}

static void intern_function(struct perfetto *perfetto, uint32_t function)
{
    struct report *report = perfetto->report;
    struct function_iids *iids = &perfetto->functions[function];
    iids->name =
        intern(perfetto, INTERNED_EVENT_NAMES, display_name(&report->display_names, function));
    iids->category = intern(perfetto, INTERNED_CATEGORIES, "call");
    const char *file = symbolizer_source_path(report->symbolizer, function);
    if (!file)
        return;
    const char *signature = symbolizer_signature(report->symbolizer, function);
    struct buffer *out = &perfetto->interned;
    iids->source = function + 1;
    size_t entry = protobuf_open(out, INTERNED_SOURCE_LOCATIONS);
    protobuf_put_number(out, ENTRY_IID, iids->source);
    protobuf_put_text(out, ENTRY_TEXT, file);
    if (signature)
        protobuf_put_text(out, SOURCE_FUNCTION_NAME, signature);
    protobuf_put_number(out, SOURCE_LINE_NUMBER,
                        symbolizer_locate(report->symbolizer, function)->line);
    protobuf_close(out, entry);
}

static void describe_call(struct perfetto *perfetto, const struct slice *slice)
{
    const struct function_iids *iids = &perfetto->functions[slice->function];
    if (!iids->name)
        intern_function(perfetto, slice->function);
    protobuf_put_number(&perfetto->event, TRACK_EVENT_CATEGORY_IIDS, iids->category);
    protobuf_put_number(&perfetto->event, TRACK_EVENT_NAME_IID, iids->name);
    if (iids->source)
        protobuf_put_number(&perfetto->event, TRACK_EVENT_SOURCE_LOCATION_IID, iids->source);
    if (!slice->has_start)
        annotate(perfetto, "began_earlier", ANNOTATION_BOOL, true);
    if (!slice->has_end)
        annotate(perfetto, "unfinished", ANNOTATION_BOOL, true);
    if (slice->switched_out_ns)
        annotate(perfetto, "switched_out_ns", ANNOTATION_UINT, slice->switched_out_ns);
    if (slice->values.bytes)
        annotate_with_values(perfetto, slice->values.data);
}

static void describe_labels(struct perfetto *perfetto, uint32_t index)
{
    const struct profile_labels *labels = &perfetto->report->profile->labels[index];
    perfetto->text.bytes = 0;
    for (size_t i = 0; i < labels->count; i++)
        append_format(&perfetto->text, "%s%s=%s", i ? ", " : "", labels->keys[i],
                      labels->values[i]);
    put_name(perfetto, "labels", terminated(&perfetto->text));
}

static void describe(struct perfetto *perfetto, const struct slice *slice)
{
    if (slice->kind == SPAN_CALL)
        describe_call(perfetto, slice);
    else if (slice->kind == SPAN_WAIT)
        put_name(perfetto, "wait", "(waiting)");
    else if (slice->kind == SPAN_GAP)
        put_name(perfetto, "gap", "(events dropped)");
    else
        describe_labels(perfetto, slice->labels);
    annotate_with_labels(perfetto, slice->labels);
}

static void put_slices(struct perfetto *perfetto)
{
    struct timeline *timeline = &perfetto->timeline;
    struct slice slice;
    bool begins;
    while (!perfetto->output->error && nesting_next(&timeline->nesting, &slice, &begins)) {
        uint64_t uuid = perfetto_track_uuid(timeline, perfetto->report->profile, slice.track);
        if (begins) {
            describe(perfetto, &slice);
            end_event(perfetto, TYPE_SLICE_BEGIN, uuid, slice.start_ns);
        } else {
            end_event(perfetto, TYPE_SLICE_END, uuid, slice.end_ns);
        }
    }
    if (!perfetto->output->error)
        perfetto->output->error = nesting_error(&timeline->nesting);
}

/* Each warning is a slice as long as the timeline, so that it can be read at any zoom. */
static void put_warnings(struct perfetto *perfetto)
{
    size_t count = 0;
    for (const char *note;
         count < LIMITS.levels && (note = report_warning(perfetto->report, count)); count++) {
        if (count == 0)
            perfetto_put_warnings_track(&perfetto->timeline, perfetto->report->profile,
                                        perfetto->output);
        bool has_room = count + 1 < LIMITS.levels || !report_warning(perfetto->report, count + 1);
        put_name(perfetto, "warning", has_room ? note : "there were more warnings than fit here");
        end_event(perfetto, TYPE_SLICE_BEGIN, PERFETTO_WARNINGS_UUID, perfetto->timeline.start_ns);
    }
    while (count-- > 0)
        end_event(perfetto, TYPE_SLICE_END, PERFETTO_WARNINGS_UUID, perfetto->timeline.end_ns);
}

static void put_clock(struct buffer *out, uint32_t id, uint64_t ns)
{
    size_t clock = protobuf_open(out, SNAPSHOT_CLOCKS);
    protobuf_put_number(out, CLOCK_ID, id);
    protobuf_put_number(out, CLOCK_TIMESTAMP, ns);
    protobuf_close(out, clock);
}

/* Events use Perfetto's default clock. Here it counts from the start of the first process, as
 * --from and --to do. The clock snapshot lets the viewer show the time of day. */
static void put_first_packet(struct buffer *out, uint64_t start_wall_ns)
{
    size_t packet = protobuf_open(out, TRACE_PACKET);
    protobuf_put_number(out, PACKET_SEQUENCE_ID, PERFETTO_SEQUENCE);
    protobuf_put_number(out, PACKET_SEQUENCE_FLAGS, SEQUENCE_STATE_CLEARED);
    size_t snapshot = protobuf_open(out, PACKET_CLOCK_SNAPSHOT);
    put_clock(out, BUILTIN_CLOCK_BOOTTIME, 0);
    if (start_wall_ns)
        put_clock(out, BUILTIN_CLOCK_REALTIME, start_wall_ns);
    protobuf_close(out, snapshot);
    protobuf_close(out, packet);
}

static void write_perfetto(struct report *report, struct output *output)
{
    struct perfetto perfetto = {
        .report = report,
        .output = output,
        .iids = KEYED_TABLE_OF(uint64_t),
        .functions = calloc(report->profile->function_count + 1, sizeof *perfetto.functions),
    };
    output->error = perfetto.functions ? timeline_init(&perfetto.timeline, report, LIMITS) : ENOMEM;
    if (!output->error) {
        put_first_packet(&output->text, profile_start_wall_ns(report->profile));
        perfetto_put_tracks(&perfetto.timeline, report->profile, output);
        put_slices(&perfetto);
        put_warnings(&perfetto);
    }
    timeline_deinit(&perfetto.timeline);
    keyed_table_deinit(&perfetto.iids);
    free(perfetto.functions);
    output_release(output, &perfetto.event);
    output_release(output, &perfetto.interned);
    output_release(output, &perfetto.key);
    output_release(output, &perfetto.text);
}

const struct format FORMAT_PERFETTO = {.name = "perfetto",
                                       .extension = ".pftrace",
                                       .other_extension = ".perfetto-trace",
                                       .is_export = true,
                                       .is_binary = true,
                                       .needs_durations = true,
                                       .needs_cursor = true,
                                       .refusal = timeline_refusal,
                                       .write = write_perfetto};
