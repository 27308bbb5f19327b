#include "tools/console/show.h"

#include <unistd.h>

#include "tools/console/destination.h"
#include "tools/console/messages.h"
#include "tools/console/terminal.h"

enum { SLOWEST_CALLS = 10, SLOWEST_CALLS_IN_TABLE = 5 };

struct selection selection_to_show(const struct request *request)
{
    struct selection selection = request->selection;
    selection.for_people = request->format->for_people;
    selection.events = &request->events;
    selection.filter = &request->filter;
    if (request->format->for_people && view_is_ranked(request->view) && !request->top_given)
        selection.top = screen_of(request->output_path ? -1 : STDOUT_FILENO).table_rows;
    if (request->view->shape == SHAPE_CALLS && !request->top_given)
        selection.top = request->format->for_people ? SLOWEST_CALLS_IN_TABLE : SLOWEST_CALLS;
    return selection;
}

static bool write_report(const char *path, const struct format *format, struct report *report)
{
    if (path)
        return destination_write(path, format, report);
    int error = format_write(format, report, stdout, screen_of(STDOUT_FILENO).style);
    return !error ||
           (!report->refusal && print_error("cannot write the report: %s", strerror(error)));
}

/* The warnings come last, because formats add some, and a long table would scroll them away. */
bool show_report(const struct request *request, const struct format *format, struct report *report,
                 bool is_made)
{
    bool written = false;
    if (is_made)
        written = write_report(request->output_path, format, report);
    if (report->refusal)
        print_error("%s", report->refusal);
    else if (!is_made)
        print_no_memory();
    for (size_t i = 0; i < report->profile->warning_count; i++)
        print_warning(report->profile->warnings[i]);
    if (report->overhead_warning && !format->for_people)
        print_warning(report->overhead_warning);
    report_deinit(report);
    return written;
}

bool show_view(const struct request *request, const struct view *view,
               struct symbolizer *symbolizer)
{
    struct report report;
    bool is_made = report_init(&report, view, selection_to_show(request), symbolizer);
    return show_report(request, request->format, &report, is_made);
}

bool show_error(struct request_error *error)
{
    const char *messages = (const char *)error->messages.data;
    const char *warnings = (const char *)error->warnings.data;
    for (size_t at = 0; at < error->messages.bytes; at += strlen(messages + at) + 1)
        print_error("%s", messages + at);
    if (error->out_of_memory || error->messages.failed || error->warnings.failed)
        print_no_memory();
    for (size_t at = 0; at < error->warnings.bytes; at += strlen(warnings + at) + 1)
        print_warning(warnings + at);
    request_error_deinit(error);
    return false;
}
