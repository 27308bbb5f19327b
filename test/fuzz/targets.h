/* Each parser behind one function that takes any bytes. libFuzzer drives them, and the unit tests
 * replay what it has found. They write files into the current folder, and print reports. */
#ifndef TEST_FUZZ_TARGETS_H
#define TEST_FUZZ_TARGETS_H

#include "core/base/buffer.h"

typedef void fuzz_target(struct span input);

/* NULL if there is none of that name. */
fuzz_target *fuzz_target_named(const char *name);

#endif
