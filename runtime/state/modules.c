#include "runtime/state/modules.h"

#include <string.h>

#include "core/objects/elf.h"
#include "core/objects/module_file.h"
#include "runtime/platform/host.h"
#include "runtime/platform/text.h"
#include "runtime/platform/unwind.h"
#include "runtime/state/failure.h"
#include "runtime/state/fused_sites.h"
#include "runtime/state/heap.h"
#include "runtime/state/live_area.h"
#include "runtime/state/lock.h"
#include "runtime/state/mailbox.h"
#include "runtime/state/map.h"
#include "runtime/state/policy.h"
#include "runtime/state/this_process.h"

_Atomic uint64_t modules_known_pages[KNOWN_PAGES];

/* A forked child keeps the list, and modules_publish puts it into the child's live file. */
static struct {
    struct module *_Atomic first;
    uint32_t last_id;
    struct map permanent; /* the start addresses that modules_note_permanent saw */
    _Atomic uint64_t retirements, unloads, local_bytes;
} inherited;

struct module *modules_first(void)
{
    return inherited.first;
}

uint64_t modules_local_bytes(void)
{
    return inherited.local_bytes;
}

uint64_t modules_retirements(void)
{
    return inherited.retirements;
}

struct module *modules_find(uint64_t address)
{
    for (struct module *module = inherited.first; module; module = module->next)
        if (!module->is_retired && address >= module->start && address < module->end)
            return module;
    return NULL;
}

static bool is_same_file(const struct os_file_info *a, const struct os_file_info *b)
{
    return a->inode == b->inode && a->bytes == b->bytes && a->changed_ns == b->changed_ns;
}

struct module_file {
    struct span image, names;
};

/* Neither the program's own file nor a DLL can be written while it runs, so they need no copy. */
static struct module_file open_file(struct module *module)
{
    struct os_file_info info;
    struct span image = os_map_for_reading(
        module_is_program(module) ? os_program_file() : (const char *)module->path.data, &info);
    bool matches = module->build_id.bytes
                       ? module_file_has_build_id(image, buffer_span(&module->build_id))
                       : module_is_program(module) || is_same_file(&info, &module->file);
    if (matches && (module_is_program(module) || pe_of(image, false).image.bytes))
        return (struct module_file){image, image};
    uint8_t *copy = matches ? os_map(image.bytes) : NULL;
    if (copy) {
        elf_copy_names(image, copy);
        return (struct module_file){image, {copy, image.bytes}};
    }
    os_unmap_file(image);
    return (struct module_file){0};
}

static void close_file(struct module_file *file)
{
    os_unmap_file(file->image);
    if (file->names.data != file->image.data)
        os_unmap(file->names.data, file->names.bytes);
    heap_free(file, sizeof *file);
}

static struct module_file file_of(struct module *module)
{
    struct module_file *none = NULL;
    struct module_file *file = module->file_contents ? NULL : heap_allocate(sizeof *file);
    if (file)
        *file = open_file(module);
    if (file && !atomic_compare_exchange_strong(&module->file_contents, &none, file))
        close_file(file);
    return module->file_contents ? *module->file_contents : (struct module_file){0};
}

struct span module_image(struct module *module)
{
    return file_of(module).image;
}

struct span module_names(struct module *module)
{
    return file_of(module).names;
}

static void publish(struct module *module)
{
    struct live_memory memory = live_allocate(sizeof(struct live_module) + module->path.bytes + 1);
    if (!memory.offset)
        return;
    struct live_module *live = memset(memory.at, 0, sizeof *live + module->path.bytes + 1);
    live->start = module->start;
    live->end = module->end;
    live->bias = module->bias;
    live->id = module->id;
    live->retired = module->is_retired;
    if (module->build_id.bytes && module->build_id.bytes <= LIVE_BUILD_ID_BYTES) {
        live->build_id_bytes = (uint32_t)module->build_id.bytes;
        memcpy(live->build_id, module->build_id.data, live->build_id_bytes);
    }
    live->path_bytes = (uint32_t)module->path.bytes;
    memcpy(live->path, module->path.data, live->path_bytes);
    live->next = live_area_header()->first_module;
    live_area_header()->first_module = memory.offset;
    module->live = live;
}

static void set_retired(struct module *module, bool is_retired)
{
    module->is_retired = is_retired;
    if (module->live)
        module->live->retired = is_retired;
}

/* Runs on the writer, once the module's events are in the trace. */
static void retire(struct writer *writer, void *argument)
{
    (void)writer;
    struct module *module = argument;
    fused_sites_forget(module->start, module->end);
    set_retired(module, true);
    inherited.retirements++;
    policy_forget();
    unwind_forget();
}

static void retire_and_close(struct writer *writer, void *argument)
{
    struct module *module = argument;
    retire(writer, module);
    struct module_file *file = atomic_exchange(&module->file_contents, NULL);
    if (file)
        close_file(file);
}

void modules_close(struct module *module)
{
    mailbox_call((struct request){retire_and_close, module, true});
}

static struct module *find_listed(const struct host_module *loaded)
{
    for (struct module *module = inherited.first; module; module = module->next) {
        if (module->start != loaded->start || module->end != loaded->end ||
            !span_equal(buffer_span(&module->build_id), loaded->build_id) ||
            !span_equal(buffer_span(&module->loader_path), span_of_text(loaded->path)))
            continue;
        /* Without a build id, only the file tells a module from a rebuilt one at the same place. If
         * the file is gone, it cannot have been loaded anew. */
        struct os_file_info file;
        if (loaded->build_id.bytes || module_is_program(module) ||
            os_describe_path((const char *)module->path.data, true, &file) != 0 ||
            is_same_file(&file, &module->file))
            return module;
    }
    return NULL;
}

static struct module *add(const struct host_module *loaded)
{
    struct module *module = heap_allocate(sizeof *module);
    if (!module)
        return NULL;
    *module = (struct module){inherited.first, ++inherited.last_id, loaded->start,
                              loaded->end,     loaded->bias,        .is_retired = true};
    buffer_put(&module->loader_path, loaded->path, strlen(loaded->path));
    buffer_put(&module->build_id, loaded->build_id.data, loaded->build_id.bytes);
    if (module_is_program(module))
        os_program_path(&module->path);
    else
        os_absolute_path(span_of_text(loaded->path), &module->path);
    const char *path = text_of(&module->path);
    if (module->path.failed || module->loader_path.failed || module->build_id.failed)
        return NULL;
    if (!loaded->build_id.bytes)
        os_describe_path(path, true, &module->file);
    module->announces_unloading = map_get(&inherited.permanent, loaded->start);
    inherited.local_bytes += loaded->local_bytes;
    if ((uintptr_t)add - loaded->start < loaded->end - loaded->start)
        os_note_runtime_code((struct os_range){loaded->start, loaded->end});
    publish(module);
    inherited.first = module;
    return module;
}

static void note_loaded(const struct host_module *loaded)
{
    lock_take(&this_process.modules_lock);
    struct module *module = find_listed(loaded);
    if (!module)
        module = add(loaded);
    if (!module) {
        recording_fail("record", "a module", "out of memory");
    } else if (module->is_retired) {
        for (struct module *other = inherited.first; other; other = other->next)
            if (!other->is_retired && other->start < module->end && module->start < other->end)
                mailbox_call((struct request){retire, other, true});
        set_retired(module, false);
    }
    lock_release(&this_process.modules_lock);
}

static void note_permanent(const struct host_module *loaded)
{
    uint64_t *is_permanent = map_at(&inherited.permanent, loaded->start);
    if (is_permanent)
        *is_permanent = true;
}

void modules_note_permanent(void)
{
    host_each_module(note_permanent);
}

void modules_scan(uint64_t instrumented)
{
    uint64_t unloads_before = inherited.unloads;
    host_each_module(note_loaded);
    struct module *module = modules_find(instrumented);
    if (!module)
        return;
    struct span image = module_names(module);
    module->seen_at_unloads = unloads_before + 1;
    if (module_is_program(module))
        unwind_note_program(image, module->bias, instrumented);
}

bool modules_learn_page(uint64_t address, bool has_scanned)
{
    const struct module *module = modules_find(address);
    if (!has_scanned && (!module || module->seen_at_unloads != inherited.unloads + 1))
        return false;
    uint64_t page = address / OS_PAGE_BYTES;
    modules_known_pages[page % KNOWN_PAGES] = page;
    return true;
}

void modules_forget_pages(void)
{
    inherited.unloads++;
    for (size_t i = 0; i < KNOWN_PAGES; i++)
        if (atomic_load_explicit(&modules_known_pages[i], memory_order_relaxed))
            modules_known_pages[i] = 0;
    unwind_forget();
}

void modules_publish(void)
{
    lock_take(&this_process.modules_lock);
    for (struct module *module = inherited.first; module; module = module->next) {
        module->live = NULL;
        publish(module);
    }
    lock_release(&this_process.modules_lock);
}
