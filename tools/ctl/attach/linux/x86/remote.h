/* The memory and the modules of the process that is attached to. All is read from its memory, since
 * a module's file may be gone, replaced, or in another mount namespace. One thread at a time. */
#ifndef TOOLS_CTL_ATTACH_LINUX_X86_REMOTE_H
#define TOOLS_CTL_ATTACH_LINUX_X86_REMOTE_H

#include "tools/ctl/attach/attach.h"

enum { PAGE_BYTES = 4096 };

struct remote_module {
    uint64_t start, bias;
    uint64_t code, code_end; /* of its executable segments */
    uint64_t dynamic;        /* the address of that segment, or 0 */
    bool is_program;

    /* The unwind tables, which remote_copy_tables reads. */
    uint64_t index, tables_address, tables_end;
    struct buffer tables;
};

struct remote {
    struct attach_job *job;
    pid_t pid;
    pid_t task;   /* a thread that lives, which the first need not */
    pid_t writer; /* 0 if there is none */
    struct proc_status status;
    int memory;
    uint64_t program_headers; /* their address */
    uint64_t block;           /* the address of the runtime's attach_block, or 0 */
    uint64_t finish_transfer, wait_in_original, await_mending; /* as in that block, or 0 */
    struct buffer modules; /* of struct remote_module, by address */
};

/* Returns 0 or an errno value. Call remote_close either way. */
int remote_open(struct remote *remote, struct attach_job *job);
void remote_close(struct remote *remote);

/* A write may also change code. */
bool remote_read(const struct remote *remote, uint64_t address, void *out, size_t bytes);
bool remote_write(const struct remote *remote, uint64_t address, const void *data, size_t bytes);
bool remote_append(const struct remote *remote, uint64_t address, size_t bytes, struct buffer *out);

/* Sets the job's problem, and returns false. */
#define remote_fail(remote, ...) target_fail(&(remote)->job->target, __VA_ARGS__)

/* Lists the modules anew. */
void remote_list_modules(struct remote *remote);
void remote_copy_tables(struct remote *remote);

#define FOR_EACH_MODULE(module, remote)                                                            \
    for (struct remote_module * (module) = (void *)(remote)->modules.data;                         \
         (uint8_t *)(module) != (remote)->modules.data + (remote)->modules.bytes; (module)++)

/* The module whose code holds the address, or NULL. */
const struct remote_module *remote_module_at(const struct remote *remote, uint64_t address);

struct remote_symbol {
    uint64_t address, bytes; /* both are 0 if there is no such symbol */
};

struct remote_symbol remote_export_of(const struct remote *remote,
                                      const struct remote_module *module, const char *name);

/* Searches from the highest address, where the loader puts the libraries that it loads first. */
struct remote_symbol remote_export(const struct remote *remote, const char *name);

#endif
