/* Runs a command once for every fault that it can have. For the tests in this folder. */
#ifndef TEST_FAULTS_SWEEP_H
#define TEST_FAULTS_SWEEP_H

#include "test/faults/fault.h"
#include "test/scenarios/harness/process.h"

#define FAULTY TEST_BUILD_DIR "/test/faulty"

/* Like `run`, but splits the command at spaces and uses no shell, which would double the time of a
 * sweep. */
struct outcome run_words(const char *command);

/* Returns what is wrong with a run, or NULL if nothing is, and removes the files that the run
 * left. */
typedef const char *sweep_judge(struct outcome outcome, void *context);

/* Fails the first operation of that kind, then the second, and so on until the command has no more.
 * A lasting fault also fails all that follow. */
void sweep(const char *command, enum fault_kind kind, bool is_lasting, sweep_judge *judge,
           void *context);

#endif
