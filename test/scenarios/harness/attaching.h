/* What the tests of trace-ctl attach share. */
#ifndef SCENARIOS_ATTACHING_H
#define SCENARIOS_ATTACHING_H

#include "ctl_support.h"

/* Builds a file of programs/attach/ as ./program, with nothing of ours unless the flags add it. */
void build_plain(const char *name, const char *flags);

/* Both expect status 0 and an empty stderr. */
void attach(pid_t pid, const char *options);
void detach(pid_t pid);

/* A digest of all code that the process has mapped from files, except the runtime's. */
unsigned long long code_digest(pid_t pid);

/* Expects so many calls of the path that ends in this function, whose frames are joined by ';'. */
void expect_path_calls(const char *traces, const char *path, long long calls);

#endif
