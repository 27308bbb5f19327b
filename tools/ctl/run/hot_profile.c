#include "tools/ctl/run/hot_profile.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/arithmetic.h"
#include "core/base/array.h"
#include "core/base/path.h"
#include "core/hooking/hot_functions.h"
#include "core/names/pattern.h"
#include "tools/analysis/base/append.h"
#include "tools/analysis/merge/load.h"
#include "tools/console/messages.h"

/* A function matters if it and its callees have this share of all time, or of the running time.
 * Their keys have to fit into one variable, which on Windows has at most 32,767 characters. */
enum { FIRST_SHARE_PER_MILLE = 1, MOST_FUNCTIONS = 900 };

struct weight {
    double all_ns, running_ns;
};

static void add_weight(struct weight *weight, const struct times *times)
{
    weight->all_ns += (double)times->net_ns;
    weight->running_ns += (double)less(times->net_ns, times->waiting_ns);
}

/* Calls into these are rows already, and their insides are seldom what people are after. */
static bool is_of_system(const char *name)
{
    static const char *const starts[] = {"libc.so",  "libm.so",  "libpthread.so", "libstdc++.so",
                                         "libgcc_s", "ld-linux", "linux-vdso",    "[",
                                         "libtrace", "ntdll.",   "kernel",        "ucrtbase.",
                                         "msvcrt."};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (strncasecmp(name, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

static bool matters(const struct profile *profile, const struct weight *weights, size_t index,
                    double share)
{
    const struct profile_function *function = &profile->functions[index];
    const struct weight *own = &weights[index], *total = &weights[profile->function_count];
    return function->module != PROFILE_NONE &&
           !(function->flags & ~(uint32_t)FUNCTION_SKIPPED & (FUNCTION_END_UNSEEN - 1)) &&
           !is_of_system(path_base_name(profile->modules[function->module].path)) &&
           (own->all_ns > total->all_ns * share || own->running_ns > total->running_ns * share);
}

static size_t count_mattering(const struct profile *profile, const struct weight *weights,
                              double share)
{
    size_t count = 0;
    for (size_t i = 0; i < profile->function_count; i++)
        count += matters(profile, weights, i, share);
    return count;
}

static void put_function(const struct profile *profile, const struct profile_function *function,
                         struct buffer *keys)
{
    if (function->symbol[0])
        append_format(keys, "%" PRIx64 ",", hot_key_of_symbol(span_of_text(function->symbol)));
    struct span build_id = profile->modules[function->module].build_id;
    if (build_id.bytes || !function->symbol[0])
        append_format(keys, "%" PRIx64 ",", hot_key_of_place(build_id, function->offset));
}

static void put_module(const struct profile *profile, const char *path, struct buffer *modules)
{
    for (size_t i = 0; i < profile->process_count; i++)
        if (strcmp(path_base_name(profile->processes[i].program), path_base_name(path)) == 0)
            return;
    /* A library is loaded by a link that has only a part of its version. */
    struct span name = span_of_text(path_base_name(path));
    const char *ending = strstr(name.data, ".so.");
    name.bytes = ending ? (size_t)(ending - (const char *)name.data) + strlen(".so") : name.bytes;
    append(modules, ";");
    pattern_escape(modules, name);
    append(modules, "*");
}

static bool choose(const struct profile *profile, struct weight *weights, bool *is_named,
                   struct buffer *keys, struct buffer *modules)
{
    for (size_t i = 0; i < profile->path_count; i++) {
        const struct profile_path *path = PATH_AT(profile, i);
        add_weight(&weights[path->function], &path->inclusive);
        add_weight(&weights[profile->function_count], &path->exclusive);
    }
    unsigned per_mille = FIRST_SHARE_PER_MILLE;
    while (count_mattering(profile, weights, per_mille / 1000.0) > MOST_FUNCTIONS)
        per_mille *= 2;
    if (per_mille != FIRST_SHARE_PER_MILLE)
        print_error("--hot takes at most %d functions, so only those above %.1f%% are hooked",
                    MOST_FUNCTIONS, per_mille / 10.0);
    for (size_t i = 0; i < profile->function_count; i++) {
        const struct profile_function *function = &profile->functions[i];
        if (!matters(profile, weights, i, per_mille / 1000.0))
            continue;
        put_function(profile, function, keys);
        if (!is_named[function->module])
            put_module(profile, profile->modules[function->module].path, modules);
        is_named[function->module] = true;
    }
    return keys->bytes || keys->failed;
}

bool hot_profile_read(const char *path, struct buffer *keys, struct buffer *modules)
{
    struct profile_error error;
    struct profile *profile = profile_load(&path, 1, NULL, &error);
    if (!profile)
        return print_error("%s", error.message);
    struct weight *weights = calloc(profile->function_count + 1, sizeof *weights);
    bool *is_named = calloc(profile->module_count + 1, sizeof *is_named);
    bool is_read = weights && is_named
                       ? choose(profile, weights, is_named, keys, modules) ||
                             print_error("%s has no function that could be hooked", path)
                       : print_no_memory();
    free(weights);
    free(is_named);
    profile_destroy(profile);
    return is_read;
}
