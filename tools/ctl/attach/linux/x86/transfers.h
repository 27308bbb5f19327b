/* A stop cuts a blocking write to a pipe or a socket short, as a signal would, and likewise a
 * receive with MSG_WAITALL. A program without signal handlers need not expect that. One thread at a
 * time. */
#ifndef TOOLS_CTL_ATTACH_LINUX_X86_TRANSFERS_H
#define TOOLS_CTL_ATTACH_LINUX_X86_TRANSFERS_H

#include <sys/user.h>

#include "tools/ctl/attach/linux/x86/remote.h"

bool transfer_may_be_short(const struct user_regs_struct *registers);

/* If these are the registers of such a thread, this changes them and returns true. The thread then
 * transfers the rest in the runtime's finish_transfer, and returns with the sum. */
bool transfer_resume(const struct remote *remote, struct user_regs_struct *registers);

#endif
