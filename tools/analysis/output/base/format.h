/* The output formats, and the stream that they write to. For the command line, one thread. */
#ifndef TOOLS_ANALYSIS_OUTPUT_BASE_FORMAT_H
#define TOOLS_ANALYSIS_OUTPUT_BASE_FORMAT_H

#include <stdio.h>

#include "tools/analysis/report/report.h"

/* All zero is plain text of any width. */
struct style {
    size_t columns;
    bool color;
    bool unicode;
};

/* Formats append to `text`. */
struct output {
    FILE *file; /* without one, all the text stays here */
    struct style style;
    struct buffer text;
    int error; /* the errno value of the first failure */
};

struct format {
    const char *name;
    /* The file names that choose this format: those with either extension, or else with the prefix.
     * The last two may be NULL. */
    const char *extension, *other_extension, *file_prefix;
    /* It is cut to a screenful, and says itself when overhead dominates. */
    bool for_people;
    /* It takes no view of the user's: its report is that of --by-path, with all rows unless the
     * user says otherwise, and it may use the whole profile. */
    bool is_export;
    bool is_binary;                                   /* so it does not go to a terminal */
    bool needs_durations, needs_labels, needs_cursor; /* as in profile_options */
    /* The names of the options of --by-path that do not change it. NULL ends them. May be NULL. */
    const char *const *idle_options;
    /* Why it cannot show this profile, as a sentence, or NULL if it can. May be NULL. */
    const char *(*refusal)(const struct profile *profile);
    void (*write)(struct report *report, struct output *output);
};

/* Each format is defined in a file of its own, and output/formats.c lists them. */
extern const struct format FORMAT_TABLE, FORMAT_JSON, FORMAT_CSV, FORMAT_MARKDOWN, FORMAT_FOLDED,
    FORMAT_PERFETTO, FORMAT_SPEEDSCOPE, FORMAT_PPROF, FORMAT_CALLGRIND, FORMAT_HTML, FORMAT_SUMMARY;

/* Passes the text on to the file once there is enough of it. */
void output_pass_on(struct output *output);

/* Ends a line, and passes the text on to the file once there is enough of it. */
void output_end_line(struct output *output);

/* Frees a buffer that a format used on the way, and takes note if it ran out of memory. */
void output_release(struct output *output, struct buffer *scratch);

/* A number or a truth value, as programs read it. Other values append nothing. */
void put_plain_value(struct buffer *out, struct value value);

/* Writes the report and flushes the file. Returns 0 or an errno value. */
int format_write(const struct format *format, struct report *report, FILE *file,
                 struct style style);

#endif
