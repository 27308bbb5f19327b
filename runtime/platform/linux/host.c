/* The runtime's few calls into the C library on Linux. */
#include "runtime/platform/host.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "core/objects/elf.h"
#include "runtime/platform/cpu.h"
#include "runtime/platform/lasting.h"
#include "runtime/platform/linux/namespaces.h"
#include "runtime/platform/linux/syscall.h"

#ifdef __GLIBC__
enum { IS_GLIBC = true };
#else
enum { IS_GLIBC = false };
#endif

/* Unlike atexit, it can register a handler that belongs to no module. */
int register_exit_handler(void (*handler)(void *), void *argument,
                          void *module) __asm__("__cxa_atexit");

/* A program's own default for TRACE_OUT. <trace/criterion.h> defines it. */
extern char trace_default_output[] __attribute__((weak, visibility("default")));

struct foreign_call {
    void (*function)(void *);
    void *argument;
};

static void call_keeping_errno(void *argument)
{
    const struct foreign_call *call = argument;
    int saved = errno;
    call->function(call->argument);
    errno = saved;
}

void linux_call_library(void (*function)(void *), void *argument)
{
    foreign_caller *caller = host_library_caller ? host_library_caller : cpu_call_foreign;
    caller(call_keeping_errno, &(struct foreign_call){function, argument});
}

#ifdef __GLIBC__
/* The first word of the process's stack. The count of arguments, the arguments and the environment
 * lie there. */
extern uintptr_t *first_stack_word __asm__("__libc_stack_end");
#pragma weak _r_debug

/* glibc sets `environ` in a constructor, which comes after the functions of .preinit_array. Those
 * differ from IFUNC resolvers in that the loader has finished, and will not clear the thread's
 * storage again. */
static char **find_environment(void)
{
    if (environ || !&_r_debug || !_r_debug.r_map || _r_debug.r_state != RT_CONSISTENT)
        return environ;
    char **argument = (char **)(first_stack_word + 1);
    while (*argument)
        argument++;
    return argument + 1;
}
#else
#define find_environment() environ
#endif

static const char *started_as;

static void gather_facts(void *result)
{
    *(struct host_facts *)result =
        (struct host_facts){find_environment(), getauxval(AT_SECURE) != 0,
                            getauxval(AT_SYSINFO_EHDR), getauxval(AT_RANDOM), trace_default_output};
    if (getauxval(AT_PAGESZ))
        linux_page_bytes = getauxval(AT_PAGESZ);
    started_as = (const char *)getauxval(AT_EXECFN);
}

struct host_facts host_facts(void)
{
    struct host_facts facts = {0};
    linux_call_library(gather_facts, &facts);
    if (facts.environment)
        linux_note_program(started_as);
    return facts;
}

struct module_search {
    void (*visit)(const struct host_module *);
    uintptr_t address;
    const uint8_t *table;
    bool found;
    bool is_past_program;
};

/* glibc gives the program an empty name. musl gives it a name, and the vDSO none. */
static const char *path_of(const struct dl_phdr_info *info, bool is_first)
{
    const char *name = info->dlpi_name ? info->dlpi_name : "";
    if (IS_GLIBC)
        return name;
    if (is_first)
        return (uintptr_t)info->dlpi_phdr == getauxval(AT_PHDR) ? "" : name;
    return *name ? name : "linux-vdso.so.1";
}

/* musl never unloads a module, and a signal handler that lists them inside dlopen waits for ever.
 * So those that have been seen are looked up here. */
enum { LASTING_MODULES = 256 };
static struct lasting_module {
    uintptr_t start;
    _Atomic uintptr_t end; /* stored last */
    const uint8_t *table;
} lasting_modules[LASTING_MODULES];
static _Atomic size_t lasting_count;

static const struct lasting_module *recall_module(uintptr_t address)
{
    for (size_t i = 0; i < lasting_count && i < LASTING_MODULES; i++)
        if (address < lasting_modules[i].end && address >= lasting_modules[i].start)
            return &lasting_modules[i];
    return NULL;
}

static void remember_module(const struct host_module *module, const uint8_t *table)
{
    size_t i = recall_module(module->start) ? LASTING_MODULES : lasting_count++;
    if (i >= LASTING_MODULES)
        return;
    lasting_modules[i].start = module->start;
    lasting_modules[i].table = table;
    lasting_modules[i].end = module->end;
}

static int examine_module(struct dl_phdr_info *info, size_t info_bytes, void *argument)
{
    (void)info_bytes;
    struct module_search *search = argument;
    struct host_module module = {.start = UINTPTR_MAX,
                                 .bias = info->dlpi_addr,
                                 .path = path_of(info, !search->is_past_program)};
    search->is_past_program = true;
    const uint8_t *table = NULL;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && start < module.start)
            module.start = start;
        if (segment->p_type == PT_LOAD && start + segment->p_memsz > module.end)
            module.end = start + segment->p_memsz;
        if (segment->p_type == PT_TLS)
            module.local_bytes = segment->p_memsz + segment->p_align;
        /* When the program was started as an argument of the loader, /proc/self/exe is the
         * loader, and only this name is the program's. */
        if (segment->p_type == PT_INTERP && !*module.path && getauxval(AT_BASE) == 0)
            module.path = (const char *)getauxval(AT_EXECFN);
        if (segment->p_type == PT_GNU_EH_FRAME)
            table = (const uint8_t *)start;
        if (segment->p_type == PT_NOTE && module.build_id.bytes == 0)
            module.build_id = elf_build_id_in_notes((struct span){(void *)start, segment->p_memsz},
                                                    segment->p_align);
    }
    if (!IS_GLIBC)
        remember_module(&module, table);
    if (search->visit && module.start < module.end)
        search->visit(&module);
    search->found = search->address >= module.start && search->address < module.end;
    search->table = table;
    return search->found;
}

static void search_modules(void *search)
{
    dl_iterate_phdr(examine_module, search);
}

#if HAS_NAMESPACES
static int examine_other_namespaces(struct dl_phdr_info *first, size_t info_bytes, void *search)
{
    (void)first, (void)info_bytes;
    namespaces_each_other_module(examine_module, search);
    return true;
}
#endif

static void list_modules(void *search)
{
    search_modules(search);
#if HAS_NAMESPACES
    dl_iterate_phdr(examine_other_namespaces, search);
#endif
}

void host_each_module(void (*visit)(const struct host_module *))
{
    linux_call_library(list_modules, &(struct module_search){.visit = visit});
}

#ifdef DLFO_EH_SEGMENT_TYPE
/* From glibc 2.35 on, this takes no lock. */
static void find_module(void *argument)
{
    struct module_search *search = argument;
    struct dl_find_object object;
    search->found = _dl_find_object((void *)search->address, &object) == 0;
    search->table = search->found ? object.dlfo_eh_frame : NULL;
}
#else
#define find_module search_modules
#endif

bool host_find_unwind_table(uintptr_t address, const uint8_t **table)
{
    const struct lasting_module *known = recall_module(address);
    struct module_search search = {.address = address};
    if (!known)
        linux_call_library(find_module, &search);
    *table = known ? known->table : search.table;
    return known || search.found;
}

static LASTING void (*thread_exit_handler)(void);
static LASTING _Atomic long thread_exit_key = -1;

static void on_thread_exit(void *unused)
{
    (void)unused;
    thread_exit_handler();
}

/* Each namespace of dlmopen has a C library that hands out keys from 0, while a thread has one set
 * of values for them all. So this takes the last key whose value needs no allocation. */
static bool create_late_key(pthread_key_t *key)
{
    enum { UNALLOCATED_KEYS = 32 };
    pthread_key_t keys[UNALLOCATED_KEYS];
    size_t count = 0;
    while (count < UNALLOCATED_KEYS && (!count || keys[count - 1] < UNALLOCATED_KEYS - 1) &&
           pthread_key_create(&keys[count], on_thread_exit) == 0)
        count++;
    if (count == 0)
        return false;
    *key = keys[--count];
    while (count)
        pthread_key_delete(keys[--count]);
    return true;
}

static void arm_thread_exit(void *unused)
{
    (void)unused;
    long none = -1;
    pthread_key_t key;
    if (atomic_load(&thread_exit_key) == none && create_late_key(&key) &&
        !atomic_compare_exchange_strong(&thread_exit_key, &none, (long)key))
        pthread_key_delete(key);
    if (atomic_load(&thread_exit_key) >= 0)
        pthread_setspecific((pthread_key_t)atomic_load(&thread_exit_key), &thread_exit_key);
}

void host_at_thread_exit(void (*handler)(void))
{
    thread_exit_handler = handler;
    linux_call_library(arm_thread_exit, NULL);
}

static LASTING void (*exit_handler)(void);

static void on_exit_handler(void *unused)
{
    (void)unused;
    exit_handler();
}

/* glibc runs destructors inside one exit handler, and takes up handlers added meanwhile. */
void host_after_destructors(void (*handler)(void))
{
    exit_handler = handler;
    if (!IS_GLIBC || register_exit_handler(on_exit_handler, NULL, NULL) != 0)
        on_exit_handler(NULL);
}

void host_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    pthread_atfork(before, in_parent, in_child);
}
