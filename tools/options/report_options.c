#include "tools/options/report_options.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "core/base/quantity.h"
#include "tools/analysis/base/regular_file.h"
#include "tools/analysis/report/percentiles.h"
#include "tools/analysis/sources/linker_maps/map_choice.h"
#include "tools/console/messages.h"
#include "tools/options/spelling.h"
#include "tools/platform/system.h"

enum { MAX_PATTERN_FILE_BYTES = 256 << 20 };

static const char *sort_name(const void *unused, size_t index)
{
    (void)unused;
    static const char *const NAMES[] = {
        [SORT_EXCLUSIVE] = "exclusive", [SORT_INCLUSIVE] = "inclusive", [SORT_CALLS] = "calls",
        [SORT_MEAN] = "mean",           [SORT_WAITING] = "waiting",     [SORT_NAME] = "name",
    };
    size_t key = SORT_EXCLUSIVE + index;
    if (key > SORT_MAX)
        return NULL;
    return key >= SORT_MIN ? PERCENTILES[key - SORT_MIN].name : NAMES[key];
}

/* Finds `value` among the choices, or prints them all. `name_at` returns NULL after the last one.
 */
static bool choose(const char *option, const char *value,
                   const char *(*name_at)(const void *list, size_t index), const void *list,
                   size_t *index)
{
    for (*index = 0; name_at(list, *index); ++*index)
        if (strcasecmp(value, name_at(list, *index)) == 0)
            return true;
    struct guess guess = {.typed = span_of_text(value)};
    struct buffer advice = {0};
    for (size_t i = 0; name_at(list, i); i++) {
        guess_consider(&guess, name_at(list, i));
        append_format(&advice, "%s%s", i ? (name_at(list, i + 1) ? ", " : " or ") : "",
                      name_at(list, i));
    }
    append_format(&advice, ", not '%s'", value);
    if (guess.word)
        append_format(&advice, "; did you mean '%s'?", guess.word);
    print_error("%s takes %s", option, terminated(&advice));
    buffer_deinit(&advice);
    return false;
}

bool option_set_sort(struct request *request, const char *value)
{
    size_t index;
    if (!choose("--sort", strcasecmp(value, "p999") == 0 ? "p99.9" : value, sort_name, NULL,
                &index))
        return false;
    request->selection.sort = (enum sort_key)(SORT_EXCLUSIVE + index);
    request->selection.percentiles |= request->selection.sort >= SORT_MIN;
    return true;
}

/* No report has 2^32 rows or levels, so a larger number can be cut down to that many. */
static bool parse_count(const char *text, uint32_t *count)
{
    if (!text[0] || text[strspn(text, "0123456789")])
        return false;
    unsigned long long parsed = strtoull(text, NULL, 10);
    *count = parsed < UINT32_MAX ? (uint32_t)parsed : UINT32_MAX;
    return true;
}

bool option_set_top(struct request *request, const char *value)
{
    uint32_t count = 0;
    if (strcasecmp(value, "all") != 0 && !parse_count(value, &count))
        return print_error("--top takes a number of rows or 'all', not '%s'", value);
    request->selection.top = count;
    request->top_given = true;
    return true;
}

bool option_set_depth(struct request *request, const char *value)
{
    return (parse_count(value, &request->selection.depth) && request->selection.depth) ||
           print_error("--depth takes a number of levels from 1, not '%s'", value);
}

bool option_set_jobs(struct request *request, const char *value)
{
    enum { MOST_JOBS = 4096 };
    return (parse_count(value, &request->jobs) && request->jobs && request->jobs <= MOST_JOBS) ||
           print_error("--jobs takes a number of threads from 1 to %d, not '%s'", MOST_JOBS, value);
}

bool option_set_min_time(struct request *request, const char *value)
{
    request->selection.min_time_given = true;
    return quantity_parse_duration(span_of_text(value), &request->selection.min_time_ns) ||
           print_error("--min-time takes a duration such as 250ns or 1.5ms, not '%s'", value);
}

/* Returns 0 or an errno value. */
static int read_file(const char *path, struct buffer *contents)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    int error = read_up_to(descriptor, contents, MAX_PATTERN_FILE_BYTES + 1);
    close(descriptor);
    return contents->bytes > MAX_PATTERN_FILE_BYTES ? EFBIG : error;
}

static bool add_pattern_file(const char *option, const char *path, struct pattern_list *list)
{
    struct buffer contents = {0};
    int error = read_file(path, &contents);
    if (!error && !pattern_list_add_file(list, buffer_span(&contents)))
        error = ENOMEM;
    buffer_deinit(&contents);
    return !error || print_error("%s cannot read %s: %s", option, path, strerror(error));
}

bool option_read_patterns(const char *option, const char *value, struct pattern_list *list)
{
    if (value[0] == '@')
        return add_pattern_file(option, value + 1, list);
    return pattern_list_add(list, span_of_text(value)) || print_no_memory();
}

/* An empty list would include everything, which is the opposite of what it says. */
bool option_add_includes(struct request *request, const char *value)
{
    return option_read_patterns("--include", value, &request->filter.include) &&
           (request->filter.include.count || print_error("--include '%s' has no pattern", value));
}

bool option_add_focus(struct request *request, const char *value)
{
    return option_read_patterns("--focus", value, &request->filter.focus) &&
           (request->filter.focus.count || print_error("--focus '%s' has no pattern", value));
}

bool option_add_excludes(struct request *request, const char *value)
{
    return option_read_patterns("--exclude", value, &request->filter.exclude);
}

bool option_add_symbol_path(struct request *request, const char *value)
{
    if (access(value, R_OK) != 0)
        return print_error("--symbols cannot read %s: %s", value, strerror(errno));
    if (is_false_map_file(value))
        return print_error("%s is not a linker map of MSVC, GNU ld, lld, Delphi or C++Builder",
                           value);
    system_tidy_path((char *)value);
    request->symbol_paths[request->symbol_path_count++] = value;
    return true;
}

static const char *format_name(const void *list, size_t index)
{
    const struct format *format = ((const struct format *const *)list)[index];
    return format ? format->name : NULL;
}

bool option_set_format(struct request *request, const struct format *const *formats,
                       const char *value)
{
    size_t index;
    if (!choose("--format", value, format_name, (const void *)formats, &index))
        return false;
    request->format = formats[index];
    return true;
}
