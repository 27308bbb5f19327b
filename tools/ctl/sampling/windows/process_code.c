#include "tools/ctl/sampling/windows/process_code.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/base/array.h"
#include "core/base/cursor.h"
#include "core/base/path.h"
#include "core/objects/pe/pe.h"
#include "tools/analysis/base/regular_file.h"

#include "tools/ctl/sampling/windows/regions.h"
#include <psapi.h>

enum { PAGE_BYTES = 4096, HEADER_BYTES = 1024, ROUNDS_OF_A_GUESS = 200 };

/* A module's pages are read once. Others may change, as a JIT compiler's do. */
struct page {
    uint64_t round; /* in which it was read, plus 1 */
    bool is_of_module, is_code;
    size_t bytes;
    uint8_t *data; /* has the start of the next page too */
};

static void forget_pages(struct process_code *code)
{
    for (size_t i = 0; i < code->pages.count; i++)
        free(((struct page *)keyed_table_item(&code->pages, i))->data);
    keyed_table_deinit(&code->pages);
}

void process_code_deinit(struct process_code *code)
{
    forget_pages(code);
    buffer_deinit(&code->modules);
    java_walker_deinit(&code->java);
}

static bool query_region(const struct process_code *code, uint64_t address,
                         MEMORY_BASIC_INFORMATION *region)
{
    return region_query(code, address, region) && is_readable_region(region);
}

static void read_page(struct process_code *code, uint64_t start, struct page *page)
{
    enum {
        EXECUTABLE =
            PAGE_EXECUTE | PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY
    };
    *page = (struct page){.round = code->round + 1, .data = page->data};
    MEMORY_BASIC_INFORMATION region, next;
    if (!query_region(code, start, &region))
        return;
    page->is_of_module = region.Type == MEM_IMAGE;
    page->is_code = region.Protect & EXECUTABLE;
    if (!page->is_of_module && !page->is_code)
        return;
    if (!page->data)
        page->data = malloc(PAGE_BYTES + ADDRESS_SPACE_AHEAD_BYTES);
    code->samples->failed |= !page->data;
    bool has_next = region.RegionSize > PAGE_BYTES || query_region(code, start + PAGE_BYTES, &next);
    size_t bytes = PAGE_BYTES + (has_next ? ADDRESS_SPACE_AHEAD_BYTES : 0);
    if (page->data && ReadProcessMemory(code->process, (void *)start, page->data, bytes, NULL))
        page->bytes = bytes;
}

static struct page page_at(struct process_code *code, uint64_t address, bool is_guess)
{
    code->pages.item_bytes = sizeof(struct page);
    struct page *page = keyed_table_put(&code->pages, KEY_OF_ID(address / PAGE_BYTES));
    code->samples->failed |= !page;
    if (!page)
        return (struct page){0};
    uint64_t rounds = is_guess && !page->is_code ? ROUNDS_OF_A_GUESS : 1;
    if (!page->round ||
        (!(page->is_of_module && page->bytes) && code->round + 1 >= page->round + rounds))
        read_page(code, address - address % PAGE_BYTES, page);
    return *page;
}

static struct span bytes_at(void *code, uint64_t address)
{
    struct page page = page_at(code, address, false);
    return span_from((struct span){page.data, page.bytes}, address % PAGE_BYTES);
}

struct address_space process_code_space(struct process_code *code)
{
    return (struct address_space){bytes_at, code};
}

bool process_code_holds(struct process_code *code, uint64_t address, bool is_guess)
{
    return page_at(code, address, is_guess).is_code;
}

/* Windows names the device that holds a mapped file. Wine names the drive instead, and for a 32-bit
 * process the folder in which that process sees the system's modules. */
static void find_path(const struct process_code *code, uint64_t start, char path[PATH_MAX])
{
    static const char DRIVE_PREFIX[] = "/?\?/", SYSTEM_FOLDER[] = "/windows/system32/";
    wchar_t wide[PATH_MAX];
    char mapped[PATH_MAX] = "";
    if (GetMappedFileNameW(code->process, (void *)start, wide, PATH_MAX))
        win32_narrow_path(wide, mapped, PATH_MAX - sizeof WIN32_DEVICE_ROOT);
    if (span_starts_with(span_of_text(mapped), DRIVE_PREFIX)) {
        char *folder = code->is_32 ? strstr(mapped, SYSTEM_FOLDER) : NULL;
        if (folder)
            memcpy(folder, "/windows/syswow64/", sizeof SYSTEM_FOLDER - 1);
        snprintf(path, PATH_MAX, "%s", mapped + strlen(DRIVE_PREFIX));
        return;
    }
    snprintf(path, PATH_MAX, WIN32_DEVICE_ROOT "%.*s", (int)(PATH_MAX - sizeof WIN32_DEVICE_ROOT),
             mapped);
    HANDLE file = win32_open(path, 0, OPEN_EXISTING, 0);
    if (file == INVALID_HANDLE_VALUE)
        return;
    if (GetFinalPathNameByHandleW(file, wide, PATH_MAX, 0) - 1 < PATH_MAX - 1)
        win32_narrow_path(wide, path, PATH_MAX);
    CloseHandle(file);
}

/* Returns the id of a module in the samples, where several processes may share it. */
static uint32_t register_module(struct samples *samples, const char *path, const struct pe *loaded)
{
    int descriptor = regular_file_open(path);
    struct span image = descriptor < 0 ? (struct span){0} : regular_file_map(descriptor);
    struct pe file = pe_of(image, false);
    uint8_t room[PE_BUILD_ID_BYTES];
    struct span build_id =
        pe_build_id(span_equal(file.sections, loaded->sections) ? &file : loaded, room);
    regular_file_unmap(image);
    for (uint32_t id = 1; id <= samples_module_count(samples); id++) {
        const struct seen_module *known = samples_module(samples, id);
        if (strcmp(known->path, path) == 0 && span_equal(known->build_id, build_id)) {
            if (descriptor >= 0)
                close(descriptor);
            return id;
        }
    }
    return samples_add_module(samples, (struct seen_module){path, build_id, descriptor, false});
}

static bool starts_threads(const char *path)
{
    static const char *const NAMES[] = {"ntdll.dll", "kernel32.dll", "kernelbase.dll"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (span_equal_in_any_case(path_last_part(span_of_text(path)), span_of_text(NAMES[i])))
            return true;
    return false;
}

/* The pages may have been read while another module was there. */
static void expire_pages(struct process_code *code, uint64_t start, uint64_t bytes)
{
    for (uint64_t at = start; at - start < bytes; at += PAGE_BYTES) {
        struct page *page = keyed_table_find(&code->pages, KEY_OF_ID(at / PAGE_BYTES));
        if (page)
            page->round = 0;
    }
}

static bool read_jvm(void *context, uint64_t address, void *out, size_t bytes)
{
    const struct process_code *code = context;
    MEMORY_BASIC_INFORMATION region;
    for (uint64_t at = address; at - address < bytes;
         at = (uintptr_t)region.BaseAddress + region.RegionSize)
        if (!query_region(code, at, &region))
            return false;
    return ReadProcessMemory(code->process, (void *)address, out, bytes, NULL);
}

static void write_jvm(void *code, uint64_t address, uint8_t byte)
{
    WriteProcessMemory(((struct process_code *)code)->process, (void *)address, &byte, 1, NULL);
}

static void add_jvm(struct process_code *code, const struct loaded_module *module)
{
    int descriptor = module->id ? samples_module(code->samples, module->id)->descriptor : -1;
    struct span image =
        descriptor < 0 || code->is_32 ? (struct span){0} : regular_file_map(descriptor);
    java_walker_add_library(
        &code->java, code->samples, image, module->start,
        (struct hotspot_memory){read_jvm, code->is_own ? write_jvm : NULL, code});
    regular_file_unmap(image);
}

static bool add_module(struct process_code *code, uint64_t address, struct loaded_module *module)
{
    MEMORY_BASIC_INFORMATION region;
    if (!page_at(code, address, false).is_of_module || !query_region(code, address, &region) ||
        region.Type != MEM_IMAGE)
        return false;
    uint64_t start = (uintptr_t)region.AllocationBase;
    expire_pages(code, start, PAGE_BYTES);
    struct span header = bytes_at(code, start);
    struct pe pe = pe_of(header, true);
    if (address - start >= pe.loaded_bytes || header.bytes < HEADER_BYTES)
        return false;
    expire_pages(code, start, pe.loaded_bytes);
    char path[PATH_MAX];
    find_path(code, start, path);
    bool stays =
        starts_threads(path) ||
        !(span_fixed(pe.header, offsetof(IMAGE_NT_HEADERS, FileHeader.Characteristics), 2) &
          IMAGE_FILE_DLL);
    struct span table = span_slice(pe.directories, 8 * (uint64_t)PE_FUNCTIONS, 8);
    *module = (struct loaded_module){
        .start = start,
        .bytes = pe.loaded_bytes,
        .table = start + span_fixed(table, 0, 4),
        .table_bytes = span_fixed(table, 4, 4),
        .id = register_module(code->samples, path, &pe),
        .starts_threads = starts_threads(path),
        .header_hash = XXH3_64bits(header.data, HEADER_BYTES),
        .checked_round = stays ? UINT64_MAX : code->round,
    };
    buffer_put(&code->modules, module, sizeof *module);
    code->samples->failed |= code->modules.failed;
    if (hotspot_is_library(path))
        add_jvm(code, module);
    return true;
}

/* Another library may have taken the place of one that was unloaded. */
static bool is_still_loaded(const struct process_code *code, struct loaded_module *module)
{
    uint8_t header[HEADER_BYTES];
    if (module->checked_round >= code->round)
        return true;
    module->checked_round = code->round;
    return ReadProcessMemory(code->process, (void *)module->start, header, sizeof header, NULL) &&
           XXH3_64bits(header, sizeof header) == module->header_hash;
}

bool process_code_module(struct process_code *code, uint64_t address, struct loaded_module *module)
{
    struct loaded_module *known = (void *)code->modules.data;
    for (size_t i = 0; i < code->modules.bytes / sizeof *known; i++) {
        if (address - known[i].start >= known[i].bytes)
            continue;
        if (is_still_loaded(code, &known[i])) {
            *module = known[i];
            return true;
        }
        code->modules.bytes -= sizeof *known;
        known[i] = known[code->modules.bytes / sizeof *known];
        forget_pages(code);
        code->generation++;
        break;
    }
    return add_module(code, address, module);
}

/* In a JVM that was running already, a thread may be met in Java code before any address has led to
 * the JVM's library. */
static void search_for_jvm(struct process_code *code)
{
    enum { MOST_MODULES = 1024 };
    HMODULE modules[MOST_MODULES];
    DWORD bytes = 0;
    code->has_searched = true;
    EnumProcessModules(code->process, modules, sizeof modules, &bytes);
    for (size_t i = 0; i < bytes / sizeof(HMODULE) && i < MOST_MODULES; i++) {
        char path[PATH_MAX];
        find_path(code, (uintptr_t)modules[i], path);
        if (hotspot_is_library(path))
            process_code_module(code, (uintptr_t)modules[i], &(struct loaded_module){0});
    }
}

bool process_code_is_java(struct process_code *code, uint64_t address)
{
    if (!code->java.samples && !code->has_searched && !page_at(code, address, false).is_of_module)
        search_for_jvm(code);
    return java_walker_holds(&code->java, address);
}
