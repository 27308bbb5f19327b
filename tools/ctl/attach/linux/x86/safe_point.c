#include "tools/ctl/attach/linux/x86/safe_point.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "core/base/array.h"
#include "core/code/x86_instruction.h"
#include "tools/ctl/attach/linux/obstacles.h"
#include "tools/ctl/attach/linux/sandbox.h"
#include "tools/ctl/attach/linux/x86/stack_walk.h"
#include "tools/ctl/attach/linux/x86/timeouts.h"
#include "tools/ctl/process/waiting.h"

enum { LOADER_LOCKS = 2, LONGEST_FUNCTION_BYTES = 1 << 16, PAUSE_US = 100 };

static const char *const ALLOCATING[] = {
    "malloc",         "calloc", "realloc", "free",        "memalign",     "aligned_alloc",
    "posix_memalign", "valloc", "pvalloc", "malloc_trim", "malloc_stats", "malloc_info",
};

/* The first holds the allocator's locks, and the second waits for any lock of the library's own. */
static const char *const LOCKING[] = {"fork", "__lll_lock_wait_private"};

/* The calls that the C library makes while it holds a lock which dlopen needs. */
static const long CALLS_UNDER_LOCKS[] = {SYS_mmap,     SYS_munmap,  SYS_mremap, SYS_brk,
                                         SYS_mprotect, SYS_madvise, SYS_clone,  SYS_clone3};

static bool has_word(const struct buffer *words, uint64_t word)
{
    for (size_t i = 0; i < words->bytes / sizeof word; i++)
        if (((const uint64_t *)words->data)[i] == word)
            return true;
    return false;
}

/* A function that ends in a jump leaves no frame of its own, so its targets are noted too. */
static void note_unsafe(struct c_library *library, const struct remote *remote,
                        struct remote_symbol function)
{
    struct buffer code = {0};
    buffer_put(&library->unsafe, &function.address, sizeof function.address);
    if (function.bytes <= LONGEST_FUNCTION_BYTES)
        remote_append(remote, function.address, function.bytes, &code);
    struct x86_instruction instruction;
    for (size_t at = 0; at < code.bytes &&
                        x86_decode((struct span){code.data + at, code.bytes - at}, &instruction);) {
        at += instruction.bytes;
        enum x86_flow flow = x86_flow_of(&instruction);
        uint64_t offset = at + (uint64_t)instruction.immediate;
        if ((flow == X86_JUMP || flow == X86_BRANCH) && offset >= code.bytes)
            buffer_put(&library->unsafe, &(uint64_t){function.address + offset}, sizeof offset);
    }
    buffer_deinit(&code);
}

static void note_allocator(struct c_library *library, const struct remote *remote,
                           const struct remote_module *module)
{
    if (!remote_export_of(remote, module, "malloc").address || module == library->loader)
        return;
    library->has_other_malloc |= module != library->module;
    if (!module->is_program && module != library->module)
        buffer_put(&library->guarding, &module->start, sizeof module->start);
    for (size_t i = 0; i < COUNT_OF(ALLOCATING); i++)
        note_unsafe(library, remote, remote_export_of(remote, module, ALLOCATING[i]));
}

/* The target's pthread_mutex_t, whichever C library this tool has. */
struct glibc_mutex {
    uint32_t lock, count, owner, users, kind, spins;
    uint64_t previous, next;
};

/* The loader's locks are the only recursive mutexes in its state that lie side by side. */
static uint64_t find_loader_locks(const struct remote *remote, struct remote_symbol state)
{
    struct glibc_mutex locks[LOADER_LOCKS];
    for (uint64_t at = state.address; at + sizeof locks <= state.address + state.bytes; at += 8)
        if (remote_read(remote, at, locks, sizeof locks) &&
            locks[0].kind == PTHREAD_MUTEX_RECURSIVE && locks[1].kind == PTHREAD_MUTEX_RECURSIVE &&
            !locks[0].previous && !locks[0].next && !locks[1].previous)
            return at;
    return 0;
}

bool c_library_find(struct c_library *library, struct remote *remote)
{
    *library = (struct c_library){
        .module = remote_module_at(remote, remote_export(remote, "gnu_get_libc_version").address),
    };
    FOR_EACH_MODULE (module, remote) {
        struct remote_symbol state = remote_export_of(remote, module, "_rtld_global");
        library->loader = state.address ? module : library->loader;
        if (state.address)
            library->loader_locks = find_loader_locks(remote, state);
    }
    if (!library->module || !library->loader)
        return false;
    FOR_EACH_MODULE (module, remote)
        note_allocator(library, remote, module);
    for (size_t i = 0; i < COUNT_OF(LOCKING); i++)
        note_unsafe(library, remote, remote_export_of(remote, library->module, LOCKING[i]));
    remote_copy_tables(remote);
    return true;
}

void c_library_deinit(struct c_library *library)
{
    buffer_deinit(&library->unsafe);
    buffer_deinit(&library->guarding);
}

static bool is_loader_free(const struct remote *remote, const struct c_library *library)
{
    struct glibc_mutex locks[LOADER_LOCKS] = {0};
    if (library->loader_locks)
        remote_read(remote, library->loader_locks, locks, sizeof locks);
    for (size_t i = 0; i < LOADER_LOCKS; i++)
        if (locks[i].lock || locks[i].count)
            return false;
    return true;
}

static bool is_in_harmless_call(const struct user_regs_struct *registers)
{
    for (size_t i = 0; i < COUNT_OF(CALLS_UNDER_LOCKS); i++)
        if ((long)registers->orig_rax == CALLS_UNDER_LOCKS[i])
            return false;
    /* The library wakes a thread after it has released one lock, and may still hold another. */
    return is_in_system_call(registers) &&
           (registers->orig_rax != SYS_futex || (int64_t)registers->rax < 0);
}

/* A function of the C library that the program has called, and that has nothing on the stack, is
 * one like memcpy or has only just begun. */
static bool is_leaf(struct stack_walk *walk, const struct c_library *library, size_t index)
{
    const struct attach_frame *frame = &walked_frames(walk)[index];
    return index + 1 < walked_frame_count(walk) && frame[1].sp == frame->sp + 8 &&
           remote_module_at(walk->remote, frame[1].pc) != library->module;
}

/* The library's own functions cannot be told apart without its symbols. So a thread that runs in it
 * is safe only at a system call or in a leaf. One that it has called back is safe. */
static bool is_safe(struct stack_walk *walk, const struct c_library *library,
                    const struct held_thread *thread)
{
    const struct remote *remote = walk->remote;
    const struct remote_module *runtime = remote_module_at(remote, remote->finish_transfer);
    if (thread->stop.signal || !thread->registers.rsp)
        return false;
    stack_walk_run(walk, &thread->registers);
    stack_walk_skip_diversions(walk);
    for (size_t i = 0; i < walked_frame_count(walk); i++) {
        const struct attach_frame *frame = &walked_frames(walk)[i];
        const struct remote_module *module = remote_module_at(remote, frame->pc);
        uint64_t function = stack_walk_rule(walk, frame)->function;
        if (module && (module == library->loader || has_word(&library->guarding, module->start) ||
                       (module == runtime && function != remote->finish_transfer)))
            return false;
        if (function && has_word(&library->unsafe, function))
            return false;
        if (module == library->module && frame->is_interrupted && !is_leaf(walk, library, i) &&
            !(i == 0 && is_in_harmless_call(&thread->registers)))
            return false;
    }
    return !walk->frames.failed;
}

/* A thread that sleeps is the likeliest to be safe, and loses least by being borrowed. */
static bool should_wait_its_turn(const struct remote *remote, pid_t id, bool is_first_round)
{
    struct proc_stat stat;
    return id == remote->writer || !proc_read_thread(remote->pid, id, &stat) || stat.state == 'D' ||
           (is_first_round && stat.state != 'S');
}

/* Returns 0, ESRCH if another thread should be tried, ECANCELED if the job has its problem, or an
 * error for obstacles_explain. */
static int try_thread(struct stack_walk *walk, const struct c_library *library, pid_t id,
                      struct held_thread *thread)
{
    const struct remote *remote = walk->remote;
    timeouts_look(remote, id);
    int error = held_thread_take(remote, thread, id, time_after(now_ns(), remote->job->timeout_ns));
    if (error)
        return error;
    if (thread->stop.is_job_stopped)
        error = EINTR;
    else if (!is_safe(walk, library, thread) || !is_loader_free(remote, library))
        error = ESRCH;
    else if (!sandbox_admits_runtime(&remote->job->target, id))
        error = ECANCELED;
    if (error)
        held_thread_let_go(remote, thread);
    return error;
}

bool safe_point_take(struct remote *remote, const struct c_library *library,
                     struct held_thread *thread, uint64_t deadline_ns)
{
    struct stack_walk *walk = calloc(1, sizeof *walk);
    if (!walk)
        return remote_fail(remote, "cannot be examined: out of memory");
    walk->remote = remote;
    int error = ESRCH;
    bool was_free = false, is_alive = true;
    for (int round = 0; error == ESRCH && is_alive && now_ns() < deadline_ns; round++) {
        if (round > 1)
            sleep_until(now_ns() + PAUSE_US * UINT64_C(1000));
        is_alive = remote_read(remote, library->module->start, &(char){0}, 1);
        if (!is_loader_free(remote, library))
            continue;
        was_free = true;
        struct buffer ids = {0};
        proc_list_threads(remote->pid, &ids);
        for (size_t i = 0; error == ESRCH && i < id_count(&ids); i++)
            if (!should_wait_its_turn(remote, ids_in(&ids)[i], round == 0))
                error = try_thread(walk, library, ids_in(&ids)[i], thread);
        buffer_deinit(&ids);
    }
    stack_walk_deinit(walk);
    free(walk);
    if (error == ESRCH && is_alive)
        return remote_fail(remote,
                           "cannot load the runtime now: %s; try again later, or use "
                           "`trace-ctl sample`",
                           was_free ? "each of its threads stands in the allocator or the loader, "
                                      "or waits for a disk"
                                    : "one of its threads does not release the loader's lock");
    return !error || (error != ECANCELED && obstacles_explain(&remote->job->target, error));
}
