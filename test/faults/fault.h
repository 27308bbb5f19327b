/* Decides which operation fails, in a program that is linked to have faults. FAULT=a17 fails the
 * 17th allocation, w17 the 17th write, and a17+ or w17+ every later one too. The first failure
 * makes the folder FAULT_MARK. For any thread, the runtime's writer included. */
#ifndef TEST_FAULTS_FAULT_H
#define TEST_FAULTS_FAULT_H

#include <stdbool.h>

#define FAULT_MARK "struck"

enum fault_kind { FAULT_ALLOCATION = 'a', FAULT_WRITE = 'w' };

/* Counts one operation. The first call must come before there are threads or children. */
bool fault_strikes(enum fault_kind kind);

#endif
