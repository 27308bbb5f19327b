#include "tools/ctl/attach/linux/x86/parked_fibers.h"

#include <fcntl.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#include "core/base/arithmetic.h"
#include "tools/analysis/base/append.h"
#include "tools/ctl/process/linux/procfs.h"

enum {
    PAGE_WORDS = PAGE_BYTES / 8,
    PAGES_AT_ONCE = 4096,
};

/* So many pages are read in a few milliseconds. */
enum { FEW_PAGES = 4096 };

/* The kernel saves the segments of code and stack in one word, which marks a signal's context. */
static const uint64_t SAVED_SEGMENTS = UINT64_C(0x2b) << 48 | 0x33;

#define REGISTER_AT(number) (offsetof(ucontext_t, uc_mcontext.gregs) + (number) * sizeof(greg_t))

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

static void search_page(const struct remote *remote, uint64_t page, struct parked_pc parked,
                        struct parked_fibers *found)
{
    uint64_t words[PAGE_WORDS];
    found->pages++;
    if (!remote_read(remote, page, words, sizeof words))
        return;
    for (size_t i = 0; i < PAGE_WORDS; i++) {
        if (words[i] != SAVED_SEGMENTS)
            continue;
        uint64_t context = page + 8 * i - REGISTER_AT(REG_CSGSFS);
        parked.address = context + REGISTER_AT(REG_RIP);
        if (is_whole_frame(remote, context))
            buffer_put(&found->pcs, &parked, sizeof parked);
    }
}

/* The two highest bits of a page's entry say that it is present, or in swap. */
static void search_mapping(const struct remote *remote, int page_map, struct parked_pc mapping,
                           struct parked_fibers *found)
{
    uint64_t entries[PAGES_AT_ONCE];
    for (uint64_t page = mapping.start; page < mapping.end;) {
        size_t count = least((mapping.end - page) / PAGE_BYTES, PAGES_AT_ONCE);
        if (pread(page_map, entries, 8 * count, (off_t)(page / PAGE_BYTES * 8)) <= 0)
            return;
        for (size_t i = 0; i < count; i++, page += PAGE_BYTES)
            if (entries[i] >> 62)
                search_page(remote, page, mapping, found);
    }
}

/* With `earlier`, it searches only the stacks of threads on which that has found some, and all
 * other memory if it has found one there. */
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
        bool is_known = !earlier, has_apart = false;
        if (earlier)
            FOR_EACH_PARKED (parked, earlier) {
                is_known |= parked->address - start < end - start;
                has_apart |= parked->place == APART;
            }
        if (!is_known && !has_apart)
            continue;
        struct parked_pc mapping = {0, start, end,
                                    strstr(field, "[stack]")          ? ON_FIRST_THREAD
                                    : is_stack_of_thread(remote, end) ? ON_THREAD
                                                                      : APART};
        if (is_known || mapping.place == APART)
            search_mapping(remote, page_map, mapping, found);
    }
    buffer_deinit(&maps);
    close(page_map);
}

void parked_fibers_find(const struct remote *remote, struct parked_fibers *found)
{
    search(remote, NULL, found);
}

void parked_fibers_find_again(const struct remote *remote, struct parked_fibers *found)
{
    struct parked_fibers earlier = *found;
    *found = (struct parked_fibers){0};
    if (earlier.pages <= FEW_PAGES || earlier.pcs.bytes)
        search(remote, earlier.pages <= FEW_PAGES ? NULL : &earlier, found);
    found->pcs.failed |= earlier.pcs.failed;
    buffer_deinit(&earlier.pcs);
}
