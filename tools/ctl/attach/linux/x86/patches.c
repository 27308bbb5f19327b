#include "tools/ctl/attach/linux/x86/patches.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

#include "core/hooking/plan.h"
#include "tools/ctl/attach/linux/x86/orders.h"

enum { JUMP = 0xe9, JUMP_BYTES = 5, MOST_MODULES = 1 << 16 };

#define FOR_EACH(type, item, buffer)                                                               \
    for (__typeof__(type) *(item) = (void *)(buffer).data;                                         \
         (size_t)((uint8_t *)((item) + 1) - (buffer).data) <= (buffer).bytes; (item)++)

static int compare_origins(const void *left, const void *right)
{
    const struct origin *a = left, *b = right;
    return (a->original > b->original) - (a->original < b->original);
}

/* This is several times faster than /proc/PID/mem, but a seccomp filter may forbid it. */
static bool read_code(const struct remote *remote, struct patched_module *module)
{
    size_t bytes = module->layout.code_bytes;
    struct iovec here = {module->code.data, bytes}, there = {(void *)module->layout.code, bytes};
    return process_vm_readv(remote->task, &here, 1, &there, 1, 0) == (ssize_t)bytes ||
           remote_read(remote, module->layout.code, module->code.data, bytes);
}

static bool read_module(const struct remote *remote, struct patched_module *module)
{
    const struct attach_module *layout = &module->layout;
    if (!remote_append(remote, layout->patches, layout->patches_bytes, &module->patches) ||
        !remote_append(remote, layout->origins, layout->origins_bytes, &module->origins) ||
        !buffer_reserve(&module->code, layout->code_bytes))
        return false;
    /* Reading it now spares the held threads the page faults of both processes. */
    read_code(remote, module);
    module->first_byte = layout->code_bytes;
    FOR_EACH (const struct plan_patch, patch, module->patches) {
        size_t end = (size_t)patch->at + patch->bytes;
        if (patch->bytes > sizeof patch->code || end > layout->code_bytes)
            return false;
        module->first_byte = patch->at < module->first_byte ? patch->at : module->first_byte;
        module->end_byte = end > module->end_byte ? end : module->end_byte;
    }
    FOR_EACH (const uint64_t, row, module->origins) {
        struct origin origin = origin_unpack(*row);
        if (origin.kind == ORIGIN_OF_COPY)
            buffer_put(&module->copies, &origin, sizeof origin);
    }
    if (module->copies.bytes)
        qsort(module->copies.data, module->copies.bytes / sizeof(struct origin),
              sizeof(struct origin), compare_origins);
    return !module->copies.failed;
}

bool patches_read(struct patches *patches, uint64_t module_list)
{
    uint64_t first_module = 0;
    remote_read(patches->remote, module_list, &first_module, sizeof first_module);
    for (size_t count = 0; first_module; count++) {
        struct patched_module *module =
            count < MOST_MODULES ? buffer_item(&patches->modules, count, sizeof *module) : NULL;
        if (!module ||
            !remote_read(patches->remote, first_module, &module->layout, sizeof module->layout) ||
            !read_module(patches->remote, module))
            return remote_fail(patches->remote, "has ended, or its list of hooks cannot be read");
        first_module = module->layout.next;
    }
    return true;
}

void patches_deinit(struct patches *patches)
{
    FOR_EACH (struct patched_module, module, patches->modules) {
        buffer_deinit(&module->patches);
        buffer_deinit(&module->origins);
        buffer_deinit(&module->copies);
        buffer_deinit(&module->code);
    }
    buffer_deinit(&patches->modules);
}

/* A module may have been unloaded since it was planned. One that was loaded since the attach began
 * has got its hooks from the runtime. */
static void apply(struct patched_module *module)
{
    FOR_EACH (const struct plan_patch, patch, module->patches) {
        module->is_skipped |=
            memcmp(module->code.data + patch->at, patch->before, patch->bytes) != 0;
        memcpy(module->code.data + patch->at, patch->code, patch->bytes);
    }
}

/* Each patch is looked at by itself, since an attach may have ended halfway. */
static void revert(struct patched_module *module)
{
    bool has_jumps = false;
    FOR_EACH (const struct plan_patch, patch, module->patches) {
        uint8_t *code = module->code.data + patch->at;
        if (memcmp(code, patch->code, patch->bytes) != 0)
            continue;
        has_jumps |= patch->leads_out;
        memcpy(code, patch->before, patch->bytes);
    }
    module->is_skipped |= !has_jumps;
}

static bool write_code(const struct remote *remote, const struct patched_module *module)
{
    return remote_write(remote, module->layout.code + module->first_byte,
                        module->code.data + module->first_byte,
                        module->end_byte - module->first_byte);
}

/* Writing the code as it is gives the process its own copy of the pages, which takes longer than
 * the patching. */
static void prepare(const struct patches *patches, struct patched_module *module, bool is_early)
{
    module->is_prepared = true;
    module->is_skipped = !module->patches.bytes || !read_code(patches->remote, module);
    if (module->is_skipped)
        return;
    if (is_early && !patches->is_undoing)
        write_code(patches->remote, module);
    (patches->is_undoing ? revert : apply)(module);
}

void patches_prepare_program(struct patches *patches)
{
    FOR_EACH (struct patched_module, module, patches->modules) {
        const struct remote_module *holder = remote_module_at(patches->remote, module->layout.code);
        if (holder && holder->is_program)
            prepare(patches, module, true);
    }
}

uint64_t patches_prepare(struct patches *patches)
{
    uint64_t functions = 0;
    FOR_EACH (struct patched_module, module, patches->modules) {
        if (!module->is_prepared)
            prepare(patches, module, false);
        functions += module->is_skipped ? 0 : module->layout.hooked_functions;
    }
    return functions;
}

uint64_t patches_place_with_hooks(const struct patches *patches, uint64_t pc)
{
    FOR_EACH (const struct patched_module, module, patches->modules) {
        const struct attach_module *layout = &module->layout;
        if (module->is_skipped || !module->copies.bytes || pc - layout->code >= layout->code_bytes)
            continue;
        const struct origin *origin = bsearch(
            &(struct origin){.original = (uint32_t)(pc - layout->code)}, module->copies.data,
            module->copies.bytes / sizeof *origin, sizeof *origin, compare_origins);
        if (origin)
            return layout->trampolines + origin->copy;
    }
    return pc;
}

/* A jump that is about to go may lie in the middle of the old instructions, so it is taken first.
 * Once the code is as it was, a thread at a copy is moved back, because a loop or a system call
 * could keep it there for good. */
uint64_t patches_place_without_hooks(const struct patches *patches, uint64_t pc)
{
    FOR_EACH (const struct patched_module, module, patches->modules) {
        const struct attach_module *layout = &module->layout;
        if (pc - layout->trampolines < layout->trampolines_bytes && module->is_skipped &&
            module->origins.bytes) {
            struct origin origin =
                origins_find(buffer_span(&module->origins), pc - layout->trampolines);
            bool is_at_copy =
                origin.kind == ORIGIN_OF_COPY && origin.copy == pc - layout->trampolines;
            return is_at_copy ? layout->code + origin.original : pc;
        }
        uint8_t code[JUMP_BYTES];
        if (module->is_skipped || pc - layout->code >= layout->code_bytes ||
            !remote_read(patches->remote, pc, code, sizeof code) || code[0] != JUMP)
            continue;
        int32_t distance;
        memcpy(&distance, code + 1, sizeof distance);
        return pc + JUMP_BYTES + (uint64_t)distance;
    }
    return pc;
}

/* The last field comes first, since the two may lie on different pages. */
static void announce(const struct remote *remote, enum attach_change change, uint64_t code)
{
    if (change)
        remote_write(remote, BLOCK_FIELD(remote, tear.code), &code, sizeof code);
    remote_write(remote, BLOCK_FIELD(remote, tear), (const uint32_t[]){change, false}, 8);
}

bool patches_write(struct patches *patches)
{
    const struct remote *remote = patches->remote;
    FOR_EACH (struct patched_module, module, patches->modules) {
        if (module->is_skipped)
            continue;
        announce(remote, patches->is_undoing ? CHANGE_TO_ORIGINAL : CHANGE_TO_HOOKED,
                 module->layout.code);
        bool is_written = write_code(remote, module);
        int error = errno;
        announce(remote, CHANGE_NONE, 0);
        if (!is_written)
            return remote_fail(remote, "does not let its code be changed: %s", strerror(error));
        module->is_skipped = true;
    }
    return true;
}

bool patches_hold_trampoline(const struct patches *patches, uint64_t pc)
{
    FOR_EACH (const struct patched_module, module, patches->modules)
        if (pc - module->layout.trampolines < module->layout.trampolines_bytes)
            return true;
    return false;
}
