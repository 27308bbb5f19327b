#include "runtime/files/file_names.h"

#include <string.h>

#include "core/base/path.h"
#include "core/format/format.h"
#include "core/format/live.h"
#include "runtime/platform/text.h"
#include "runtime/state/settings.h"

const char *file_name_pattern(struct buffer *out)
{
    struct buffer path = {0}, program = {0};
    const char *setting = text_of(&settings.out);
    if (!os_path_is_absolute(setting))
        buffer_put(&path, settings.starting_directory.data, settings.starting_directory.bytes);
    for (const char *at = setting; *at; at++) {
        if (at[0] == '%' && at[1] == 'p') {
            text_append(&path, FILE_NAME_PID);
        } else if (at[0] == '%' && at[1] == 'e') {
            program.bytes = 0;
            os_program_path(&program);
            text_append(&path, "%s", path_base_name(text_of(&program)));
        } else {
            buffer_put(&path, at, 1);
        }
        at += at[0] == '%' && (at[1] == 'p' || at[1] == 'e' || at[1] == '%');
    }
    os_absolute_path(buffer_span(&path), out);
    buffer_deinit(&path);
    buffer_deinit(&program);
    return text_of(out);
}

const char *file_name_with_pid(struct buffer *out, const char *pattern, uint64_t pid)
{
    for (; *pattern; pattern++)
        if (*pattern == *FILE_NAME_PID)
            text_append(out, "%zu", pid);
        else
            buffer_put(out, pattern, 1);
    return text_of(out);
}

bool file_name_leads_to(const char *path, int descriptor)
{
    struct os_file_info named, opened;
    return os_describe_path(path, true, &named) == 0 &&
           os_describe_file(descriptor, &opened) == 0 && os_is_same(&named, &opened);
}

const char *file_name_with_infix(struct buffer *out, const char *path, const char *infix)
{
    size_t stem = path_stem_bytes(path);
    return text_append(out, "%.*s%s%s", (int)stem, path, infix, path + stem);
}

const char *file_name_of_sibling(struct buffer *out, const char *path, uint64_t pid, uint64_t n)
{
    struct buffer infix = {0};
    text_append(&infix, ".%zu", pid);
    if (n)
        text_append(&infix, ".%zu", n);
    file_name_with_infix(out, path, text_of(&infix));
    buffer_deinit(&infix);
    return text_of(out);
}

/* Moves past the start of the name if that fits the pattern, and stores its last number. */
static bool take_part(const char **name, const char *pattern, size_t bytes, uint64_t *number)
{
    const char *at = *name;
    for (size_t i = 0; i < bytes; i++) {
        const char *start = at;
        if (pattern[i] == *FILE_NAME_PID) {
            *number = text_field(span_of_text(at), 0);
            while (*at >= '0' && *at <= '9')
                at++;
        } else {
            at += *at == pattern[i];
        }
        if (at == start)
            return false;
    }
    *name = at;
    return true;
}

static bool take(const char **name, const char *pattern, uint64_t *number)
{
    return take_part(name, pattern, strlen(pattern), number);
}

static bool is_ending(const char *name, const char *extension, struct file_name *parts)
{
    uint64_t number;
    const char *rest = name;
    parts->is_snapshot = take(&rest, SNAPSHOT_INFIX FILE_NAME_PID ".trc", &number);
    if (parts->is_snapshot) {
        parts->is_unfinished = take(&rest, "." FILE_NAME_PID ".part", &number);
        return !*rest;
    }
    if (!take(&rest, extension, &number))
        return false;
    parts->is_live = take(&rest, LIVE_SUFFIX, &number);
    return !*rest;
}

bool file_name_parse(const char *pattern, const char *name, struct file_name *parts)
{
    *parts = (struct file_name){0};
    size_t stem = path_stem_bytes(pattern);
    uint64_t number = 0;
    if (!take_part(&name, pattern, stem, &number))
        return false;
    parts->is_crashed = take(&name, CRASHED_INFIX, &number);
    parts->is_of_rank = take(&name, RANK_INFIX FILE_NAME_PID, &parts->rank);
    while (!is_ending(name, pattern + stem, parts)) {
        if (!take(&name, "." FILE_NAME_PID, &number))
            return false;
        parts->pid = parts->pid ? parts->pid : number;
    }
    return true;
}

bool file_name_allows(const char *pattern, enum os_file_action action, const char *name)
{
    struct file_name parts;
    if (!file_name_parse(pattern, name, &parts) || parts.is_crashed)
        return false;
    if (action == OS_REMOVE)
        return parts.is_live || parts.is_unfinished;
    if (action == OS_RENAME)
        return parts.is_unfinished;
    return action != OS_RENAME_TO || (parts.is_snapshot && !parts.is_unfinished);
}
