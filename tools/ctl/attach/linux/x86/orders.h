/* Finds the runtime in the process, and gives orders to its writer through the attach_block. One
 * thread at a time. */
#ifndef TOOLS_CTL_ATTACH_LINUX_X86_ORDERS_H
#define TOOLS_CTL_ATTACH_LINUX_X86_ORDERS_H

#include "core/format/attach_block.h"
#include "tools/ctl/attach/linux/x86/remote.h"

/* Sets remote->block if the process has a runtime, and reads the block. False if that runtime is of
 * another version. Without one, the block is all zero. */
bool orders_find_block(struct remote *remote, struct attach_block *block);

/* The texts that come back end with a NUL. */
bool orders_read_block(const struct remote *remote, struct attach_block *block);

#define BLOCK_FIELD(remote, field) ((remote)->block + offsetof(struct attach_block, field))

/* Returns once the writer has answered, or has ended after ORDER_RELEASE. It reads the block anew,
 * and adds the writer's messages to the job's notes. */
bool orders_give(struct remote *remote, enum attach_order order, uint64_t argument,
                 struct attach_block *block);

/* Adds a line to the job's notes. */
__attribute__((format(printf, 2, 3))) void job_note(struct attach_job *job, const char *format,
                                                    ...);

#endif
