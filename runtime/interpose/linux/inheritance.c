#include "runtime/interpose/linux/inheritance.h"

#include <string.h>
#include <unistd.h>

#include "core/base/path.h"
#include "core/format/preload.h"
#include "runtime/platform/os.h"
#include "runtime/platform/text.h"
#include "runtime/state/settings.h"

/* It lists the names, each with its equals sign, of the variables that were added or extended. */
#define ADDED "TRACE_ADDED="

/* A quotation mark takes four bytes inside quotation marks. */
enum { QUOTED_BYTES = 4, SHELL_WORDS_BYTES = 64 };

/* The variables to pass on, each with its terminator. One of the loader's holds only our part of
 * its list. */
static struct buffer passed_on;
static size_t passed_count;
static struct buffer runtime_file;

#define EACH_PASSED(variable)                                                                      \
    for (char *(variable) = (char *)passed_on.data;                                                \
         (variable) != (char *)passed_on.data + passed_on.bytes;                                   \
         (variable) += strlen(variable) + 1)

static struct span name_of(const char *variable)
{
    const char *sign = strchr(variable, '=');
    return (struct span){variable, sign ? (size_t)(sign + 1 - variable) : strlen(variable)};
}

static const char *value_of(const char *variable)
{
    return variable + name_of(variable).bytes;
}

static bool is_list(const char *variable)
{
    return span_starts_with(span_of_text(variable), "LD_");
}

static char **find(char *const *environment, const char *like)
{
    for (; environment && *environment; environment++)
        if (span_equal(name_of(*environment), name_of(like)))
            return (char **)environment;
    return NULL;
}

static bool has_text(char *const *environment, const char *like, const char *text)
{
    char **found = find(environment, like);
    return found && text_after(span_of_text(*found), text).data;
}

static bool is_missing(char *const *environment, const char *variable)
{
    return is_list(variable) ? !has_text(environment, variable, value_of(variable))
                             : !find(environment, variable);
}

/* One that only lacks some setting is left as it is. So is one for a program that could not load
 * the runtime, as after chroot, since the loader would complain. */
static bool needs_more(char *const *environment)
{
    struct os_file_info info;
    return passed_count &&
           !(find(environment, "TRACE_PROGRAM=") &&
             has_text(environment, "LD_PRELOAD=", PRELOAD_FIRST_LIBRARY)) &&
           os_describe_path((const char *)runtime_file.data, true, &info) == 0;
}

/* Without a value, the name is the whole variable. */
static bool pass_on(const char *name, const char *value)
{
    text_append(&passed_on, "%s%s%s", name, value ? "=" : "", value ? value : "");
    buffer_put(&passed_on, "", 1);
    passed_count++;
    return !passed_on.failed;
}

static void take_out(char **place)
{
    for (; *place; place++)
        place[0] = place[1];
}

static bool is_listed(const char *names, const char *variable)
{
    for (; *names; names = value_of(names))
        if (span_equal(name_of(names), name_of(variable)))
            return true;
    return false;
}

static void take_out_added(const char *names)
{
    EACH_PASSED(variable)
    {
        char **found = is_listed(names, variable) ? find(environ, variable) : NULL;
        size_t own_bytes = found && is_list(variable) ? strlen(*found) - strlen(variable) : 0;
        if (own_bytes)
            (*found)[name_of(variable).bytes + own_bytes - 1] = '\0';
        else if (found && strcmp(*found, variable) == 0)
            take_out(found);
    }
}

void inheritance_begin(const char *runtime_path)
{
    if (!settings.hooks_program || !has_text(environ, "LD_PRELOAD=", PRELOAD_FIRST_LIBRARY))
        return;
    uint64_t signals = os_block_signals();
    struct buffer text = {0};
    int bytes = (int)(path_base_name(runtime_path) - runtime_path) - 1;
    passed_on.failed |= !preload_from(text_append(&text, "%.*s", bytes, runtime_path), pass_on);
    buffer_deinit(&text);
    text_append(&runtime_file, "%s", runtime_path);
    char **added = find(environ, ADDED);
    const char *names = added ? value_of(*added) : "";
    if (added)
        take_out(added);
    for (char **variable = environ; *variable; variable++)
        if (span_starts_with(span_of_text(*variable), "TRACE_"))
            pass_on(*variable, NULL);
    if (passed_on.failed || runtime_file.failed)
        passed_on.bytes = passed_count = 0;
    take_out_added(names);
    os_restore_signals(signals);
}

static size_t count_of(char *const *environment)
{
    size_t count = 0;
    while (environment && environment[count])
        count++;
    return count;
}

static size_t environment_bytes(char *const *environment)
{
    size_t bytes = (count_of(environment) + passed_count + 2) * sizeof(char *) + sizeof ADDED +
                   2 * passed_on.bytes;
    EACH_PASSED(variable)
    {
        char **found = is_list(variable) ? find(environment, variable) : NULL;
        bytes += found ? strlen(*found) : 0;
    }
    return bytes;
}

size_t inheritance_bytes(char *const *environment, const char *command)
{
    if (!command || !needs_more(environment))
        return 0;
    size_t bytes = environment_bytes(environment);
    return bytes + (*command ? QUOTED_BYTES * (bytes + strlen(command)) + SHELL_WORDS_BYTES : 0);
}

static char *put(char *at, struct span text)
{
    memcpy(at, text.data, text.bytes);
    at[text.bytes] = '\0';
    return at + text.bytes;
}

char *const *inheritance_environment(char *const *environment, void *room)
{
    if (!room)
        return environment;
    char **whole = room;
    size_t count = count_of(environment);
    for (size_t i = 0; i < count; i++)
        whole[i] = environment[i];
    char *at = whole[count] = (char *)(whole + count + passed_count + 2);
    char *names = put(at, span_of_text(ADDED));
    at = names + passed_on.bytes + 1;
    EACH_PASSED(variable)
    {
        if (!is_missing(environment, variable))
            continue;
        names = put(names, name_of(variable));
        char **found = find(environment, variable);
        if (found) {
            whole[found - environment] = at;
            at = put(put(at, span_of_text(*found)), span_of_text(":"));
            at = put(at, span_of_text(value_of(variable))) + 1;
        } else {
            whole[++count] = variable;
        }
    }
    whole[count + 1] = NULL;
    return whole;
}

static char *put_quoted(char *at, const char *text)
{
    at = put(at, span_of_text(" '"));
    for (; *text; text++)
        at = put(at, *text == '\'' ? span_of_text("'\\''") : (struct span){text, 1});
    return put(at, span_of_text("'"));
}

const char *inheritance_command(const char *command, void *room)
{
    if (!room || !*command)
        return command;
    char *const *whole = inheritance_environment(environ, room);
    char *start = (char *)room + environment_bytes(environ);
    char *at = put(start, span_of_text("export"));
    for (size_t i = 0, count = count_of(environ); whole[i]; i++)
        if (i >= count || whole[i] != environ[i])
            at = put_quoted(at, whole[i]);
    at = put(at, span_of_text("; exec /bin/sh -c"));
    put(put_quoted(at, command), span_of_text(" sh"));
    return start;
}
