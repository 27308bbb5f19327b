/* What an output format is, and the stream that it writes to. To add a format, define its `struct
 * format` in a file under output/, declare it here, and add it to output/formats.c. One thread at a
 * time. */
#ifndef TOOLS_ANALYSIS_OUTPUT_BASE_FORMAT_H
#define TOOLS_ANALYSIS_OUTPUT_BASE_FORMAT_H

#include <stdio.h>

#include "tools/analysis/report/report.h"

/* What the terminal can show. All zero means plain text of any width. */
struct style {
    size_t columns;
    bool color;
    bool unicode;
};

/* A format appends to `text`, which goes to the file in batches. */
struct output {
    FILE *file; /* if NULL, all the text stays in the buffer */
    struct style style;
    struct buffer text;
    int error; /* the errno value of the first failure */
};

struct format {
    const char *name;
    /* The file names that choose this format: those with either extension, or else with the prefix.
     * The last two may be NULL. */
    const char *extension, *other_extension, *file_prefix;
    /* People read this format. Its table is cut to a screenful by default, and the note about
     * overhead is part of the report and not a warning on stderr. */
    bool for_people;
    /* An export is for another program, and the user cannot choose its view. It gets the report of
     * --by-path, with all rows by default, and may also read the whole profile. */
    bool is_export;
    bool is_binary;                                   /* it must not be written to a terminal */
    bool needs_durations, needs_labels, needs_cursor; /* as in profile_options */
    bool needs_usage, needs_timeline;
    bool can_weigh_bytes; /* an export that takes --allocations */
    /* The names of the options that have no effect on this format, followed by NULL. The user gets
     * a warning for giving one. May be NULL. */
    const char *const *ignored_options;
    /* Returns a sentence on why the format cannot show this profile, or NULL if it can. May be
     * NULL. */
    const char *(*refusal)(const struct profile *profile);
    void (*write)(struct report *report, struct output *output);
};

extern const struct format FORMAT_TABLE, FORMAT_JSON, FORMAT_CSV, FORMAT_MARKDOWN, FORMAT_FOLDED,
    FORMAT_PERFETTO, FORMAT_SPEEDSCOPE, FORMAT_PPROF, FORMAT_CALLGRIND, FORMAT_HTML, FORMAT_SUMMARY;

/* Writes the buffered text to the file, if there is enough of it for a batch. */
void output_flush_if_full(struct output *output);

/* Appends a newline, and then calls output_flush_if_full. */
void output_end_line(struct output *output);

/* Frees a scratch buffer of the format's. If that buffer ran out of memory, the output fails
 * too. */
void output_release(struct output *output, struct buffer *scratch);

/* Appends a number or a boolean as JSON and CSV have it. Appends nothing for other values. */
void put_plain_value(struct buffer *out, struct value value);

/* Appends as JSON the value that a field has given for a row. */
void put_json_value(struct buffer *out, struct report *report, const struct row *row,
                    const struct field *field, struct value value);

/* Writes the report and flushes the file. Returns 0 or an errno value. */
int format_write(const struct format *format, struct report *report, FILE *file,
                 struct style style);

#endif
