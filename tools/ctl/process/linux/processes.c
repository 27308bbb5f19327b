/* Implements processes.h on Linux, where /proc leads to a process's runtime and files. */
#include <errno.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/format/format.h"
#include "core/objects/elf.h"
#include "tools/analysis/base/append.h"
#include "tools/analysis/base/regular_file.h"
#include "tools/analysis/sources/debug_info/binary.h"
#include "tools/ctl/process/linux/procfs.h"

#define WRITER_NAME "trace-writer"
#define HOOKS_SECTION "trace_hooks"

const char PROC_FILES_ARE_HIDDEN[] =
    "does not let /proc show its files, as after a change of user or PR_SET_DUMPABLE";

int proc_list_processes(struct buffer *ids)
{
    return proc_list("/proc", ids);
}

void proc_list_threads(pid_t pid, struct buffer *ids)
{
    proc_list(proc_path(pid, "task").text, ids);
}

bool proc_is_privileged(void)
{
    return geteuid() == 0;
}

bool proc_read_process(pid_t pid, struct proc_stat *stat)
{
    return proc_read_thread(pid, pid, stat);
}

pid_t proc_find_writer(pid_t pid)
{
    struct buffer threads = {0};
    proc_list_threads(pid, &threads);
    pid_t writer = 0;
    /* It is among the first threads, or after an attach among the last. */
    for (size_t i = 0; i < id_count(&threads) && !writer; i++) {
        pid_t thread = ids_in(&threads)[i % 2 ? id_count(&threads) - 1 - i / 2 : i / 2];
        struct proc_stat stat;
        if (thread != pid && proc_read_thread(pid, thread, &stat) &&
            strcmp(stat.name, WRITER_NAME) == 0)
            writer = thread;
    }
    buffer_deinit(&threads);
    return writer;
}

/* Searches a file in the process's folder of /proc. NULs in the file count as line ends, and letter
 * case is ignored. */
static bool file_of_process_has(pid_t pid, const char *name, const char *part)
{
    struct buffer contents = {0};
    append(&contents, "\n");
    proc_read(pid, name, &contents);
    for (size_t i = 0; i < contents.bytes; i++)
        contents.data[i] = contents.data[i] ? contents.data[i] : '\n';
    bool has = strcasestr(terminated(&contents), part) != NULL;
    buffer_deinit(&contents);
    return has;
}

static bool has_runtime(pid_t pid)
{
    if (file_of_process_has(pid, "maps", "/libtrace.so"))
        return true;
    struct binary program;
    if (!binary_open(&program, proc_path(pid, "exe").text))
        return false;
    struct elf_section hooks;
    bool has_hooks = elf_find_section(program.image, HOOKS_SECTION, &hooks);
    binary_close(&program);
    return has_hooks;
}

enum proc_runtime proc_find_runtime(pid_t pid)
{
    char program[PATH_MAX];
    if (!proc_read_link(proc_path(pid, "exe").text, program) && errno == EACCES)
        return RUNTIME_HIDDEN;
    if (!has_runtime(pid))
        return RUNTIME_ABSENT;
    return file_of_process_has(pid, "environ", "\nTRACE_MODE=off\n") ? RUNTIME_OFF
                                                                     : RUNTIME_PRESENT;
}

void proc_put_environment(struct buffer *out, pid_t pid)
{
    proc_read(pid, "environ", out);
    buffer_put(out, "", 1);
}

void proc_put_user(struct buffer *out, pid_t pid)
{
    uid_t user = proc_read_user(pid);
    const struct passwd *account = getpwuid(user);
    if (account)
        append(out, account->pw_name);
    else
        append_format(out, "%u", user);
}

void proc_put_command(struct buffer *out, pid_t pid, pid_t writer)
{
    (void)pid;
    size_t start = out->bytes;
    proc_read(writer, "cmdline", out);
    while (out->bytes > start && !out->data[out->bytes - 1])
        out->bytes--;
    for (size_t i = start; i < out->bytes; i++)
        out->data[i] = out->data[i] ? out->data[i] : ' ';
}

/* Notes a descriptor if it is the first trace or the first live file. The writer opened its own two
 * files before any snapshot, so they have the lowest numbers. */
static void recognize(struct proc_files *files, struct proc_path link)
{
    int descriptor = regular_file_open(link.text);
    if (descriptor < 0) {
        files->is_denied |= errno == EACCES;
        return;
    }
    uint64_t magic = 0;
    if (read(descriptor, &magic, sizeof magic) == sizeof magic) {
        if (!files->live[0] && magic == LIVE_MAGIC)
            memcpy(files->live, link.text, sizeof link.text);
        if (!files->trace[0] && memcmp(&magic, FILE_MAGIC, FILE_MAGIC_BYTES) == 0)
            memcpy(files->trace, link.text, sizeof link.text);
    }
    close(descriptor);
}

/* The files are found through the writer's descriptors. That works whatever characters their names
 * have, after they are renamed or deleted, and in another mount namespace. */
int proc_find_files(pid_t pid, pid_t writer, struct proc_files *files)
{
    (void)pid;
    *files = (struct proc_files){0};
    char path[PATH_MAX];
    struct buffer numbers = {0};
    int error = proc_read_link(proc_path(writer, "root").text, path)
                    ? proc_list(proc_path(writer, "fd").text, &numbers)
                    : errno;
    for (size_t i = 0; i < id_count(&numbers); i++)
        recognize(files, proc_path(writer, "fd/%d", ids_in(&numbers)[i]));
    buffer_deinit(&numbers);
    struct stat status;
    if (proc_read_link(files->trace, path) &&
        (stat(files->trace, &status) != 0 ||
         !proc_reach(writer, path, status.st_ino, files->trace_path)))
        memcpy(files->trace_path, path, sizeof path);
    return error;
}

static int open_with_inode(const char *name, uint64_t inode)
{
    struct stat status;
    return stat(name, &status) == 0 && status.st_ino == inode ? regular_file_open(name) : -1;
}

/* Only a privileged user may open a mapping through map_files. For others, the link there still
 * gives the file's present name if it was renamed. */
static int open_mapped(pid_t task, const struct proc_mapping *mapping)
{
    struct proc_path link =
        proc_path(task, "map_files/%" PRIx64 "-%" PRIx64, mapping->start, mapping->end);
    char path[PATH_MAX], name[PATH_MAX];
    int descriptor = regular_file_open(link.text);
    if (descriptor < 0)
        descriptor = open_with_inode(proc_path(task, "exe").text, mapping->inode);
    if (descriptor < 0 && proc_read_link(link.text, path) &&
        proc_reach(task, path, mapping->inode, name))
        descriptor = regular_file_open(name);
    return descriptor;
}

int proc_open_module(pid_t pid, pid_t writer, uint64_t address, const char *path,
                     struct buffer *memo)
{
    (void)pid, (void)path;
    if (writer && !memo->bytes)
        proc_read(writer, "maps", memo);
    struct proc_mapping mapping;
    return proc_find_mapping(terminated(memo), address, &mapping) ? open_mapped(writer, &mapping)
                                                                  : -1;
}

bool proc_find_path(pid_t writer, const char *path, char name[PATH_MAX])
{
    return proc_reach(writer, path, 0, name);
}
