/* Traces and expectations that the tests of --diff and --fail-if share. */
#ifndef TEST_SUPPORT_COMPARE_SUPPORT_H
#define TEST_SUPPORT_COMPARE_SUPPORT_H

#include "test/support/cli_harness.h"

/* Writes a trace from a script in the notation of cli_play, and creates its folder if need be. */
void save_script(const char *path, const char *script);

/* Writes FOLDER/1.trc and so on, one for each script. NULL ends the list. */
#define SAVE_RUNS(folder, ...) save_runs(folder, (const char *const[]){__VA_ARGS__, NULL})
void save_runs(const char *folder, const char *const *scripts);

/* Writes a trace in which each function is called from the top level, for 100 ns a call. An entry
 * without a symbol ends the list. */
struct called {
    const char *symbol;
    unsigned calls;
    const char *unit, *module;
    uint32_t flags;
};
#define SAVE_CALLED(path, ...) save_called(path, (const struct called[]){__VA_ARGS__, {0}})
void save_called(const char *path, const struct called *functions);

void write_text(const char *path, const char *text);

/* Runs trace-analyze, and expects this exit status and `part` on stderr. If `part` is NULL, stderr
 * must be empty. */
void expect_gate(const char *arguments, int status, const char *part);

#endif
