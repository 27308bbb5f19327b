#include "runtime/platform/linux/credentials.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/uio.h>

#include "core/base/array.h"
#include "runtime/platform/linux/keeper.h"
#include "runtime/platform/linux/seccomp.h"
#include "runtime/platform/linux/syscall.h"
#include "runtime/platform/text.h"

enum { REAL, EFFECTIVE, SAVED, FOR_FILES, IDS };

enum {
    STATUS_LIMIT_BYTES = 1 << 20,
    /* The writer looks at each sweep, every 50 ms. A look is dear, so it takes one in between only
     * when long work has put off the sweep. */
    LOOK_MS = 55,
    LARGEST_THREAD_ID = 1 << 22,
    CAPABILITY_VERSION = 0x20080522,
    /* The user and the group for when the program's cannot be learnt. No system assigns this id, so
     * it gives nobody a way into the process. */
    UNASSIGNED_ID = 65533,
};

struct credentials {
    uint32_t users[IDS], groups[IDS];
    uint64_t effective, permitted, inheritable, bounding;
};

/* The status files stay open, since /proc may be out of reach later. Unlike a folder, a file leads
 * nowhere else. */
static struct watch {
    long pid, thread;
    int first_status, status; /* of the first thread, and of the watched one */
    struct buffer text, group_list;
    struct credentials own, followed;
    struct os_file_info root;
    uint64_t due_ns;
    bool is_frozen; /* a filter keeps the program from changing its credentials */
} watch;

/* A forked child keeps this, with the verdict on those filters. */
static uint64_t first_filters = UINT64_MAX;

struct capability_words {
    uint32_t effective, permitted, inheritable;
};

static bool read_capabilities(long thread, struct credentials *out)
{
    uint32_t header[] = {CAPABILITY_VERSION, (uint32_t)thread};
    struct capability_words words[2] = {{0}};
    if (SYSCALL(SYS_capget, header, words) != 0)
        return false;
    out->effective = words[0].effective | (uint64_t)words[1].effective << 32;
    out->permitted = words[0].permitted | (uint64_t)words[1].permitted << 32;
    out->inheritable = words[0].inheritable | (uint64_t)words[1].inheritable << 32;
    return true;
}

static void set_capabilities(uint64_t effective, uint64_t permitted, uint64_t inheritable)
{
    uint32_t header[] = {CAPABILITY_VERSION, 0};
    struct capability_words words[2];
    for (int i = 0; i < 2; i++)
        words[i] = (struct capability_words){(uint32_t)(effective >> 32 * i),
                                             (uint32_t)(permitted >> 32 * i),
                                             (uint32_t)(inheritable >> 32 * i)};
    if (effective != watch.own.effective || permitted != watch.own.permitted ||
        inheritable != watch.own.inheritable)
        SYSCALL(SYS_capset, header, words);
}

static bool has(uint64_t capabilities, enum capability capability)
{
    return capabilities >> capability & 1;
}

bool credentials_have_capability(enum capability capability)
{
    struct credentials own = {0};
    return read_capabilities(0, &own) && has(own.effective, capability);
}

static void read_ids(struct credentials *own)
{
    SYSCALL(SYS_getresuid, &own->users[REAL], &own->users[EFFECTIVE], &own->users[SAVED]);
    SYSCALL(SYS_getresgid, &own->groups[REAL], &own->groups[EFFECTIVE], &own->groups[SAVED]);
    read_capabilities(0, own);
}

static void read_own(void)
{
    read_ids(&watch.own);
}

static bool are_all_equal(const uint32_t *ids)
{
    return ids[REAL] == ids[EFFECTIVE] && ids[REAL] == ids[SAVED];
}

static bool may_change(const struct credentials *own)
{
    return own->permitted || !are_all_equal(own->users) || !are_all_equal(own->groups);
}

bool credentials_may_change(void)
{
    struct credentials own = {0};
    read_ids(&own);
    return may_change(&own);
}

static int open_in_task(long thread, const char *name, int flags)
{
    struct buffer path = {0};
    int file = os_set_aside((int)SYSCALL(SYS_openat, AT_FDCWD,
                                         text_append(&path, "/proc/self/task/%zu/%s", thread, name),
                                         flags | O_CLOEXEC));
    buffer_deinit(&path);
    return file;
}

/* Empty if it cannot be read. */
static struct span read_status(int file)
{
    for (size_t bytes = OS_PAGE_BYTES; file >= 0 && bytes <= STATUS_LIMIT_BYTES; bytes *= 16) {
        void *room = buffer_reserve(&watch.text, bytes);
        long result = room ? SYSCALL(SYS_pread64, file, room, bytes, 0) : -ENOMEM;
        if (result < (long)bytes)
            return (struct span){room, result > 0 ? (size_t)result : 0};
    }
    return (struct span){0};
}

static uint64_t filters_in(struct span status)
{
    return text_field(text_after(status, "\nSeccomp:"), 0) +
           text_field(text_after(status, "\nSeccomp_filters:"), 0);
}

bool credentials_have_first_filters(void)
{
    struct span status = read_status(watch.status >= 0 ? watch.status : watch.first_status);
    if (!status.bytes)
        return SYSCALL(SYS_prctl, PR_GET_SECCOMP) == 0;
    if (first_filters == UINT64_MAX)
        first_filters = filters_in(status);
    return filters_in(status) == first_filters;
}

static uint64_t mask_in(struct span status, const char *label)
{
    struct span rest = text_after(status, label);
    return text_take_hexadecimal(&rest);
}

/* The list of groups is text here. */
static struct span parse_status(struct span status, struct credentials *out)
{
    struct span users = text_after(status, "\nUid:"), groups = text_after(status, "\nGid:");
    for (unsigned i = 0; i < IDS; i++) {
        out->users[i] = (uint32_t)text_field(users, i);
        out->groups[i] = (uint32_t)text_field(groups, i);
    }
    out->effective = mask_in(status, "\nCapEff:\t");
    out->permitted = mask_in(status, "\nCapPrm:\t");
    out->inheritable = mask_in(status, "\nCapInh:\t");
    out->bounding = mask_in(status, "\nCapBnd:\t");
    struct span list = text_after(status, "\nGroups:");
    list.bytes -= text_after(list, "\n").bytes;
    return list;
}

/* Without /proc, Linux tells a thread's ids from 6.13 on, and only its capabilities before that. */
static bool ask_kernel(struct credentials *out)
{
    enum { OF_THREAD = O_EXCL, USERS_AT = 7, INFO_WORDS = 16 };
    const unsigned long get_info = 0xc040ff0b;
    *out = watch.own;
    if (!read_capabilities(watch.thread, out))
        return false;
    uint32_t info[INFO_WORDS] = {0};
    long handle = SYSCALL(SYS_pidfd_open, watch.thread, OF_THREAD);
    bool is_told = handle >= 0 && SYSCALL(SYS_ioctl, handle, get_info, info) == 0;
    if (handle >= 0)
        os_close((int)handle);
    bool has_left_root = !has(out->permitted, CAPABILITY_SETUID) &&
                         has(watch.own.permitted, CAPABILITY_SETUID) && !out->users[EFFECTIVE];
    for (unsigned i = 0; i < IDS && (is_told || has_left_root); i++) {
        out->users[i] = is_told ? info[USERS_AT + 2 * i] : UNASSIGNED_ID;
        out->groups[i] = is_told ? info[USERS_AT + 2 * i + 1] : UNASSIGNED_ID;
    }
    return true;
}

/* The first thread stays, as a zombie without memory, until all others have ended. */
static bool is_running(long thread)
{
    char byte;
    struct iovec own = {&byte, 1};
    return SYSCALL(SYS_tgkill, watch.pid, thread, 0) != -ESRCH &&
           SYSCALL(SYS_process_vm_readv, thread, &own, 1, &own, 1, 0) != -ESRCH;
}

static void consider(void *unused, uint64_t thread)
{
    (void)unused;
    if (!watch.thread && (long)thread != watch.pid && thread != os_thread_id())
        watch.thread = (long)thread;
}

/* Without /proc the ids are tried in turn. The kernel gives them out in order, so the next thread
 * is seldom far. */
static void watch_another_thread(void)
{
    long last = watch.thread;
    if (watch.status != watch.first_status)
        os_close(watch.status);
    watch.thread = 0;
    bool is_listed = os_each_thread(consider, NULL);
    for (long step = 1; !is_listed && !watch.thread && step <= LARGEST_THREAD_ID; step++) {
        long thread = (last + step) % LARGEST_THREAD_ID;
        if (SYSCALL(SYS_tgkill, watch.pid, thread, 0) == 0)
            consider(NULL, (uint64_t)thread);
    }
    watch.status = watch.thread ? open_in_task(watch.thread, "status", O_RDONLY) : -1;
    if (!watch.thread)
        watch.thread = watch.pid;
}

static void set_group_list(struct span list)
{
    struct buffer ids = {0};
    for (list = text_after(list, "\t"); list.bytes > strlen(" \n"); list = text_after(list, " "))
        buffer_put(&ids, &(uint32_t){(uint32_t)text_field(list, 0)}, sizeof(uint32_t));
    SYSCALL(SYS_setgroups, ids.bytes / sizeof(uint32_t), ids.data);
    buffer_deinit(&ids);
}

/* The second call is for a filter that allows only the one that the program made. */
static void set_ids(const uint32_t *ids, uint32_t *own, const long calls[3])
{
    if (memcmp(ids, own, FOR_FILES * sizeof *ids) != 0) {
        if (SYSCALL(calls[0], ids[REAL], ids[EFFECTIVE], ids[SAVED]) != 0 && are_all_equal(ids))
            SYSCALL(calls[1], ids[REAL]);
        own[FOR_FILES] = ids[EFFECTIVE];
    }
    if (own[FOR_FILES] != ids[FOR_FILES])
        SYSCALL(calls[2], ids[FOR_FILES]);
    own[FOR_FILES] = ids[FOR_FILES];
}

/* Only what differs is set, since a filter may end the process for any of these calls. */
static void take_on(const struct credentials *goal, struct span group_list)
{
    struct credentials *own = &watch.own;
    /* A change of ids clears this flag for the whole process. */
    long is_dumpable = SYSCALL(SYS_prctl, PR_GET_DUMPABLE);
    set_capabilities(own->permitted, own->permitted, own->inheritable);
    for (unsigned bit = 0; bit < 64; bit++)
        if ((own->bounding & ~goal->bounding) >> bit & 1)
            SYSCALL(SYS_prctl, PR_CAPBSET_DROP, bit);
    own->bounding = goal->bounding;
    if (!span_equal(group_list, buffer_span(&watch.group_list)))
        set_group_list(group_list);
    watch.group_list.bytes = 0;
    buffer_put(&watch.group_list, group_list.data, group_list.bytes);
    set_ids(goal->groups, own->groups, (const long[]){SYS_setresgid, SYS_setgid, SYS_setfsgid});
    SYSCALL(SYS_prctl, PR_SET_KEEPCAPS, goal->permitted != 0);
    set_ids(goal->users, own->users, (const long[]){SYS_setresuid, SYS_setuid, SYS_setfsuid});
    read_own();
    set_capabilities(goal->effective & own->permitted, goal->permitted & own->permitted,
                     goal->inheritable & own->inheritable);
    read_own();
    if (is_dumpable == 1 && SYSCALL(SYS_prctl, PR_GET_DUMPABLE) != 1)
        SYSCALL(SYS_prctl, PR_SET_DUMPABLE, 1);
}

static bool are_among(const uint32_t *own, const uint32_t *ids)
{
    for (unsigned i = REAL; i <= SAVED; i++)
        if (own[i] != ids[REAL] && own[i] != ids[EFFECTIVE] && own[i] != ids[SAVED])
            return false;
    return true;
}

static bool keeps_more_than(const struct credentials *goal)
{
    return watch.own.permitted & ~goal->permitted ||
           !(has(goal->permitted, CAPABILITY_SETUID) || are_among(watch.own.users, goal->users)) ||
           !(has(goal->permitted, CAPABILITY_SETGID) || are_among(watch.own.groups, goal->groups));
}

/* The thread shares its root folder with the program, until the program unshares or enters a mount
 * namespace. Its own root is read first: the other order could lead back out of a new chroot. */
static void follow_root(void)
{
    struct os_file_info own, theirs;
    if (os_describe_path("/", true, &own) != 0)
        return;
    int root = open_in_task(watch.thread, "root", O_PATH);
    bool differs = root >= 0 && os_describe_file(root, &theirs) == 0 && !os_is_same(&own, &theirs);
    if (differs || !os_is_same(&own, &watch.root))
        keeper_begin_start();
    if (differs && SYSCALL(SYS_unshare, CLONE_FS) == 0 && SYSCALL(SYS_fchdir, root) == 0)
        SYSCALL(SYS_chroot, ".");
    if (root >= 0)
        os_close(root);
}

static bool is_zombie(struct span status)
{
    return text_after(status, "\nState:\tZ").data != NULL;
}

static bool has_watched_thread_ended(struct span status)
{
    return status.bytes ? is_zombie(status) : !is_running(watch.thread);
}

static enum os_following follow(void)
{
    struct span status = read_status(watch.first_status);
    if (is_zombie(status) && text_field(text_after(status, "\nThreads:"), 0) == 2)
        return OS_IS_ALONE;
    if (!may_change(&watch.own) || watch.is_frozen)
        return OS_FOLLOWS;
    if (watch.status != watch.first_status)
        status = read_status(watch.status);
    if (has_watched_thread_ended(status)) {
        watch_another_thread();
        status = read_status(watch.status);
    }
    if (has(watch.own.permitted, CAPABILITY_SYS_CHROOT))
        follow_root();
    struct credentials goal = {0};
    struct span group_list = status.bytes ? parse_status(status, &goal) : (struct span){0};
    /* A thread that has just ended cannot be read either. */
    if (!status.bytes && !ask_kernel(&goal))
        return is_running(watch.thread) ? OS_KEEPS_PRIVILEGES : OS_FOLLOWS;
    if (memcmp(&goal, &watch.followed, sizeof goal) != 0 ||
        !span_equal(group_list, buffer_span(&watch.group_list))) {
        if (memcmp(&goal, &watch.followed, sizeof goal) != 0)
            keeper_begin_start();
        read_own();
        take_on(&goal, group_list);
        watch.followed = goal;
    }
    return keeps_more_than(&goal) ? OS_KEEPS_PRIVILEGES : OS_FOLLOWS;
}

enum os_following os_follow_program(bool is_urgent)
{
    if (!is_urgent && os_monotonic_ns() < watch.due_ns)
        return OS_FOLLOWS;
    watch.due_ns = os_monotonic_ns() + LOOK_MS * NS_PER_MS;
    enum os_following following = follow();
    keeper_finish_start();
    return following;
}

void credentials_prepare_for(const struct seccomp_filter *filter)
{
    static const short changes[] = {SYS_setuid,    SYS_setgid,    SYS_setreuid, SYS_setregid,
                                    SYS_setresuid, SYS_setresgid, SYS_setfsuid, SYS_setfsgid,
                                    SYS_setgroups, SYS_capset};
    os_follow_program(true);
    bool is_frozen = true;
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        is_frozen &= seccomp_would_stop(filter, changes[i]);
    watch.is_frozen |= is_frozen;
    if (watch.is_frozen || !may_change(&watch.own) ||
        !seccomp_would_stop(filter, watch.status >= 0 ? SYS_pread64 : SYS_capget))
        return;
    struct credentials nothing = {0};
    for (unsigned i = 0; i < IDS; i++)
        nothing.users[i] = nothing.groups[i] = UNASSIGNED_ID;
    keeper_begin_start();
    take_on(&nothing, (struct span){0});
    keeper_finish_start();
}

void credentials_begin(void)
{
    /* The thread never runs another program, so it loses nothing by this. */
    SYSCALL(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1);
    long pid = SYSCALL(SYS_getpid);
    int status = open_in_task(pid, "status", O_RDONLY);
    watch = (struct watch){pid, pid, status, .status = status};
    read_own();
    watch.own.users[FOR_FILES] = watch.own.users[EFFECTIVE];
    watch.own.groups[FOR_FILES] = watch.own.groups[EFFECTIVE];
    if (!may_change(&watch.own))
        return;
    os_describe_path("/", true, &watch.root);
    int own = open_in_task(SYSCALL(SYS_gettid), "status", O_RDONLY);
    if (own >= 0) {
        struct span group_list = parse_status(read_status(own), &watch.own);
        buffer_put(&watch.group_list, group_list.data, group_list.bytes);
        os_close(own);
    } else if (SYSCALL(SYS_getgroups) > 0) {
        /* The program's groups cannot be read, so the thread will give up all of its own. */
        text_append(&watch.group_list, "unknown");
    }
    watch.followed = watch.own;
}

void credentials_end(void)
{
    if (watch.status != watch.first_status)
        os_close(watch.status);
    os_close(watch.first_status);
    buffer_deinit(&watch.text);
    buffer_deinit(&watch.group_list);
}
