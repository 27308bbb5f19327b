/* Carries out a request: loads the traces, makes the report, writes it and warns. For cli/. */
#ifndef TOOLS_ANALYZE_ANALYSIS_H
#define TOOLS_ANALYZE_ANALYSIS_H

#include "tools/analyze/options.h"

enum exit_status { STATUS_REPORTED = 0, STATUS_CHECK_FAILED = 1, STATUS_NO_REPORT = 2 };

/* Traces, merged and cut down to what a request selects. */
struct analysis {
    struct profile *profile;
    struct symbolizer symbolizer;
};

/* Loads any files with what the request's view and format need, applies its selection and filters,
 * and refuses if its output would replace one of them. Prints why it fails. Either way the
 * analysis needs analysis_deinit. */
bool analysis_init(struct analysis *analysis, struct request *request, const char *const *files,
                   size_t file_count);
void analysis_deinit(struct analysis *analysis);

/* The request's selection, cut to a screenful where its format and view call for that. */
struct selection selection_to_show(const struct request *request);

/* Writes the report in the requested format and place, or prints why it was not made or written.
 * Then prints all warnings, and ends the report. */
bool deliver_report(const struct request *request, struct report *report, bool is_made);

/* Makes a report, and delivers it. */
bool show_view(const struct request *request, const struct view *view,
               struct symbolizer *symbolizer);

/* The status of a report under --strict. Prints why it fails. */
enum exit_status check_strictly(const struct request *request, const struct profile *profile);

/* Prints the reason of a view or a filter, where NULL means that memory ran out. Always false. */
bool print_refusal(const char *reason);

/* Call it after writing: formats add warnings, and a reader of a long table still sees them. */
void print_warnings(const struct profile *profile);

/* A request without --diff and --fail-if. */
enum exit_status analyze(struct request *request);

/* Warns if the selection goes by calls and the profile is sampled. False without memory. */
bool point_out_lack_of_calls(const struct selection *selection, struct profile *profile);

#endif
