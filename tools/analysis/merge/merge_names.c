/* Adds the functions and labels that a trace uses to the profile. Those whose records are lost get
 * a name that says so. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/analysis/merge/trace_merge.h"

/* The ids that paths use. They are sorted before they are listed, because the order of the paths
 * depends on the workers and a profile must not. */
struct uses {
    struct buffer lost_functions, labels;
};

static int compare_ids(const void *a, const void *b)
{
    uint32_t first = *(const uint32_t *)a;
    uint32_t second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

static const uint32_t *sorted_ids(struct buffer *ids, size_t *count)
{
    *count = ids->bytes / sizeof(uint32_t);
    if (*count)
        qsort(ids->data, *count, sizeof(uint32_t), compare_ids);
    return (const uint32_t *)(void *)ids->data;
}

static void use_function(struct uses *uses, const struct catalog *catalog, uint64_t id)
{
    if (!keyed_table_find(&catalog->functions, KEY_OF_ID(id)))
        buffer_put(&uses->lost_functions, &(uint32_t){(uint32_t)id}, sizeof(uint32_t));
}

static void collect(const struct trace_merge *merge, struct uses *uses)
{
    const struct trace_file *file = &merge->trace->file;
    const struct path_index *index = &merge->tally->sums.index;
    for (uint32_t i = 1; i < index->count; i++) {
        uint32_t frame = path_index_key(index, i).frame, labels = path_frame_labels(frame);
        if (labels)
            buffer_put(&uses->labels, &labels, sizeof labels);
        else
            use_function(uses, &file->catalog, frame / 2);
    }
    for (size_t i = 0; i < file->totals.path_count; i++) {
        struct profile_path path = totals_path(&file->totals, i);
        use_function(uses, &file->catalog, path.function);
        if (path.labels && path.parent == PROFILE_NONE &&
            filter_takes_labels(&merge->trace->filter, path.labels))
            buffer_put(&uses->labels, &path.labels, sizeof path.labels);
    }
    size_t count;
    const struct profile_path *folded = totals_folded(&file->totals, &count);
    for (size_t i = 0; i < count; i++)
        use_function(uses, &file->catalog, folded[i].function);
}

static bool warn_of_names(const struct trace_merge *merge, size_t lost, const char *what)
{
    return lost == 0 ||
           profile_warn(merge->merger->profile, "%s: the names of %zu %s%s are missing",
                        merge->trace->file.name, lost, what, lost == 1 ? "" : "s");
}

static bool list_functions(struct trace_merge *merge, struct buffer *lost_ids)
{
    struct catalog *catalog = &merge->trace->file.catalog;
    size_t known = catalog->functions.count;
    size_t count;
    const uint32_t *ids = sorted_ids(lost_ids, &count);
    for (size_t i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "(unknown function %" PRIu32 ")", ids[i]);
        struct function_record record = {.id = ids[i], .symbol = span_of_text(name)};
        if (catalog_add(catalog, CHUNK_FUNCTIONS, &record) != DECODER_OK)
            return false;
    }
    return warn_of_names(merge, catalog->functions.count - known, "function") &&
           identities_add_trace(&merge->merger->identities, catalog, &merge->trace->module_of_id,
                                &merge->trace->function_of_id);
}

static bool list_labels(struct trace_merge *merge, struct buffer *used_ids)
{
    static const char UNKNOWN[] = "(unknown labels)\0(unknown)";
    struct loaded_trace *trace = merge->trace;
    size_t lost = 0;
    size_t count;
    const uint32_t *ids = sorted_ids(used_ids, &count);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && ids[i] == ids[i - 1])
            continue;
        const struct labels_record *record =
            keyed_table_find(&trace->file.catalog.labels, KEY_OF_ID(ids[i]));
        lost += !record;
        uint32_t index =
            identities_add_labels(&merge->merger->identities,
                                  record ? record->pairs : (struct span){UNKNOWN, sizeof UNKNOWN});
        uint32_t *mapped = keyed_table_put(&trace->labels_of_id, KEY_OF_ID(ids[i]));
        if (index == PROFILE_NONE || !mapped)
            return false;
        *mapped = index;
    }
    return keyed_table_put(&trace->labels_of_id, KEY_OF_ID(0)) &&
           warn_of_names(merge, lost, "label set");
}

bool merge_list_names(struct trace_merge *merge)
{
    struct uses uses = {0};
    collect(merge, &uses);
    bool ok = !uses.lost_functions.failed && !uses.labels.failed &&
              list_functions(merge, &uses.lost_functions) && list_labels(merge, &uses.labels);
    buffer_deinit(&uses.lost_functions);
    buffer_deinit(&uses.labels);
    return ok;
}
