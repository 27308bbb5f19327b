/* Sends a command to the runtime of a process through the control words in its live file, and waits
 * for the answer. One thread at a time. */
#ifndef TOOLS_CTL_PROCESS_CONTROL_H
#define TOOLS_CTL_PROCESS_CONTROL_H

#include "tools/ctl/process/target.h"

struct order {
    enum live_command command;
    uint64_t argument;
    uint64_t timeout_ns;
    uint64_t result;
};

/* Returns true once the process has carried out the order. Otherwise target->problem says why it
 * has not. */
bool control_send(struct target *target, struct order *order);

#endif
