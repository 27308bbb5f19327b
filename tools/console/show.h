/* Shows the user a report or the reason why there is none, followed by the warnings. For the main
 * thread of either tool. */
#ifndef TOOLS_CONSOLE_SHOW_H
#define TOOLS_CONSOLE_SHOW_H

#include "tools/analysis/request/request.h"

/* Returns the request's selection. Unless the user gave --top, a table is cut to a screenful. */
struct selection selection_to_show(const struct request *request);

/* Writes the report to the request's output, or prints why it was not made or cannot be written.
 * Then it prints all warnings, and calls report_deinit. */
bool show_report(const struct request *request, const struct format *format, struct report *report,
                 bool is_made);

/* Makes the view's report, and shows it in the request's format. */
bool show_view(const struct request *request, const struct view *view,
               struct symbolizer *symbolizer);

/* Prints the error and frees it. Returns false, so that the caller can return the result. */
bool show_error(struct request_error *error);

#endif
