#include "tools/analyze/cli/analysis.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "core/chunk.h"
#include "tools/analyze/cli/messages.h"
#include "tools/analyze/cli/terminal.h"

enum { NAMED_SIBLINGS = 3 };

static uint64_t monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void show_progress(void *progress, uint64_t read_bytes, uint64_t total_bytes)
{
    progress_update(progress, monotonic_ns(), read_bytes, total_bytes);
}

static struct profile *load(const struct request *request)
{
    struct progress progress;
    progress_init(&progress, STDERR_FILENO, monotonic_ns());
    struct profile_options options = {.progress = show_progress, .progress_context = &progress};
    struct profile_error error;
    struct profile *profile = profile_load(request->files, request->file_count, &options, &error);
    progress_erase(&progress);
    if (!profile)
        print_error("%s", error.message);
    return profile;
}

static bool is_same_file(const char *path, const char *other_path)
{
    struct stat status, other;
    return stat(path, &status) == 0 && stat(other_path, &other) == 0 &&
           status.st_dev == other.st_dev && status.st_ino == other.st_ino;
}

static bool is_module(const char *path, const struct profile *profile)
{
    for (size_t i = 0; i < profile->module_count; i++)
        if (is_same_file(path, profile->modules[i].path))
            return true;
    return false;
}

/* Traces and their live files start alike. An input whose start is damaged is known by identity. */
static bool is_trace(const char *path, const struct profile *profile)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    for (size_t i = 0; i < profile->process_count; i++)
        if (is_same_file(path, profile->processes[i].file))
            return true;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    char start[FILE_MAGIC_BYTES / 2];
    bool has_magic =
        fread(start, sizeof start, 1, file) == 1 && memcmp(start, FILE_MAGIC, sizeof start) == 0;
    fclose(file);
    return has_magic;
}

static bool point_out_siblings(struct profile *profile)
{
    const char **names;
    size_t count;
    if (!profile_find_siblings(profile, &names, &count))
        return false;
    if (count == 0)
        return true;
    struct buffer list = {0};
    for (size_t i = 0; i < count && i < NAMED_SIBLINGS; i++)
        append_format(&list, "%s%s", i ? ", " : "", names[i]);
    if (count > NAMED_SIBLINGS)
        append_format(&list, " and %zu more", count - NAMED_SIBLINGS);
    bool warned = profile_warn(profile,
                               "the same run also wrote %s; to merge traces, name them all or "
                               "their directory",
                               terminated(&list));
    warned &= !list.failed;
    buffer_deinit(&list);
    return warned;
}

/* Only a whole trace proves that the program made no instrumented call. */
static bool explain_no_events(struct profile *profile)
{
    if (profile->path_count || !profile->complete)
        return true;
    return profile_warn(profile,
                        "no calls were recorded; compile the code with -finstrument-functions and "
                        "link with -ltrace, and check TRACE_INCLUDE and TRACE_EXCLUDE");
}

static bool write_report(const struct request *request, struct report *report, struct style style)
{
    const char *path = request->output_path;
    FILE *file = path ? fopen(path, "we") : stdout;
    int error = file ? format_write(request->format, report, file, style) : errno;
    if (path && file && fclose(file) != 0 && !error)
        error = errno;
    return !error ||
           print_error("cannot write %s: %s", path ? path : "the report", strerror(error));
}

/* Warnings follow the report, where a reader of a long table still sees them. */
static bool make_report(const struct request *request, struct lexicon *lexicon)
{
    struct screen screen = screen_of(request->output_path ? -1 : STDOUT_FILENO);
    struct selection selection = request->selection;
    if (request->format->for_people && view_is_ranked(request->view) && !request->top_given)
        selection.top = screen.table_rows;

    struct report report;
    bool written = report_init(&report, request->view, selection, lexicon)
                       ? write_report(request, &report, screen.style)
                       : print_no_memory();
    for (size_t i = 0; i < lexicon->profile->warning_count; i++)
        print_warning(lexicon->profile->warnings[i]);
    if (report.overhead_warning && !request->format->for_people)
        print_warning(report.overhead_warning);
    report_deinit(&report);
    return written;
}

static bool report_on(struct request *request, struct profile *profile)
{
    const char *path = request->output_path;
    if (path && is_trace(path, profile))
        return print_error("%s is a trace, and the report would replace it", path);
    if (path && is_module(path, profile))
        return print_error("%s is traced code, and the report would replace it", path);

    struct lexicon lexicon;
    struct symbol_paths paths = {request->symbol_paths, request->symbol_path_count};
    bool ready = lexicon_init(&lexicon, profile, paths);
    lexicon.needs_sources =
        request->view->needs_sources || function_filter_needs_sources(&request->filter);
    ready = ready && explain_no_events(profile) && point_out_siblings(profile) &&
            function_filter_apply(&request->filter, &lexicon);
    bool reported = ready ? make_report(request, &lexicon) : print_no_memory();
    lexicon_deinit(&lexicon);
    return reported;
}

enum exit_status analyze(struct request *request)
{
    struct profile *profile = load(request);
    if (!profile)
        return STATUS_NO_REPORT;
    enum exit_status status = report_on(request, profile) ? STATUS_REPORTED : STATUS_NO_REPORT;
    if (status == STATUS_REPORTED && request->strict && !profile->complete) {
        print_error("data is missing, which --strict does not allow");
        status = STATUS_CHECK_FAILED;
    }
    profile_destroy(profile);
    return status;
}
