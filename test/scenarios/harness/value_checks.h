/* What the traces of programs/values/ must hold, on any system. Each reads out.trc. */
#ifndef SCENARIOS_VALUE_CHECKS_H
#define SCENARIOS_VALUE_CHECKS_H

#include "scenario.h"

#define ARGUMENTS_WITH_VALUES                                                                      \
    "'integers;enums;reals;texts;many;after_structs;strings;sized;fails;"                          \
    "follow@request->id,request->next->symbol'"

/* Expects a row to have the members of an object, which is JSON with ' in the place of ". */
void expect_members(const json_t *row, const char *members);

/* The same for the first row of a function. */
void expect_row(const json_t *document, const char *function, const char *members);

/* For arguments.cc. */
void expect_arguments(void);
void expect_results(void);

/* For allocations.cc, and for a report of --io on io.c. */
void expect_allocations(const char *trace);
void expect_files_read_and_written(const json_t *document);

#endif
