#include "tools/ctl/attach/linux/x86/remote.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/analysis/base/append.h"
#include "tools/analysis/base/regular_file.h"
#include "tools/ctl/process/linux/procfs.h"

enum { MOST_SEGMENTS = 64, MOST_DYNAMIC_ENTRIES = 1024, MOST_STARTS = 8, LONGEST_NAME_BYTES = 64 };

static pid_t find_living_thread(pid_t pid)
{
    struct proc_stat stat;
    if (proc_read_process(pid, &stat) && stat.state != 'Z')
        return pid;
    struct buffer threads = {0};
    proc_list_threads(pid, &threads);
    pid_t living = id_count(&threads) > 1 ? ids_in(&threads)[1] : 0;
    buffer_deinit(&threads);
    return living;
}

static uint64_t find_program_headers(pid_t task)
{
    struct buffer vector = {0};
    proc_read(task, "auxv", &vector);
    uint64_t address = 0;
    const Elf64_auxv_t *entries = (const void *)vector.data;
    for (size_t i = 0; i < vector.bytes / sizeof *entries; i++)
        address = entries[i].a_type == AT_PHDR ? entries[i].a_un.a_val : address;
    buffer_deinit(&vector);
    return address;
}

int remote_open(struct remote *remote, struct attach_job *job)
{
    pid_t pid = job->target.pid;
    *remote = (struct remote){job, pid, find_living_thread(pid), .memory = -1};
    if (!remote->task || !proc_read_status(pid, &remote->status))
        return ESRCH;
    remote->memory = open(proc_path(remote->task, "mem").text, O_RDWR | O_CLOEXEC);
    if (remote->memory < 0)
        return errno;
    remote->program_headers = find_program_headers(remote->task);
    remote_list_modules(remote);
    return 0;
}

static void forget_modules(struct remote *remote)
{
    FOR_EACH_MODULE (module, remote)
        buffer_deinit(&module->tables);
    buffer_deinit(&remote->modules);
}

void remote_close(struct remote *remote)
{
    forget_modules(remote);
    if (remote->memory >= 0)
        close(remote->memory);
}

bool remote_read(const struct remote *remote, uint64_t address, void *out, size_t bytes)
{
    return regular_file_read(remote->memory, address, out, bytes);
}

/* Once the process has ended or run another program, a write takes no bytes and gives no error. */
bool remote_write(const struct remote *remote, uint64_t address, const void *data, size_t bytes)
{
    return pwrite(remote->memory, data, bytes, (off_t)address) == (ssize_t)bytes;
}

bool remote_append(const struct remote *remote, uint64_t address, size_t bytes, struct buffer *out)
{
    void *room = bytes ? buffer_reserve(out, bytes) : NULL;
    bool is_read = room && remote_read(remote, address, room, bytes);
    out->bytes += is_read ? bytes : 0;
    return is_read || !bytes;
}

static uint64_t page_of(uint64_t address)
{
    return address - address % PAGE_BYTES;
}

/* False unless a module begins at `start` and has its code at `code`. A file may also be mapped
 * only to be read. */
static bool describe(const struct remote *remote, uint64_t start, uint64_t code,
                     struct remote_module *module)
{
    Elf64_Ehdr file;
    Elf64_Phdr segments[MOST_SEGMENTS];
    if (!remote_read(remote, start, &file, sizeof file) ||
        memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 || file.e_ident[EI_CLASS] != ELFCLASS64 ||
        file.e_phnum > MOST_SEGMENTS ||
        !remote_read(remote, start + file.e_phoff, segments, file.e_phnum * sizeof *segments))
        return false;
    const Elf64_Phdr *end = segments + file.e_phnum, *first = segments;
    while (first < end && first->p_type != PT_LOAD)
        first++;
    *module =
        (struct remote_module){start, .bias = first < end ? start - page_of(first->p_vaddr) : 0};
    for (const Elf64_Phdr *segment = segments; segment < end; segment++) {
        uint64_t address = module->bias + segment->p_vaddr;
        module->dynamic = segment->p_type == PT_DYNAMIC ? address : module->dynamic;
        module->index = segment->p_type == PT_GNU_EH_FRAME ? address : module->index;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
            module->code = module->code ? module->code : address;
            module->code_end = address + segment->p_memsz;
        }
    }
    for (const Elf64_Phdr *segment = first; segment < end; segment++)
        if (segment->p_type == PT_LOAD &&
            module->index - module->bias - segment->p_vaddr < segment->p_filesz)
            module->tables_end = module->bias + segment->p_vaddr + segment->p_filesz;
    module->is_program = start + file.e_phoff == remote->program_headers;
    return page_of(module->code) == code;
}

void remote_list_modules(struct remote *remote)
{
    forget_modules(remote);
    struct buffer maps = {0};
    proc_read(remote->task, "maps", &maps);
    /* A small module has its first page mapped once for each of its segments. */
    uint64_t starts[MOST_STARTS];
    size_t start_count = 0;
    char *rest;
    for (char *line = strtok_r((char *)terminated(&maps), "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest)) {
        if (!strpbrk(line, "/["))
            continue;
        char *field;
        uint64_t start = strtoull(line, &field, 16);
        field = strchrnul(field, ' ');
        if (strtoull(field + strlen(" rwxp"), NULL, 16) == 0)
            starts[start_count++ % MOST_STARTS] = start;
        struct remote_module module;
        for (size_t back = 1; field[3] == 'x' && back <= start_count && back <= MOST_STARTS; back++)
            if (describe(remote, starts[(start_count - back) % MOST_STARTS], start, &module)) {
                buffer_put(&remote->modules, &module, sizeof module);
                start_count = 0;
            }
    }
    buffer_deinit(&maps);
}

/* The index begins with four bytes of encodings and the distance to .eh_frame, which some linkers
 * put before it. */
void remote_copy_tables(struct remote *remote)
{
    FOR_EACH_MODULE (module, remote) {
        int32_t distance;
        if (module->tables.bytes || !module->tables_end ||
            !remote_read(remote, module->index + 4, &distance, sizeof distance))
            continue;
        module->tables_address = module->index + (distance < 0 ? (uint64_t)(distance + 4) : 0);
        remote_append(remote, module->tables_address, module->tables_end - module->tables_address,
                      &module->tables);
    }
}

const struct remote_module *remote_module_at(const struct remote *remote, uint64_t address)
{
    FOR_EACH_MODULE (module, remote)
        if (address >= module->code && address < module->code_end)
            return module;
    return NULL;
}

struct dynamic_tables {
    uint64_t hashes, symbols, names;
};

/* The loader has added the bias to these entries, unless their segment is read-only. */
static struct dynamic_tables find_tables(const struct remote *remote,
                                         const struct remote_module *module)
{
    struct dynamic_tables tables = {0};
    Elf64_Dyn entry;
    for (size_t i = 0;
         module->dynamic && i < MOST_DYNAMIC_ENTRIES &&
         remote_read(remote, module->dynamic + i * sizeof entry, &entry, sizeof entry) &&
         entry.d_tag != DT_NULL && !(tables.hashes && tables.symbols && tables.names);
         i++) {
        uint64_t address = entry.d_un.d_ptr + (entry.d_un.d_ptr < module->start ? module->bias : 0);
        tables.hashes = entry.d_tag == DT_GNU_HASH ? address : tables.hashes;
        tables.symbols = entry.d_tag == DT_SYMTAB ? address : tables.symbols;
        tables.names = entry.d_tag == DT_STRTAB ? address : tables.names;
    }
    return tables;
}

struct remote_symbol remote_export_of(const struct remote *remote,
                                      const struct remote_module *module, const char *name)
{
    struct dynamic_tables tables = find_tables(remote, module);
    struct {
        uint32_t buckets, first_symbol, filter_words, filter_shift;
    } header;
    if (!tables.hashes || !remote_read(remote, tables.hashes, &header, sizeof header) ||
        !header.buckets)
        return (struct remote_symbol){0};
    uint32_t hash = 5381, index = 0, link = 0;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (uint8_t)*letter;
    uint64_t buckets = tables.hashes + sizeof header + (uint64_t)header.filter_words * 8;
    uint64_t chain = buckets + ((uint64_t)header.buckets - header.first_symbol) * sizeof link;
    remote_read(remote, buckets + hash % header.buckets * sizeof index, &index, sizeof index);
    for (; index && !(link & 1) &&
           remote_read(remote, chain + index * sizeof link, &link, sizeof link);
         index++) {
        Elf64_Sym symbol;
        char found[LONGEST_NAME_BYTES];
        if ((link | 1) == (hash | 1) &&
            remote_read(remote, tables.symbols + index * sizeof symbol, &symbol, sizeof symbol) &&
            symbol.st_shndx != SHN_UNDEF &&
            remote_read(remote, tables.names + symbol.st_name, found, strlen(name) + 1) &&
            memcmp(found, name, strlen(name) + 1) == 0)
            return (struct remote_symbol){module->bias + symbol.st_value, symbol.st_size};
    }
    return (struct remote_symbol){0};
}

struct remote_symbol remote_export(const struct remote *remote, const char *name)
{
    const struct remote_module *modules = (const void *)remote->modules.data;
    struct remote_symbol symbol = {0};
    for (size_t i = remote->modules.bytes / sizeof *modules; i-- && !symbol.address;)
        symbol = remote_export_of(remote, &modules[i], name);
    return symbol;
}
