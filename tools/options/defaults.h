/* Completes a request once all options are parsed: chooses the view and the format that the user
 * left open, and checks that they go together. For either tool. Errors and warnings are printed. */
#ifndef TOOLS_OPTIONS_DEFAULTS_H
#define TOOLS_OPTIONS_DEFAULTS_H

#include "tools/options/parser.h"

/* Returns the format among `formats` that a file's name asks for, or NULL if there is none. */
const struct format *format_of_file(const struct format *const *formats, const char *path);

/* The first of `formats` is the default, and NULL ends them. It also warns of each option that was
 * given but has no effect on the chosen view or format. */
bool complete_request(const struct parser *parser, const struct format *const *formats);

#endif
