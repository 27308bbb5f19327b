#include "runtime/output/trace_file.h"

#include "core/chunk.h"
#include "core/path.h"
#include "core/records.h"
#include "runtime/platform/text.h"
#include "runtime/state/heap.h"
#include "runtime/state/settings.h"

enum { TAKEN = 1, RACED = 2, READER_PATIENCE_MS = 5000, ANCESTORS_LIMIT = 64 };

static void expand_setting(const struct trace_file *file, struct buffer *out)
{
    struct buffer expanded = {0}, *path = &expanded;
    const char *setting = text_of(&settings.out);
    if (!os_path_is_absolute(setting))
        buffer_put(path, settings.starting_directory.data, settings.starting_directory.bytes);
    for (const char *at = setting; *at; at++) {
        if (at[0] == '%' && at[1] == 'p') {
            text_append(path, "%zu", file->process.pid);
        } else if (at[0] == '%' && at[1] == 'e') {
            struct buffer program = {0};
            os_program_path(&program);
            struct span name = path_base(buffer_span(&program));
            buffer_put(path, name.data, name.bytes);
            buffer_deinit(&program);
        } else {
            buffer_put(path, at, 1);
        }
        at += at[0] == '%' && (at[1] == 'p' || at[1] == 'e' || at[1] == '%');
    }
    os_absolute_path(buffer_span(&expanded), out);
    out->failed |= expanded.failed;
    buffer_deinit(&expanded);
}

static size_t stem_bytes(struct span path)
{
    size_t stem = path.bytes;
    for (size_t i = path.bytes - path_base(path).bytes + 1; i < path.bytes; i++)
        stem = ((const char *)path.data)[i] == '.' ? i : stem;
    return stem;
}

/* out.trc becomes out.<pid>.trc, then out.<pid>.1.trc and so on. */
static void name_sibling(struct trace_file *file, struct span first_choice, uint64_t n)
{
    const char *text = first_choice.data;
    size_t stem = stem_bytes(first_choice);
    file->path.bytes = 0;
    text_append(&file->path, "%.*s.%zu", (int)stem, text, file->process.pid);
    if (n)
        text_append(&file->path, ".%zu", n);
    text_append(&file->path, "%.*s", (int)(first_choice.bytes - stem), text + stem);
}

/* Only the numbers, which come first. All zero for a file that is no trace. */
static struct process_record read_owner(int descriptor)
{
    struct buffer start = {0};
    os_read(descriptor, OS_PAGE_BYTES, &start);
    struct cursor cursor = cursor_over(buffer_span(&start));
    const uint8_t *headers = cursor_take(&cursor, FILE_HEADER_BYTES + CHUNK_HEADER_BYTES).data;
    struct chunk_header chunk;
    struct process_record owner = {0};
    if (headers && chunk_header_read(headers + FILE_HEADER_BYTES, &chunk) &&
        chunk.kind == CHUNK_PROCESS && chunk.flags == 0) {
        cursor_varint(&cursor);
        owner.pid = cursor_varint(&cursor);
        owner.parent_pid = cursor_varint(&cursor);
        owner.start_time = cursor_varint(&cursor);
        owner.run_id = cursor_varint(&cursor);
    }
    buffer_deinit(&start);
    return owner;
}

static bool is_self_or_ancestor(struct os_process process, const struct process_record *owner)
{
    for (int i = 0; owner->pid && i < ANCESTORS_LIMIT; i++) {
        if (process.pid == owner->pid && process.start_time == owner->start_time)
            return true;
        if (process.parent_pid == 0)
            break;
        process = os_describe_process(process.parent_pid);
    }
    return false;
}

static bool belongs_to_this_run(struct trace_file *file, int descriptor)
{
    struct process_record owner = read_owner(descriptor);
    if (!file->run_id && is_self_or_ancestor(file->process, &owner))
        file->run_id = owner.run_id;
    return owner.run_id && owner.run_id == file->run_id;
}

static bool is_still_named(const char *path, int descriptor)
{
    struct os_file_info named, opened;
    return os_describe_path(path, true, &named) == 0 &&
           os_describe_file(descriptor, &opened) == 0 && named.inode == opened.inode &&
           named.device == opened.device;
}

/* An old trace is removed, not emptied, where possible: a reader that has it open keeps it whole,
 * and ext4 makes the closing of an emptied file wait for the disk. */
static int take_over(struct trace_file *file, const char *path, int descriptor, bool is_new)
{
    if ((!is_new && belongs_to_this_run(file, descriptor)) || !os_try_lock(descriptor))
        return TAKEN;
    if (!is_still_named(path, descriptor))
        return RACED;
    if (is_new)
        return 0;
    struct os_file_info named;
    if (os_describe_path(path, false, &named) == 0 && named.is_regular && os_remove(path) == 0)
        return RACED;
    return os_reset_file(descriptor);
}

static int claim_regular(struct trace_file *file)
{
    const char *path = text_of(&file->path);
    int result;
    do {
        file->descriptor = os_open(path, OS_CREATE_NEW);
        bool is_new = !os_error_is_name_taken(file->descriptor);
        /* Whoever starts a set-uid program could have planted the name. */
        if (!is_new && settings.is_privileged)
            return TAKEN;
        if (!is_new)
            file->descriptor = os_open(path, OS_OPEN_OR_CREATE);
        if (file->descriptor < 0)
            return file->descriptor;
        result = take_over(file, path, file->descriptor, is_new);
        if (result)
            os_close(file->descriptor);
    } while (result == RACED);
    file->is_regular = true;
    return result;
}

/* The reader of a pipe may start a moment after the program does. */
static int claim_stream(struct trace_file *file, bool is_pipe)
{
    for (uint64_t end_ns = os_monotonic_ns() + READER_PATIENCE_MS * NS_PER_MS;;) {
        file->descriptor = os_open(text_of(&file->path), OS_OPEN_STREAM);
        if (!is_pipe || !os_error_is_no_reader(file->descriptor) || os_monotonic_ns() >= end_ns)
            break;
        os_sleep(NS_PER_MS);
    }
    if (file->descriptor < 0)
        return file->descriptor;
    if (!is_pipe || os_try_lock(file->descriptor))
        return 0;
    os_close(file->descriptor);
    return TAKEN;
}

/* After an exec, the trace that this process wrote as a forked child tells which run it is in. */
static void recall_run(struct trace_file *file, struct span first_choice)
{
    name_sibling(file, first_choice, 0);
    int descriptor = settings.is_privileged ? -1 : os_open(text_of(&file->path), OS_OPEN_READ);
    if (descriptor >= 0) {
        belongs_to_this_run(file, descriptor);
        os_close(descriptor);
    }
}

int trace_file_open(struct trace_file *file, uint64_t run_id)
{
    *file = (struct trace_file){.process = os_describe_process(0), .run_id = run_id};
    struct buffer first_choice = {0};
    expand_setting(file, &first_choice);
    if (!run_id)
        recall_run(file, buffer_span(&first_choice));
    bool is_child = file->run_id != 0;
    bool names_pid = text_after(buffer_span(&settings.out), "%p").data != NULL;

    file->path.bytes = 0;
    struct os_file_info info;
    const char *path = text_append(&file->path, "%s", text_of(&first_choice));
    int result = TAKEN;
    /* A part of the name could be the name of another file. */
    if (heap_has_failed()) {
        result = OS_ERROR_NO_MEMORY;
        file->path.bytes = 0;
    } else if (!settings.is_privileged && os_describe_path(path, true, &info) == 0 &&
               !info.is_regular) {
        if (!is_child || !info.is_pipe)
            result = claim_stream(file, info.is_pipe);
    } else if (!is_child || names_pid) {
        result = claim_regular(file);
    }
    for (uint64_t n = 0; result == TAKEN; n++) {
        name_sibling(file, buffer_span(&first_choice), n);
        result = claim_regular(file);
    }
    buffer_deinit(&first_choice);
    if (!file->run_id)
        file->run_id = os_random() | 1;
    if (!result)
        os_announce_trace(text_of(&file->path));
    return result;
}

int trace_file_check_replaceable(const char *path)
{
    struct os_file_info info;
    if (os_describe_path(path, true, &info) != 0)
        return 0;
    if (!info.is_regular)
        return OS_ERROR_NOT_A_FILE;
    int descriptor = os_open(path, OS_OPEN_READ);
    bool has_writer = descriptor >= 0 && !os_try_lock(descriptor);
    if (descriptor >= 0)
        os_close(descriptor);
    return has_writer ? OS_ERROR_BUSY : 0;
}

int trace_file_move(struct trace_file *file, const char *path)
{
    if (!file->is_regular)
        return OS_ERROR_NOT_A_FILE;
    if (is_still_named(path, file->descriptor))
        return 0;
    int error = trace_file_check_replaceable(path);
    if (!error)
        error = os_rename(text_of(&file->path), path);
    if (!error) {
        file->path.bytes = 0;
        os_announce_trace(text_append(&file->path, "%s", path));
    }
    return error;
}

/* Nothing belongs beside a device. */
void trace_file_name_snapshot(struct trace_file *file, uint64_t n, struct buffer *path)
{
    struct span name = buffer_span(&file->path);
    if (!file->is_regular) {
        buffer_put(path, settings.starting_directory.data, settings.starting_directory.bytes);
        name = path_base(name);
    }
    text_append(path, "%.*s.%zu.snapshot-%zu.trc", (int)stem_bytes(name), (const char *)name.data,
                file->process.pid, n);
}
