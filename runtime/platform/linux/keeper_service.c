/* What the keeper's process does. It has no heap and no C library, and trusts no request. */
#include <fcntl.h>
#include <string.h>

#include "core/base/array.h"
#include "core/base/path.h"
#include "core/format/live.h"
#include "runtime/platform/linux/keeper.h"
#include "runtime/platform/linux/sockets.h"
#include "runtime/platform/linux/syscall.h"
#include "runtime/platform/text.h"

/* A process that execs holds no lease until its new program has started. */
enum { LOOK_MS = 50, LOOKS_DURING_EXEC = 40, MOST_ANCESTORS = 64, PATH_BYTES = 64 };

/* The founder, and the processes that have asked lately. */
static struct os_process members[256];
static size_t member_count;

/* All zero if it has ended. */
static struct os_process describe(const struct keeper_service *service, uint64_t pid)
{
    uint8_t path[PATH_BYTES], line[OS_PAGE_BYTES];
    long file = SYSCALL(
        SYS_openat, service->proc,
        text_append(&(struct buffer){path, .capacity = sizeof path}, "%zu/stat", pid), O_RDONLY);
    long bytes = file < 0 ? 0 : SYSCALL(SYS_read, file, line, sizeof line);
    os_close((int)file);
    struct span text = {line, bytes > 0 ? (size_t)bytes : 0};
    return !text.bytes || text_after(text, ") Z ").data ? (struct os_process){0}
                                                        : linux_parse_process(pid, text);
}

static bool is_member(struct os_process process)
{
    for (size_t i = 0; process.pid && i < COUNT_OF(members); i++)
        if (members[i].pid == process.pid && members[i].start_time == process.start_time)
            return true;
    return false;
}

/* A program that was started by exec has not inherited the secret. One whose parent has ended is
 * still in the process group of a member. */
static bool descends_from_member(const struct keeper_service *service, struct os_process process)
{
    for (size_t i = 0; process.group && i < COUNT_OF(members); i++)
        if (members[i].group == process.group && members[i].start_time <= process.start_time)
            return true;
    for (int i = 0; process.pid && i < MOST_ANCESTORS; i++) {
        if (is_member(process))
            return true;
        process = describe(service, process.parent_pid);
    }
    return false;
}

static bool has_living_member(const struct keeper_service *service)
{
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (members[i].pid && is_member(describe(service, members[i].pid)))
            return true;
    return false;
}

static int join(const struct keeper_service *service, struct keeper_reply *reply)
{
    uint8_t path[PATH_BYTES];
    reply->secret = service->secret;
    reply->lease = service->lease;
    memcpy(reply->pattern, service->pattern, sizeof reply->pattern);
    os_describe_file(service->folder, &reply->info);
    return (int)SYSCALL(SYS_openat, service->proc,
                        text_append(&(struct buffer){path, .capacity = sizeof path}, "self/fd/%zu",
                                    (size_t)service->first_trace),
                        O_RDWR);
}

static bool allows(const struct keeper_service *service, enum os_file_action action, char *name)
{
    name[NAME_MAX] = '\0';
    return !strchr(name, '/') && service->allows(path_base_name(service->pattern), action, name);
}

static bool is_live_file_of_other(const struct keeper_service *service, const char *name,
                                  uint64_t pid)
{
    struct live_header header = {0};
    int file = (int)SYSCALL(SYS_openat, service->folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    os_read_at(file, 0, &header, sizeof header);
    os_close(file);
    return header.magic == LIVE_MAGIC && header.pid != pid && !(header.flags & LIVE_LEFT);
}

static int carry_out(const struct keeper_service *service, struct keeper_request *request,
                     uint64_t pid, struct keeper_reply *reply)
{
    struct os_process process = describe(service, pid);
    if (request->action == OS_JOIN ? !descends_from_member(service, process)
                                   : request->secret != service->secret)
        return -EPERM;
    if (!is_member(process))
        members[1 + member_count++ % (COUNT_OF(members) - 1)] = process;
    if (request->action == OS_JOIN)
        return join(service, reply);
    if (!allows(service, request->action, request->name) ||
        (request->action == OS_RENAME && !allows(service, OS_RENAME_TO, request->new_name)))
        return -EPERM;
    if (request->action == OS_REMOVE && is_live_file_of_other(service, request->name, pid))
        return -EPERM;
    if (request->action == OS_RENAME &&
        files_act(service->folder, OS_DESCRIBE, request->new_name, NULL, &reply->info) == 0)
        return -EEXIST;
    return files_act(service->folder, request->action, request->name, request->new_name,
                     &reply->info);
}

static void answer_one(const struct keeper_service *service)
{
    struct keeper_request request;
    struct socket_message message = {&request, .bytes = sizeof request};
    int error = socket_receive(service->socket, &message, LOOK_MS);
    while (message.file_count)
        os_close(message.files[--message.file_count]);
    if (error)
        return;
    struct keeper_reply reply = {0};
    reply.result = carry_out(service, &request, message.pid, &reply);
    bool has_file = reply.result >= 0 && (request.action == OS_JOIN || request.action == OS_CREATE);
    message = (struct socket_message){
        &reply, sizeof reply, {reply.result}, has_file, .peer = message.peer};
    reply.result = has_file ? 0 : reply.result;
    socket_send(service->socket, &message, false);
    if (has_file)
        os_close(message.files[0]);
}

void keeper_serve(const struct keeper_service *service)
{
    members[0] = service->founder;
    for (int idle_looks = 0; idle_looks < LOOKS_DURING_EXEC;) {
        answer_one(service);
        idle_looks = files_is_locked(service->first_trace, service->lease) ? 0 : idle_looks + 1;
        if (idle_looks && !has_living_member(service))
            break;
    }
}
