/* Turns the command line into a request. For cli/. */
#ifndef TOOLS_ANALYZE_ARGUMENTS_H
#define TOOLS_ANALYZE_ARGUMENTS_H

#include "tools/analyze/options.h"

/* Fills in every default. Prints why it fails. Either way the request needs request_deinit. */
bool request_init(struct request *request, int argc, char **argv);
void request_deinit(struct request *request);

/* The format that a base name asks for, or NULL. */
const struct format *format_of_file(const char *name);

#endif
