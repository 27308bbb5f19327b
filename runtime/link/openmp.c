#include "runtime/link/openmp.h"

#include <string.h>

#include "core/base/array.h"
#include "runtime/api/zones.h"
#include "runtime/link/rebinding.h"
#include "runtime/record/this_thread.h"

#if HAS_NAMESPACES
typedef void region_body(void *data);

struct region {
    void *reductions; /* GOMP_parallel_reductions finds these in the first word of the data */
    region_body *body;
    void *data;
    uint64_t function;
    const void *starter; /* tells the thread that started the region */
};

static void run_body(void *context)
{
    const struct region *region = context;
    bool helps = region->function && region->starter != &this_thread;
    if (helps)
        zones_begin_helping(region->function);
    region->body(region->data);
    if (helps)
        zones_end_helping();
}

static struct region region_of(region_body *body, void *data)
{
    return (struct region){NULL, body, data, zones_innermost(), &this_thread};
}

/* Each of the library's functions that start a team has a stand-in, and a place for its address. */
#define STAND_IN(name, parameters, ...)                                                            \
    static void *_Atomic library_##name;                                                           \
    static void name parameters                                                                    \
    {                                                                                              \
        struct region region = region_of(body, data);                                              \
        ((__typeof__(name) *)library_##name)(run_body, &region, threads, __VA_ARGS__, flags);      \
    }

#define TAKES(...) (region_body * body, void *data, unsigned threads, __VA_ARGS__, unsigned flags)
#define LOOP(name) STAND_IN(name, TAKES(long from, long to, long step), from, to, step)
#define CHUNKED_LOOP(name)                                                                         \
    STAND_IN(name, TAKES(long from, long to, long step, long chunk), from, to, step, chunk)

STAND_IN(parallel_sections, TAKES(unsigned count), count)
LOOP(parallel_loop_runtime)
LOOP(parallel_loop_nonmonotonic_runtime)
LOOP(parallel_loop_maybe_nonmonotonic_runtime)
CHUNKED_LOOP(parallel_loop_dynamic)
CHUNKED_LOOP(parallel_loop_guided)
CHUNKED_LOOP(parallel_loop_nonmonotonic_dynamic)
CHUNKED_LOOP(parallel_loop_nonmonotonic_guided)

static void *_Atomic library_parallel, *_Atomic library_parallel_reductions;

static void parallel(region_body *body, void *data, unsigned threads, unsigned flags)
{
    struct region region = region_of(body, data);
    ((__typeof__(parallel) *)library_parallel)(run_body, &region, threads, flags);
}

static unsigned parallel_reductions(region_body *body, void *data, unsigned threads, unsigned flags)
{
    struct region region = region_of(body, data);
    region.reductions = *(void **)data;
    return ((__typeof__(parallel_reductions) *)library_parallel_reductions)(run_body, &region,
                                                                            threads, flags);
}

#define ENTRY(name)                                                                                \
    {                                                                                              \
        "GOMP_" #name, (void *)(name), &library_##name                                             \
    }

static const struct entry {
    const char *name;
    void *stand_in;
    void *_Atomic *library;
} entries[] = {
    ENTRY(parallel),
    ENTRY(parallel_reductions),
    ENTRY(parallel_sections),
    ENTRY(parallel_loop_runtime),
    ENTRY(parallel_loop_nonmonotonic_runtime),
    ENTRY(parallel_loop_maybe_nonmonotonic_runtime),
    ENTRY(parallel_loop_dynamic),
    ENTRY(parallel_loop_guided),
    ENTRY(parallel_loop_nonmonotonic_dynamic),
    ENTRY(parallel_loop_nonmonotonic_guided),
};

/* A stand-in leads to one library only, so the users of a second one are left alone. So is a lazy
 * import of a library that dlopen loads, since it may not bind to what a search from here finds. */
static void *choose_stand_in(const struct link_map *module, const char *name, void *bound)
{
    for (size_t i = 0; name[0] == 'G' && i < COUNT_OF(entries); i++) {
        if (strcmp(name, entries[i].name) != 0)
            continue;
        if (rebinding_module_at(bound) == module)
            bound = rebinding_came_with_program(module->l_ld)
                        ? rebinding_look_up(RTLD_DEFAULT, name)
                        : NULL;
        void *known = NULL;
        bool is_usable =
            bound && rebinding_module_at(bound) != module &&
            (atomic_compare_exchange_strong(entries[i].library, &known, bound) || known == bound);
        return is_usable ? entries[i].stand_in : NULL;
    }
    return NULL;
}

void openmp_rebind(const struct link_map *module)
{
    imports_rebind(module, choose_stand_in);
}
#endif
