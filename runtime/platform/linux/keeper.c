/* Starts the keeper, and asks it. */
#include "runtime/platform/linux/keeper.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "core/base/path.h"
#include "runtime/platform/linux/credentials.h"
#include "runtime/platform/linux/hidden_thread.h"
#include "runtime/platform/linux/mappings.h"
#include "runtime/platform/linux/seccomp.h"
#include "runtime/platform/linux/sockets.h"
#include "runtime/platform/linux/syscall.h"
#include "runtime/platform/text.h"

#define ADDRESS_NAME "trace-keeper"

/* The starter's stack is the far end of the hidden thread's. */
enum { REPLY_PATIENCE_MS = 5000, STARTER_STACK_BYTES = 256 << 10 };

/* The short-lived process that forks the keeper. It shares the program's memory. */
static struct starter {
    long pid;
    int program_adopts_orphans;
    _Atomic uint32_t may_fork;
} starter;

/* A forked child inherits all of this, but not the descriptors. */
static struct keeper_service service;
static struct socket_address address;
static struct os_file_info folder_info;
static struct buffer first_trace_path;
static bool is_running;
static long holder_pid; /* the process that has the descriptors, or 0 */

static size_t folder_bytes(void)
{
    return (size_t)(path_base_name(service.pattern) - service.pattern);
}

static int open_folder(const char *path)
{
    return os_set_aside((int)SYSCALL(SYS_openat, AT_FDCWD, path, O_PATH | O_DIRECTORY | O_CLOEXEC));
}

static const char *folder_path(struct buffer *path)
{
    return text_append(path, "%.*s.", (int)folder_bytes(), service.pattern);
}

/* A process has the lease on a keeper for as long as it has this mapping, which passes to forked
 * children and ends at an exec. It is writable, since that is the kind which the keeper always
 * unmaps from its own copy of the process. The descriptor is closed. */
static void take_lease(int first_trace, uint64_t number)
{
    if (first_trace >= 0 && files_share_lock(first_trace, number))
        mappings_create(0, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE, first_trace, 0);
    os_close(first_trace);
}

void keeper_hold_folder(void)
{
    if (is_running || os_awaits_keeper() || !service.pattern[0] || hidden_thread_shares_files() ||
        !credentials_may_change())
        return;
    struct buffer path = {0};
    service.folder = open_folder(folder_path(&path));
    service.first_trace = os_set_aside(os_open(text_of(&first_trace_path), OS_OPEN_READ));
    service.proc = open_folder("/proc");
    service.lease = KEEPER_FIRST_LEASE + (uint32_t)os_random();
    take_lease(os_open(text_of(&first_trace_path), OS_OPEN_READ), service.lease);
    os_describe_file(service.folder, &folder_info);
    holder_pid = SYSCALL(SYS_getpid);
    buffer_deinit(&path);
}

void os_keep_folder(const struct os_run_folder *run)
{
    holder_pid = 0;
    if (is_running || strlen(run->pattern) >= sizeof service.pattern)
        return;
    memcpy(service.pattern, run->pattern, strlen(run->pattern) + 1);
    service.allows = run->allows;
    service.founder = run->founder;
    address = socket_address_of(ADDRESS_NAME, run->key);
    first_trace_path.bytes = 0;
    text_append(&first_trace_path, "%s", run->first_trace);
    keeper_hold_folder();
}

/* The reply's descriptor takes the place of its result. `user` becomes the keeper's. */
static int ask(const struct socket_address *keeper, const struct keeper_request *request,
               struct keeper_reply *reply, uint32_t *user)
{
    int socket = socket_open(NULL);
    if (socket < 0)
        return socket;
    struct socket_message message = {(void *)request, .bytes = sizeof *request};
    int error = socket_connect(socket, keeper);
    if (!error)
        error = socket_send(socket, &message, true);
    message = (struct socket_message){reply, .bytes = sizeof *reply};
    if (!error)
        error = socket_receive(socket, &message, REPLY_PATIENCE_MS);
    os_close(socket);
    *user = message.user;
    if (error)
        return error;
    return message.file_count ? message.files[0] : reply->result;
}

/* Returns the run's first trace. Anyone can take the address, so the keeper's user is checked. */
static int join(struct socket_address keeper, bool needs_same_pattern)
{
    struct keeper_reply reply = {0};
    uint32_t user = 0;
    int file = ask(&keeper, &(struct keeper_request){.action = OS_JOIN}, &reply, &user);
    if (file < 0)
        return file;
    reply.pattern[sizeof reply.pattern - 1] = '\0';
    if ((user != 0 && user != SYSCALL(SYS_geteuid)) ||
        (needs_same_pattern && strcmp(reply.pattern, service.pattern) != 0)) {
        os_close(file);
        return -EPERM;
    }
    take_lease((int)SYSCALL(SYS_fcntl, file, F_DUPFD_CLOEXEC, 0), reply.lease);
    address = keeper;
    folder_info = reply.info;
    service.secret = reply.secret;
    memcpy(service.pattern, reply.pattern, sizeof service.pattern);
    is_running = true;
    return file;
}

static bool is_service_file(int file)
{
    return file == service.socket || file == service.folder || file == service.proc ||
           file == service.first_trace;
}

/* The keeper is no child of the program, unless the program adopts orphans. Then it is a child that
 * sends no signal as it ends, which only a wait with __WALL sees. */
static void run_starter(void)
{
    for (int file = 0; file < HIDDEN_FILES_LIMIT; file++)
        if (!is_service_file(file))
            os_close(file);
    SYSCALL(SYS_setsid);
    SYSCALL(SYS_chdir, "/");
    SYSCALL(SYS_prctl, PR_SET_NAME, "trace-keeper");
    os_wait(&starter.may_fork, false, NS_PER_S);
    /* The keeper's copies of the mappings hold the program's locks, which would make the run seem
     * to go on. So the starter stays until the keeper has dropped them and closed this pipe. */
    int pipe[2] = {-1, -1};
    SYSCALL(SYS_pipe2, pipe, 0);
    if (SYSCALL(SYS_clone, CLONE_UNTRACED | (starter.program_adopts_orphans ? CLONE_PARENT : 0)) ==
        0) {
        seccomp_forget_filters();
        mappings_keep_only(hidden_thread_stack());
        os_close(pipe[0]);
        os_close(pipe[1]);
        keeper_serve(&service);
    } else {
        os_close(pipe[1]);
        SYSCALL(SYS_read, pipe[0], &(char){0}, 1);
    }
    SYSCALL(SYS_exit_group, 0);
}

static void create_starter(void)
{
    enum { FLAGS = CLONE_VM | CLONE_SETTLS | CLONE_UNTRACED };
    starter.may_fork = false;
    starter.program_adopts_orphans = holder_pid == 1;
    if (!starter.program_adopts_orphans)
        SYSCALL(SYS_prctl, PR_GET_CHILD_SUBREAPER, &starter.program_adopts_orphans);
    void *stack_top = (void *)(hidden_thread_stack().start + STARTER_STACK_BYTES);
    starter.pid = seccomp_forbids(SYS_clone, FLAGS)
                      ? -EPERM
                      : machine_start_thread(FLAGS, stack_top, run_starter, NULL);
    is_running = starter.pid > 0;
}

void keeper_begin_start(void)
{
    if (!os_awaits_keeper())
        return;
    service.secret = os_random();
    /* The run may have a keeper already, which serves if it is for the same files. */
    service.socket = socket_open(&address);
    if (service.socket == -EADDRINUSE)
        os_close(join(address, true));
    if (service.socket == -EADDRINUSE && !is_running) {
        address = socket_address_of(ADDRESS_NAME, os_random());
        service.socket = socket_open(&address);
    }
    if (service.socket >= 0 && service.folder >= 0 && service.first_trace >= 0)
        create_starter();
    for (int file = 0; file < HIDDEN_FILES_LIMIT; file++)
        if (is_service_file(file))
            os_close(file);
    holder_pid = 0;
}

void keeper_finish_start(void)
{
    if (starter.pid <= 0)
        return;
    starter.may_fork = true;
    os_wake(&starter.may_fork, 1);
    SYSCALL(SYS_wait4, starter.pid, 0, __WCLONE);
    starter.pid = 0;
}

void os_start_keeper(void)
{
    keeper_begin_start();
    keeper_finish_start();
}

bool os_awaits_keeper(void)
{
    return holder_pid && (!os_is_hidden_thread() || holder_pid == SYSCALL(SYS_getpid));
}

int os_join_keeper(uint64_t key, os_name_check *allows, struct buffer *pattern)
{
    int file = join(socket_address_of(ADDRESS_NAME, key), false);
    if (file >= 0) {
        service.allows = allows;
        text_append(pattern, "%s", service.pattern);
    }
    return file;
}

/* False unless the path is in the keeper's folder. */
static bool copy_name(const char *path, char name[NAME_MAX + 1])
{
    const char *base = path_base_name(path);
    if ((size_t)(base - path) != folder_bytes() || strlen(base) > NAME_MAX ||
        memcmp(path, service.pattern, folder_bytes()) != 0)
        return false;
    memcpy(name, base, strlen(base) + 1);
    return true;
}

/* Inside a chroot, the folder's path may lead to another folder. */
static bool is_folder_in_reach(void)
{
    struct buffer path = {0};
    struct os_file_info info;
    bool is_same = files_act(AT_FDCWD, OS_DESCRIBE, folder_path(&path), NULL, &info) == 0 &&
                   os_is_same(&info, &folder_info);
    buffer_deinit(&path);
    return is_same;
}

int keeper_act(enum os_file_action action, const char *path, const char *new_path,
               struct os_file_info *info)
{
    struct keeper_request request = {.action = action};
    const char *pattern = path_base_name(service.pattern);
    if (!(is_running || os_awaits_keeper()) || !os_is_hidden_thread() ||
        !copy_name(path, request.name) || (new_path && !copy_name(new_path, request.new_name)) ||
        !service.allows(pattern, action, request.name))
        return files_act(AT_FDCWD, action, path, new_path, info);
    bool is_in_reach = is_folder_in_reach();
    int result = is_in_reach ? files_act(AT_FDCWD, action, path, new_path, info) : -ENOENT;
    if (is_in_reach && result != -EACCES && result != -EPERM && result != -EROFS)
        return result;
    if (!is_running)
        return files_act(service.folder, action, request.name, request.new_name, info);
    struct keeper_reply reply = {.result = 1};
    uint32_t user;
    request.secret = service.secret;
    int answer = ask(&address, &request, &reply, &user);
    if (info)
        *info = reply.info;
    return reply.result == 1 ? result : answer;
}
