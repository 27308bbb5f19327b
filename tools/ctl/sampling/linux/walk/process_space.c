#include "tools/ctl/sampling/linux/walk/process_space.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "core/base/arithmetic.h"
#include "core/base/cursor.h"
#include "core/format/chunk.h"
#include "tools/analysis/base/append.h"
#include "tools/analysis/base/regular_file.h"
#include "tools/ctl/process/linux/procfs.h"
#include "tools/platform/clock.h"
#include "tools/platform/system.h"

/* With thousands of threads the list of mappings is long. Reading it may take a 20th of the time.
 */
enum { READING_PARTS = 20 };

/* A process that starts loads much in a short time, so it may use what it has saved of that. */
enum { SAVED_MS = 50 };

void code_files_deinit(struct code_files *files)
{
    for (size_t i = 0; i < files->files.count; i++)
        code_file_destroy(*(struct code_file **)keyed_table_item(&files->files, i));
    keyed_table_deinit(&files->files);
}

void process_space_deinit(struct process_space *space)
{
    buffer_deinit(&space->mappings);
    java_walker_deinit(&space->java);
}

size_t process_space_read(const struct process_space *space, uint64_t address, void *out,
                          size_t bytes)
{
    struct iovec here = {out, bytes}, there = {(void *)(uintptr_t)address, bytes};
    ssize_t got = process_vm_readv(space->task, &here, 1, &there, 1, 0);
    return got > 0 ? (size_t)got : 0;
}

/* Takes over the descriptor. */
static struct code_file *file_under(struct code_files *files, struct span key, const char *path,
                                    int descriptor)
{
    files->files.item_bytes = sizeof(struct code_file *);
    size_t count = files->files.count;
    struct code_file **file = (struct code_file **)keyed_table_put(&files->files, key);
    files->samples->failed |= !file;
    if (file && files->files.count > count)
        *file = code_file_create(files->samples, path, descriptor);
    else
        close(descriptor);
    return file ? *file : NULL;
}

static struct code_file *find_loaded(struct process_space *space, struct span key, const char *path,
                                     const struct reported_mapping *mapping)
{
    struct code_file **known = (struct code_file **)keyed_table_find(&space->files->files, key);
    int descriptor = known ? -1 : mapped_files_copy(space->task, mapping);
    if (descriptor < 0)
        return known ? *known : NULL;
    return file_under(space->files, key, path, descriptor);
}

/* Only root can open a library that has been deleted. For the program itself there is a link. */
static int open_mapped(const struct process_space *space, const struct reported_mapping *mapping)
{
    char name[PATH_MAX];
    struct stat status;
    if (proc_reach(space->task, mapping->path, mapping->inode, name))
        return regular_file_open(name);
    if (stat(proc_path(space->task, "exe").text, &status) == 0 && status.st_ino == mapping->inode)
        return regular_file_open(proc_path(space->task, "exe").text);
    return regular_file_open(
        proc_path(space->task, "map_files/%" PRIx64 "-%" PRIx64, mapping->start, mapping->end)
            .text);
}

static struct code_file *find_file(struct process_space *space,
                                   const struct reported_mapping *mapping)
{
    /* The kernel's own library has no file. It is the same in all processes of one width. */
    if (strcmp(mapping->path, "[vdso]") == 0)
        return find_loaded(space, KEY_OF_ID(mapping->start > UINT32_MAX), mapping->path, mapping);
    if (!mapping->inode)
        return NULL;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", mapping->path);
    if (span_ends_with(span_of_text(path), " (deleted)"))
        *strrchr(path, ' ') = '\0';
    struct stat status;
    int descriptor = open_mapped(space, mapping);
    if (descriptor < 0 && strstr(path, ".so")) {
        uint64_t key[] = {mapping->inode, chunk_hash(span_of_text(path))};
        struct code_file *file = find_loaded(space, (struct span){key, sizeof key}, path, mapping);
        if (!file)
            samples_note(space->files->samples,
                         "%s has been deleted or may not be read, so stacks end in its code", path);
        return file;
    }
    if (descriptor < 0)
        return NULL;
    fstat(descriptor, &status);
    uint64_t identity[] = {status.st_dev, status.st_ino, (uint64_t)status.st_size,
                           (uint64_t)status.st_mtim.tv_sec, (uint64_t)status.st_mtim.tv_nsec};
    return file_under(space->files, (struct span){identity, sizeof identity}, path, descriptor);
}

static struct mapping *mappings_of(const struct process_space *space)
{
    return (void *)space->mappings.data;
}

static size_t mapping_count(const struct process_space *space)
{
    return space->mappings.bytes / sizeof(struct mapping);
}

static size_t first_ending_after(const struct process_space *space, uint64_t address)
{
    size_t low = 0;
    for (size_t high = mapping_count(space); low < high;) {
        size_t middle = low + (high - low) / 2;
        if (mappings_of(space)[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void insert(struct process_space *space, struct mapping added)
{
    struct mapping parts[3];
    size_t first = first_ending_after(space, added.start), end = first, count = 0;
    if (!buffer_reserve(&space->mappings, sizeof parts)) {
        space->files->samples->failed = true;
        return;
    }
    struct mapping *all = mappings_of(space);
    while (end < mapping_count(space) && all[end].start < added.end)
        end++;
    if (end > first && all[first].start < added.start) {
        parts[count] = all[first];
        parts[count++].end = added.start;
    }
    parts[count++] = added;
    if (end > first && all[end - 1].end > added.end) {
        parts[count] = all[end - 1];
        parts[count++].start = added.end;
    }
    size_t later = mapping_count(space) - end;
    memmove(all + first + count, all + end, later * sizeof *all);
    memcpy(all + first, parts, count * sizeof *all);
    space->mappings.bytes = (first + count + later) * sizeof *all;
}

static bool read_jvm(void *space, uint64_t address, void *out, size_t bytes)
{
    return process_space_read(space, address, out, bytes) == bytes;
}

static void write_jvm(void *space, uint64_t address, uint8_t byte)
{
    struct iovec here = {&byte, 1}, there = {(void *)(uintptr_t)address, 1};
    process_vm_writev(((struct process_space *)space)->task, &here, 1, &there, 1, 0);
}

static void add(struct process_space *space, const struct reported_mapping *reported,
                uint64_t checked_round)
{
    struct mapping mapping = {reported->start, reported->end, 0, find_file(space, reported),
                              checked_round};
    if (mapping.file &&
        !code_file_bias(mapping.file, mapping.start, reported->file_offset, &mapping.bias))
        mapping.file = NULL;
    insert(space, mapping);
    struct samples *samples = space->files->samples;
    if (mapping.file && mapping.file->module &&
        hotspot_is_library(samples_module(samples, mapping.file->module)->path))
        java_walker_add_library(
            &space->java, samples, mapping.file->binary.image, mapping.bias,
            (struct hotspot_memory){read_jvm, space->files->are_own ? write_jvm : NULL, space});
}

void process_space_add(struct process_space *space, const struct reported_mapping *reported)
{
    add(space, reported, UINT64_MAX);
}

bool process_space_describe(struct process_space *space)
{
    char program[PATH_MAX];
    struct buffer arguments = {0};
    bool is_known = proc_read_link(proc_path(space->task, "exe").text, program) &&
                    proc_read(space->task, "cmdline", &arguments) == 0 && arguments.bytes;
    if (is_known) {
        struct span joined = {arguments.data,
                              arguments.bytes - !arguments.data[arguments.bytes - 1]};
        const struct seen_process *seen = samples_process(space->files->samples, space->process);
        if (!span_equal(seen->arguments, joined) ||
            !span_equal(seen->program, span_of_text(program)))
            samples_describe_process(space->files->samples, space->process, span_of_text(program),
                                     joined);
    }
    buffer_deinit(&arguments);
    return is_known;
}

/* What has been unmapped stays known, since a sample from before that may still be on its way. */
void process_space_read_all(struct process_space *space)
{
    struct buffer maps = {0};
    uint64_t start_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
    proc_read(space->task, "maps", &maps);
    uint64_t cost_ns = read_clock(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    struct reported_mapping mapping;
    const char *permissions;
    for (char *rest = (char *)terminated(&maps); mapped_files_next(&rest, &mapping, &permissions);)
        if (permissions[2] == 'x')
            add(space, &mapping, space->files->round);
    space->files->samples->failed |= maps.failed;
    buffer_deinit(&maps);
    process_space_describe(space);
    uint64_t earliest_ns = less(now_ns(), SAVED_MS * NS_PER_MS);
    space->next_reading_ns =
        (space->next_reading_ns > earliest_ns ? space->next_reading_ns : earliest_ns) +
        READING_PARTS * cost_ns;
}

const struct mapping *process_space_known(const struct process_space *space, uint64_t address)
{
    size_t index = first_ending_after(space, address);
    const struct mapping *mapping =
        index < mapping_count(space) ? &mappings_of(space)[index] : NULL;
    return mapping && mapping->start <= address ? mapping : NULL;
}

/* Another library may have been loaded in its place. */
static bool is_current(const struct process_space *space, struct mapping *mapping)
{
    uint8_t found[512];
    const struct code_file *file = mapping->file;
    bool is_trusted = mapping->checked_round == UINT64_MAX
                          ? !space->files->lacks_reports
                          : mapping->checked_round == space->files->round;
    if (is_trusted || !file || file->mark.bytes > sizeof found)
        return true;
    errno = 0;
    size_t bytes =
        process_space_read(space, mapping->bias + file->mark_offset, found, file->mark.bytes);
    if (!span_equal((struct span){found, bytes}, file->mark) && (bytes || errno == EFAULT))
        return false;
    mapping->checked_round = space->files->round;
    return true;
}

const struct mapping *process_space_find(struct process_space *space, uint64_t address)
{
    const struct mapping *mapping = process_space_known(space, address);
    if (mapping && is_current(space, (struct mapping *)mapping))
        return mapping;
    if (now_ns() < space->next_reading_ns)
        return NULL;
    process_space_read_all(space);
    return process_space_known(space, address);
}

/* Anyone may create files in /tmp, so the map must belong to the process's user or to root. */
void process_space_open_jit_map(struct process_space *space)
{
    struct samples *samples = space->files->samples;
    if (!space->jit_module || samples_module(samples, space->jit_module)->descriptor >= 0)
        return;
    pid_t pid = (pid_t)samples_process(samples, space->process)->pid;
    struct proc_status process;
    bool is_there = proc_read_status(pid, &process);
    char path[32], name[PATH_MAX];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", is_there ? process.own_id : pid);
    int descriptor = proc_reach(space->task, path, 0, name) ? regular_file_open(name) : -1;
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return;
    if (status.st_uid == 0 || status.st_uid == (is_there ? proc_read_user(pid) : geteuid())) {
        samples_module(samples, space->jit_module)->descriptor = descriptor;
        return;
    }
    samples_note(samples, "%s is not used, since it belongs to another user", path);
    close(descriptor);
}

uint32_t process_space_jit_frame(struct process_space *space, uint64_t address)
{
    struct samples *samples = space->files->samples;
    if (!space->jit_module) {
        space->jit_module = samples_add_module(
            samples, (struct seen_module){.path = "[jit]", .descriptor = -1, .is_jit_map = true});
        process_space_open_jit_map(space);
    }
    return samples_frame(samples,
                         (struct seen_frame){.module = space->jit_module, .offset = address});
}
