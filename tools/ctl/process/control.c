#include "tools/ctl/process/control.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "tools/analysis/output/base/numbers.h"
#include "tools/ctl/process/waiting.h"
#include "tools/platform/system.h"

enum { POLL_MS = 2 };

struct exchange {
    struct target *target;
    struct order *order;
    uint64_t deadline_ns;
};

static bool may_answer(struct target *target)
{
    if (!target_is_alive(target))
        return target_fail(target, "has ended");
    if (live_file_lost_pages())
        return target_fail(target, "has a live file that was cut short");
    return !target_is_stopped(target) ||
           target_fail(target, "is stopped, by SIGSTOP or a debugger, and cannot answer until it "
                               "continues");
}

static bool wait_a_little(const struct exchange *exchange, const char *complaint)
{
    struct target *target = exchange->target;
    if (!may_answer(target))
        return false;
    if (now_ns() >= exchange->deadline_ns)
        return target_fail(target, "%s after %s; --timeout waits longer", complaint,
                           number_duration(exchange->order->timeout_ns).text);
    return sleep_until(now_ns() + POLL_MS * NS_PER_MS) ||
           target_fail(target, "had not answered before the interruption");
}

static bool await_answer(const struct exchange *exchange, const struct live_control *control)
{
    while (control->answered != control->asked)
        if (!wait_a_little(exchange, "does not answer"))
            return control->answered == control->asked;
    return true;
}

static bool converse(const struct exchange *exchange, struct live_control *control)
{
    static const char *const ACTIONS[] = {
        [LIVE_START] = "start recording",
        [LIVE_STOP] = "stop recording",
        [LIVE_FLUSH] = "write its events",
        [LIVE_SNAPSHOT] = "write a snapshot",
    };
    struct order *order = exchange->order;
    if (!await_answer(exchange, control))
        return false;
    control->command = order->command;
    control->argument = order->argument;
    control->asked++;
    if (!await_answer(exchange, control)) {
        /* The command is replaced by a harmless one. It is being reported as failed, so it must not
         * take effect hours later. */
        control->command = LIVE_FLUSH;
        return false;
    }
    order->result = control->result;
    int error = (int)control->error;
    if (live_file_lost_pages())
        return may_answer(exchange->target);
    /* ENODATA means that the process has closed its trace. It is about to exit, unless its
     * recording has failed. */
    if (error == ENODATA) {
        while (wait_a_little(exchange, "has closed its trace, and is still there"))
            continue;
        return false;
    }
    return !error ||
           target_fail(exchange->target, "cannot %s: %s", ACTIONS[order->command], strerror(error));
}

static bool send_through(const struct exchange *exchange, struct live_file *writable)
{
    while (!system_try_lock(writable->descriptor))
        if (!wait_a_little(exchange, "is still busy with another trace-ctl"))
            return false;
    int error = live_file_map(writable, true);
    return error ? target_fail(exchange->target, "has a live file that cannot be mapped: %s",
                               strerror(error))
                 : converse(exchange, &writable->current->control);
}

bool control_send(struct target *target, struct order *order)
{
    if (!may_answer(target))
        return false;
    int descriptor = open(system_name_of(target->live.descriptor).text, O_RDWR | O_CLOEXEC);
    if (descriptor < 0)
        return target_fail(target, "takes orders only from those who may write its live file: %s",
                           strerror(errno));
    struct exchange exchange = {target, order, time_after(now_ns(), order->timeout_ns)};
    struct live_file writable = {.descriptor = descriptor};
    bool done = send_through(&exchange, &writable);
    live_file_close(&writable);
    return done;
}
