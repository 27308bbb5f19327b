#include "tools/ctl/attach/linux/x86/parked_fibers.h"

#include <fcntl.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#include "tools/analysis/base/append.h"
#include "tools/ctl/process/linux/procfs.h"

enum { PAGE_WORDS = PAGE_BYTES / 8, PAGES_AT_ONCE = 4096, FIRST_FREE_SIGNAL = 34 };

/* The kernel saves the segments of code and stack in one word, which marks a signal's context. */
static const uint64_t SAVED_SEGMENTS = UINT64_C(0x2b) << 48 | 0x33;

#define REGISTER_AT(number) (offsetof(ucontext_t, uc_mcontext.gregs) + (number) * sizeof(greg_t))
#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))

static bool may_preempt(const struct remote *remote)
{
    uint64_t handled = proc_signals(remote->task, "\nSigCgt:");
    return handled & (SIGNAL_BIT(SIGALRM) | SIGNAL_BIT(SIGVTALRM) | SIGNAL_BIT(SIGPROF) |
                      SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGIO) | SIGNAL_BIT(SIGUSR1) |
                      SIGNAL_BIT(SIGUSR2) | -SIGNAL_BIT(FIRST_FREE_SIGNAL));
}

/* A thread's stack ends with the C library's record of it, which points to itself twice. */
static bool is_stack_of_thread(const struct remote *remote, uint64_t end)
{
    uint64_t words[PAGE_WORDS], page = end - PAGE_BYTES;
    bool is_read = remote_read(remote, page, words, sizeof words), is_found = false;
    for (size_t i = 0; is_read && i + 2 < PAGE_WORDS; i++)
        is_found |= words[i] == page + 8 * i && words[i + 2] == words[i];
    return is_found;
}

/* That word outlasts a frame in memory that is used again, and in a copy of the context. So the
 * rest has to be as the kernel lays it out too: the context, then the floating-point state between
 * its two marks, then the red zone of the code that was interrupted. A handler cannot leave its
 * context on an alternate stack, where the next signal would put its own. */
static bool is_whole_frame(const struct remote *remote, uint64_t address)
{
    enum { MOST_FLAGS = 7, ALWAYS_SET = 0x202, MOST_CONTEXT_BYTES = 512, MOST_GAP_BYTES = 256 };
    ucontext_t context;
    if (!remote_read(remote, address, &context, offsetof(ucontext_t, uc_sigmask)))
        return false;
    const greg_t *registers = context.uc_mcontext.gregs;
    uint64_t state = (uintptr_t)context.uc_mcontext.fpregs;
    /* As in <asm/sigcontext.h>, which cannot be included beside <signal.h>. */
    enum { FIRST_MARK = 0x46505853, LAST_MARK = 0x46505845 };
    struct {
        uint32_t magic1, extended_size, features[2], xstate_size, padding[7];
    } sizes;
    uint32_t last_mark;
    return context.uc_flags <= MOST_FLAGS && !context.uc_link &&
           (registers[REG_EFL] & (ALWAYS_SET | ~(greg_t)UINT32_MAX)) == ALWAYS_SET &&
           address - (uintptr_t)context.uc_stack.ss_sp >= context.uc_stack.ss_size &&
           state - address <= MOST_CONTEXT_BYTES &&
           remote_read(remote, state + sizeof(struct _fpstate) - sizeof sizes, &sizes,
                       sizeof sizes) &&
           sizes.magic1 == FIRST_MARK &&
           (uint64_t)registers[REG_RSP] - (state + sizes.extended_size) <= MOST_GAP_BYTES &&
           remote_read(remote, state + sizes.xstate_size, &last_mark, sizeof last_mark) &&
           last_mark == LAST_MARK;
}

static void search_page(const struct remote *remote, uint64_t page, struct buffer *addresses)
{
    uint64_t words[PAGE_WORDS];
    if (!remote_read(remote, page, words, sizeof words))
        return;
    for (size_t i = 0; i < PAGE_WORDS; i++) {
        if (words[i] != SAVED_SEGMENTS)
            continue;
        uint64_t context = page + 8 * i - REGISTER_AT(REG_CSGSFS);
        if (is_whole_frame(remote, context))
            buffer_put(addresses, &(uint64_t){context + REGISTER_AT(REG_RIP)}, sizeof(uint64_t));
    }
}

/* The two highest bits of a page's entry say that it is present, or in swap. */
static void search_range(const struct remote *remote, int page_map, uint64_t start, uint64_t end,
                         struct buffer *addresses)
{
    uint64_t entries[PAGES_AT_ONCE];
    while (start < end) {
        uint64_t left = (end - start) / PAGE_BYTES;
        size_t count = left < PAGES_AT_ONCE ? left : PAGES_AT_ONCE;
        if (pread(page_map, entries, 8 * count, (off_t)(start / PAGE_BYTES * 8)) <= 0)
            return;
        for (size_t i = 0; i < count; i++, start += PAGE_BYTES)
            if (entries[i] >> 62)
                search_page(remote, start, addresses);
    }
}

static bool holds_any(const struct buffer *addresses, uint64_t start, uint64_t end)
{
    bool holds = false;
    for (size_t i = 0; i < addresses->bytes / sizeof start; i++)
        holds |= ((const uint64_t *)addresses->data)[i] - start < end - start;
    return holds;
}

/* With `earlier`, it searches only where that has found some. */
static void search(const struct remote *remote, const struct parked_fibers *earlier,
                   struct parked_fibers *found)
{
    /* Only a sanitizer's shadow or a collector's reserve is so large. */
    const uint64_t most_bytes = UINT64_C(1) << 38;
    int page_map = open(proc_path(remote->task, "pagemap").text, O_RDONLY | O_CLOEXEC);
    struct buffer maps = {0};
    proc_read(remote->task, "maps", &maps);
    char *rest, *field;
    for (char *line = strtok_r((char *)terminated(&maps), "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest)) {
        uint64_t start = strtoull(line, &field, 16), end = strtoull(field + 1, &field, 16);
        if (field[2] != 'w' || field[4] != 'p' || end - start >= most_bytes)
            continue;
        bool is_known = earlier && holds_any(&earlier->on_threads, start, end);
        if (earlier && !is_known && !earlier->apart.bytes)
            continue;
        if (!is_known && !strstr(field, "[stack]") && !is_stack_of_thread(remote, end))
            search_range(remote, page_map, start, end, &found->apart);
        else if (is_known || !earlier)
            search_range(remote, page_map, start, end, &found->on_threads);
    }
    buffer_deinit(&maps);
    close(page_map);
}

void parked_fibers_find(const struct remote *remote, struct parked_fibers *found)
{
    if (may_preempt(remote))
        search(remote, NULL, found);
}

void parked_fibers_find_again(const struct remote *remote, struct parked_fibers *found)
{
    struct parked_fibers earlier = *found;
    *found = (struct parked_fibers){0};
    if (earlier.apart.bytes || earlier.on_threads.bytes)
        search(remote, &earlier, found);
    found->apart.failed |= earlier.apart.failed || earlier.on_threads.failed;
    parked_fibers_deinit(&earlier);
}

void parked_fibers_deinit(struct parked_fibers *found)
{
    buffer_deinit(&found->apart);
    buffer_deinit(&found->on_threads);
}
