#include "tools/ctl/commands/hooking_options.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/base/path.h"
#include "core/signatures/signature.h"
#include "core/signatures/watched.h"
#include "tools/analysis/base/append.h"
#include "tools/console/messages.h"
#include "tools/ctl/run/hot_profile.h"
#include "tools/platform/system.h"

static struct hooking_choices *choices_of(struct request *request)
{
    return &((struct arguments *)request)->hooking;
}

bool option_set_mode(struct request *request, const char *value)
{
    choices_of(request)->mode = value;
    return !strcmp(value, "events") || !strcmp(value, "summary") || !strcmp(value, "ring") ||
           print_error("--mode takes events, summary or ring, not '%s'", value);
}

/* The runtime reads a list either from the setting or from one file. A file is read here, so that
 * the two can be mixed, and a file that is missing stops the command before it starts. */
static bool add_patterns(struct buffer *list, const char *option, const char *value)
{
    struct pattern_list patterns = {0};
    bool is_read = option_read_patterns(option, value, &patterns);
    if (is_read && !patterns.count)
        is_read = print_error("%s needs a pattern, and '%s' has none", option, value);
    if (is_read && pattern_list_has_kind(&patterns, PATTERN_FILE))
        is_read =
            print_error("%s cannot take file: patterns, which only trace-analyze knows", option);
    for (size_t i = 0; is_read && i < patterns.count; i++) {
        struct span text = pattern_list_at(&patterns, i).text;
        append(list, ";");
        buffer_put(list, text.data, text.bytes);
    }
    pattern_list_deinit(&patterns);
    return is_read;
}

bool option_add_included(struct request *request, const char *value)
{
    return add_patterns(&choices_of(request)->included, "--include", value);
}

bool option_add_excluded(struct request *request, const char *value)
{
    return add_patterns(&choices_of(request)->excluded, "--exclude", value);
}

bool option_add_module(struct request *request, const char *value)
{
    return add_patterns(&choices_of(request)->modules, "--module", value);
}

bool option_add_values(struct request *request, const char *value)
{
    struct pattern_list patterns = {0};
    struct span wish;
    const char *problem = value_rule_parse(span_of_text(value), &patterns, &wish);
    pattern_list_deinit(&patterns);
    append_format(&choices_of(request)->values, ";%s", value);
    return !problem || print_error("--values cannot take '%s': %s", value, problem);
}

bool option_add_watched(struct request *request, const char *value)
{
    struct buffer *list = &choices_of(request)->watched;
    append_format(list, "%s%s", list->bytes ? "," : "", value);
    return watched_bits_of_list(span_of_text(value)) ||
           print_error("--watch takes " WATCH_CHOICES ", not '%s'", value);
}

bool option_set_hot(struct request *request, const char *value)
{
    system_tidy_path((char *)value);
    choices_of(request)->hot_path = value;
    return true;
}

static void put_setting(struct buffer *settings, const char *name, struct span value)
{
    if (!value.bytes)
        return;
    append_format(settings, "%s=%.*s", name, (int)value.bytes, (const char *)value.data);
    buffer_put(settings, "", 1);
}

bool hooking_settings(struct arguments *arguments, struct buffer *settings)
{
    struct hooking_choices *choices = &arguments->hooking;
    struct buffer hot = {0};
    bool is_read =
        !choices->hot_path || hot_profile_read(choices->hot_path, &hot, &choices->modules);
    const char *inherited = getenv("TRACE_LIBRARY_CALLS");
    put_setting(settings, "TRACE_PROGRAM", span_of_text("1"));
    put_setting(settings, "TRACE_LIBRARY_CALLS",
                span_of_text(choices->no_library_calls ? "0"
                             : inherited && *inherited ? inherited
                                                       : "1"));
    put_setting(settings, "TRACE_MODE", span_of_text(choices->mode));
    put_setting(settings, "TRACE_INCLUDE", buffer_span(&choices->included));
    put_setting(settings, "TRACE_EXCLUDE", buffer_span(&choices->excluded));
    put_setting(settings, "TRACE_MODULES", buffer_span(&choices->modules));
    put_setting(settings, "TRACE_VALUES", buffer_span(&choices->values));
    put_setting(settings, "TRACE_WATCH", buffer_span(&choices->watched));
    put_setting(settings, "TRACE_HOT", buffer_span(&hot));
    bool has_failed = settings->failed || hot.failed || choices->included.failed ||
                      choices->excluded.failed || choices->modules.failed ||
                      choices->values.failed || choices->watched.failed;
    buffer_deinit(&hot);
    return is_read && (!has_failed || print_no_memory());
}

/* The path is made absolute, because the program may change its folder before it starts others. */
bool hooking_output(const struct arguments *arguments, struct buffer *path)
{
    const char *name = arguments->output_path ? arguments->output_path : getenv("TRACE_OUT");
    name = name && *name ? name : "out.trc";
    char folder[PATH_MAX] = "";
    if (name[0] != '/' && !path_is_of_windows(span_of_text(name)) && !getcwd(folder, sizeof folder))
        return print_error("cannot find the current folder: %s", strerror(errno));
    for (const char *at = folder; *at; at++)
        append_format(path, *at == '%' ? "%%%c" : "%c", *at);
    append_format(path, "%s%s", folder[0] && folder[1] ? "/" : "", name);
    buffer_put(path, "", 1);
    return !path->failed || print_no_memory();
}
