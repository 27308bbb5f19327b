/* Holds traces against directives. Beyond those, no event may be missing and times must add up. */
#ifndef SCENARIOS_VERIFY_H
#define SCENARIOS_VERIFY_H

#include "directives.h"

/* `files` may be a shell pattern. */
void verify_directives(const char *files, const struct directives *directives);

/* The same for directives written in a test, one a line. */
void verify(const char *files, const char *lines);

#endif
