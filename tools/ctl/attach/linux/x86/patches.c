#include "tools/ctl/attach/linux/x86/patches.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

#include "core/hooking/plan.h"

enum { JUMP = 0xe9, JUMP_BYTES = 5, MOST_MODULES = 1 << 16 };

#define FOR_EACH(type, item, buffer)                                                               \
    for (type * (item) = (void *)(buffer).data;                                                    \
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
    FOR_EACH (const struct plan_patch, patch, module->patches)
        if (patch->bytes > sizeof patch->code ||
            (uint64_t)patch->at + patch->bytes > layout->code_bytes)
            return false;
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
uint64_t patches_apply(struct patches *patches)
{
    uint64_t functions = 0;
    FOR_EACH (struct patched_module, module, patches->modules) {
        module->is_skipped = !read_code(patches->remote, module);
        FOR_EACH (const struct plan_patch, patch, module->patches) {
            module->is_skipped |=
                memcmp(module->code.data + patch->at, patch->before, patch->bytes) != 0;
            memcpy(module->code.data + patch->at, patch->code, patch->bytes);
        }
        functions += module->is_skipped ? 0 : module->layout.hooked_functions;
    }
    return functions;
}

/* Each patch is looked at by itself, since an attach may have ended halfway. */
void patches_revert(struct patches *patches)
{
    FOR_EACH (struct patched_module, module, patches->modules) {
        module->is_skipped = true;
        if (!read_code(patches->remote, module))
            continue;
        FOR_EACH (struct plan_patch, patch, module->patches) {
            uint8_t *code = module->code.data + patch->at;
            if (memcmp(code, patch->code, patch->bytes) != 0)
                patch->bytes = 0;
            module->is_skipped &= !(patch->bytes && patch->leads_out);
            memcpy(code, patch->before, patch->bytes);
        }
    }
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
        if (module->is_skipped || pc - layout->code >= layout->code_bytes)
            continue;
        FOR_EACH (const struct plan_patch, patch, module->patches)
            if (patch->at == pc - layout->code && patch->bytes == JUMP_BYTES &&
                patch->code[0] == JUMP) {
                int32_t distance;
                memcpy(&distance, patch->code + 1, sizeof distance);
                return pc + JUMP_BYTES + (uint64_t)distance;
            }
    }
    return pc;
}

/* Only the pages from the first patch to the last become the process's own. */
bool patches_write(struct patches *patches)
{
    FOR_EACH (struct patched_module, module, patches->modules) {
        size_t start = SIZE_MAX, end = 0;
        FOR_EACH (const struct plan_patch, patch, module->patches)
            if (patch->bytes) {
                start = patch->at < start ? patch->at : start;
                end = patch->at + patch->bytes > end ? patch->at + patch->bytes : end;
            }
        if (!module->is_skipped && end &&
            !remote_write(patches->remote, module->layout.code + start, module->code.data + start,
                          end - start))
            return remote_fail(patches->remote, "does not let its code be changed: %s",
                               strerror(errno));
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
