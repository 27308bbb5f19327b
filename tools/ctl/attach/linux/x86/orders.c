#include "tools/ctl/attach/linux/x86/orders.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "tools/analysis/base/append.h"
#include "tools/analysis/output/base/numbers.h"
#include "tools/ctl/attach/linux/obstacles.h"
#include "tools/ctl/process/linux/procfs.h"
#include "tools/ctl/process/waiting.h"

enum { POLL_US = 200 };

void job_note(struct attach_job *job, const char *format, ...)
{
    size_t bytes = strlen(job->notes);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(job->notes + bytes, sizeof job->notes - bytes, format, arguments);
    va_end(arguments);
    bytes = strlen(job->notes);
    snprintf(job->notes + bytes, sizeof job->notes - bytes, "\n");
}

bool orders_read_block(const struct remote *remote, struct attach_block *block)
{
    if (!remote_read(remote, remote->block, block, sizeof *block))
        return obstacles_explain(&remote->job->target, ESRCH);
    block->version[sizeof block->version - 1] = '\0';
    block->trace_path[ATTACH_TEXT_BYTES - 1] = block->messages[ATTACH_TEXT_BYTES - 1] = '\0';
    block->destination[ATTACH_TEXT_BYTES - 1] = '\0';
    return true;
}

/* A thread that has one must return by the way that it came. */
static bool has_shadow_stack(const struct remote *remote)
{
    struct buffer status = {0};
    proc_read(remote->task, "status", &status);
    bool has = strstr(terminated(&status), "\nx86_Thread_features:\tshstk") != NULL;
    buffer_deinit(&status);
    return has;
}

bool orders_find_block(struct remote *remote, struct attach_block *block)
{
    *block = (struct attach_block){0};
    remote->block = remote_export(remote, ATTACH_BLOCK_NAME).address;
    if (!remote->block)
        return true;
    remote_read(remote, remote->block, block->version, sizeof block->version - 1);
    if (strcmp(block->version, ATTACH_VERSION) != 0)
        return remote_fail(remote, "has the runtime of another version; use the trace-ctl that "
                                   "belongs to it");
    if (!orders_read_block(remote, block))
        return false;
    bool may_divert = !has_shadow_stack(remote);
    remote->wait_in_original = may_divert ? block->wait_in_original : 0;
    remote->await_mending = may_divert ? block->await_mending : 0;
    /* It is not an address yet if a thread is still loading the runtime. */
    remote->finish_transfer =
        remote_module_at(remote, block->finish_transfer) ? block->finish_transfer : 0;
    return true;
}

static bool is_answered(const struct remote *remote)
{
    uint64_t asked = 0, answered = 1;
    remote_read(remote, BLOCK_FIELD(remote, asked), &asked, sizeof asked);
    remote_read(remote, BLOCK_FIELD(remote, answered), &answered, sizeof answered);
    return asked == answered;
}

static bool await_writer(struct remote *remote, bool awaits_end)
{
    uint64_t deadline_ns = time_after(now_ns(), remote->job->timeout_ns);
    for (; awaits_end || !is_answered(remote); sleep_until(now_ns() + POLL_US * UINT64_C(1000))) {
        struct proc_stat stat;
        if (!proc_read_thread(remote->pid, remote->writer, &stat) || stat.state == 'Z') {
            remote->writer = 0;
            return awaits_end || remote_fail(remote, "has ended, or its recording has failed");
        }
        if (stat.state == 'T')
            return obstacles_explain(&remote->job->target, EINTR);
        if (now_ns() >= deadline_ns)
            return remote_fail(remote, "does not answer after %s; --timeout waits longer",
                               number_duration(remote->job->timeout_ns).text);
    }
    return true;
}

bool orders_give(struct remote *remote, enum attach_order order, uint64_t argument,
                 struct attach_block *block)
{
    /* An earlier trace-ctl may have left an order behind. */
    if (!await_writer(remote, false) || !orders_read_block(remote, block))
        return false;
    uint64_t words[] = {(uint64_t)remote->status.own_id, order, argument}, asked = block->asked + 1;
    remote_write(remote, BLOCK_FIELD(remote, pid), words, sizeof words);
    remote_write(remote, BLOCK_FIELD(remote, asked), &asked, sizeof asked);
    if (!await_writer(remote, order == ORDER_RELEASE && block->is_planted) ||
        !orders_read_block(remote, block))
        return false;
    char *rest;
    for (char *line = strtok_r(block->messages, "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest))
        job_note(remote->job, "%s", line);
    return true;
}
