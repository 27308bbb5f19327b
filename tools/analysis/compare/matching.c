#include "tools/analysis/compare/matching.h"

#include <stdlib.h>

#include "core/base/cursor.h"
#include "core/base/path.h"
#include "core/names/demangled_name.h"
#include "core/names/function_name.h"
#include "tools/analysis/output/base/escape.h"
#include "tools/analysis/sources/display_names.h"

enum key {
    KEY_NAME,
    KEY_KIND,
    KEY_SIGNATURE,
    KEY_MODULE,
    KEY_UNIT,
    KEY_FILE,
    KEY_FOLDER,
    KEY_COUNT
};

enum { IN_BASE = 1, IN_NEW = 2 };

/* This key stands for a renamed file or module. It cannot equal a real key, because those are
 * escaped and so contain no control code. */
static const char RENAMED[] = "\1";

struct candidate {
    const char *keys[KEY_COUNT]; /* NULL when unknown */
    struct run_function *function;
    size_t run;
    unsigned sides; /* the sides on which some function has the same value for the current key */
};

struct matcher {
    struct arena *arena;
    struct buffer scratch, escaped;
    size_t base_count;
    size_t *stamps, stamp; /* for each run, the last group in which it was seen */
    uint32_t identities;
};

size_t signature_bytes_without_suffix(const struct run_function *function)
{
    const char *signature = function->signature ? function->signature : "";
    const char *clone = strstr(signature, " [clone ");
    const char *name = function->name ? function->name : "";
    size_t name_bytes = strlen(name);
    if (strncmp(signature, name, name_bytes) == 0 && signature[name_bytes] == '.')
        return name_bytes;
    return clone ? (size_t)(clone - signature) : strlen(signature);
}

/* Keys are escaped, because saved reports hold names in escaped form. Escaping such a name a second
 * time does not change it. */
static const char *key_of(struct matcher *matcher, const char *text, size_t bytes)
{
    matcher->scratch.bytes = matcher->escaped.bytes = 0;
    buffer_put(&matcher->scratch, text, bytes);
    escape_for_terminal(&matcher->escaped, terminated(&matcher->scratch));
    return arena_copy(matcher->arena, buffer_span(&matcher->escaped));
}

/* Returns the length of a module's name without its version. libfoo.so.1.2, libfoo-1.2.so and
 * libfoo.so all become libfoo. */
static size_t bytes_without_version(const char *module)
{
    const char *extension = strstr(module, ".so");
    size_t bytes = extension ? (size_t)(extension - module) : strlen(module), stem = bytes;
    while (stem && strchr("0123456789.", module[stem - 1]))
        stem--;
    return stem && module[stem - 1] == '-' ? stem - 1 : bytes;
}

/* A report that an earlier release saved has the bare symbol of a function that it could not
 * demangle. This release may be able to, so it tries again. */
static const char *name_of(struct matcher *matcher, const struct run_function *function)
{
    struct span name = span_of_text(function->name);
    if (function->symbol || !function->signature ||
        !span_starts_with(span_of_text(function->signature), function->name) ||
        demangled_name_is_cxx(name))
        return function->name;
    matcher->scratch.bytes = 0;
    function_name(name, &matcher->scratch);
    return arena_copy(matcher->arena, buffer_span(&matcher->scratch));
}

static void make_keys(struct matcher *matcher, struct candidate *candidate)
{
    const struct run_function *function = candidate->function;
    const char *texts[KEY_COUNT] = {
        [KEY_NAME] = function->name ? name_of(matcher, function) : NULL,
        [KEY_KIND] = function->kind,
        [KEY_SIGNATURE] = function->signature,
        [KEY_MODULE] = function->module ? path_base_name(function->module) : NULL,
        [KEY_UNIT] = function->unit,
        [KEY_FILE] = function->file ? path_base_name(function->file) : function->unit,
        /* Only the last folder counts, because the rest of a path depends on where the source was
         * checked out. */
        [KEY_FOLDER] = function->file ? file_with_folder(function->file) : NULL,
    };
    for (enum key key = 0; key < KEY_COUNT; key++) {
        if (!texts[key])
            continue;
        size_t bytes = key == KEY_SIGNATURE ? signature_bytes_without_suffix(function)
                       : key == KEY_MODULE  ? bytes_without_version(texts[key])
                                            : strlen(texts[key]);
        candidate->keys[key] = key_of(matcher, texts[key], bytes);
    }
}

static int compare_keys(const void *left, const void *right, void *key)
{
    return strcmp(((const struct candidate *)left)->keys[*(enum key *)key],
                  ((const struct candidate *)right)->keys[*(enum key *)key]);
}

static int compare_signatures(const void *left, const void *right)
{
    const char *a = ((const struct candidate *)left)->keys[KEY_SIGNATURE];
    const char *b = ((const struct candidate *)right)->keys[KEY_SIGNATURE];
    return strcmp(a ? a : "", b ? b : "");
}

/* A run without debug information knows a Fortran procedure only by its symbol, such as `solve_`.
 * This gives it the name that another run has for the same symbol. */
static void share_names(struct candidate *all, size_t count)
{
    qsort(all, count, sizeof *all, compare_signatures);
    for (size_t start = 0, end; start < count; start = end) {
        const char *symbol = all[start].keys[KEY_SIGNATURE], *name = symbol;
        for (end = start; end < count && !compare_signatures(&all[start], &all[end]); end++)
            if (symbol && strcmp(all[end].keys[KEY_NAME], symbol) != 0)
                name = all[end].keys[KEY_NAME];
        for (size_t i = start; symbol && i < end; i++)
            if (strcmp(all[i].keys[KEY_NAME], symbol) == 0)
                all[i].keys[KEY_NAME] = name;
    }
}

static size_t group_size(const struct candidate *group, size_t count, enum key key)
{
    size_t size = 1;
    while (size < count && strcmp(group[size].keys[key], group->keys[key]) == 0)
        size++;
    return size;
}

static bool has_two_of_one_run(struct matcher *matcher, const struct candidate *group, size_t count)
{
    matcher->stamp++;
    for (size_t i = 0; i < count; i++) {
        if (matcher->stamps[group[i].run] == matcher->stamp)
            return true;
        matcher->stamps[group[i].run] = matcher->stamp;
    }
    return false;
}

static bool all_know(const struct candidate *group, size_t count, enum key key)
{
    for (size_t i = 0; i < count; i++)
        if (!group[i].keys[key])
            return false;
    return true;
}

/* If each side has a value of the key that the other side lacks, a file or a module was renamed.
 * Those functions are pooled, and the later keys decide between them. No later key tells overloads
 * apart, so changed signatures are paired only if each side has exactly one. */
static void pool_renamed(const struct matcher *matcher, struct candidate *group, size_t count,
                         enum key key)
{
    size_t values[(IN_BASE | IN_NEW) + 1] = {0};
    for (size_t start = 0, end; start < count; start = end) {
        end = start + group_size(group + start, count - start, key);
        unsigned sides = 0;
        for (size_t i = start; i < end; i++)
            sides |= group[i].run < matcher->base_count ? IN_BASE : IN_NEW;
        for (size_t i = start; i < end; i++)
            group[i].sides = sides;
        values[sides]++;
    }
    size_t pairs = values[IN_BASE] * values[IN_NEW];
    if (pairs == 0 || (key == KEY_SIGNATURE && pairs > 1))
        return;
    for (size_t i = 0; i < count; i++)
        if (group[i].sides != (IN_BASE | IN_NEW))
            group[i].keys[key] = RENAMED;
    qsort_r(group, count, sizeof *group, compare_keys, &key);
}

/* NOLINTNEXTLINE(misc-no-recursion): one level for each key */
static void split(struct matcher *matcher, struct candidate *group, size_t count, enum key key)
{
    while (key < KEY_COUNT && !all_know(group, count, key))
        key++;
    if (key == KEY_COUNT || (key != KEY_NAME && !has_two_of_one_run(matcher, group, count))) {
        for (size_t i = 0; i < count; i++)
            group[i].function->identity = matcher->identities;
        matcher->identities++;
        return;
    }
    qsort_r(group, count, sizeof *group, compare_keys, &key);
    if (key != KEY_NAME)
        pool_renamed(matcher, group, count, key);
    for (size_t start = 0, size; start < count; start += size) {
        size = group_size(group + start, count - start, key);
        split(matcher, group + start, size, key + 1);
    }
}

bool match_functions(struct run *runs, size_t count, size_t base_count, uint32_t *identity_count)
{
    struct matcher matcher = {arena_create(), .base_count = base_count,
                              .stamps = calloc(count, sizeof *matcher.stamps)};
    struct buffer all = {0};
    for (size_t run = 0, functions; matcher.arena && run < count; run++) {
        struct run_function *list = run_functions(&runs[run], &functions);
        for (size_t i = 0; i < functions; i++) {
            struct candidate candidate = {.function = &list[i], .run = run};
            make_keys(&matcher, &candidate);
            buffer_put(&all, &candidate, sizeof candidate);
        }
    }
    bool ok = matcher.arena && matcher.stamps && !arena_has_failed(matcher.arena) && !all.failed &&
              !matcher.scratch.failed && !matcher.escaped.failed;
    if (ok && all.bytes) {
        share_names((void *)all.data, all.bytes / sizeof(struct candidate));
        split(&matcher, (void *)all.data, all.bytes / sizeof(struct candidate), KEY_NAME);
    }
    *identity_count = matcher.identities;
    buffer_deinit(&all);
    buffer_deinit(&matcher.scratch);
    buffer_deinit(&matcher.escaped);
    free(matcher.stamps);
    arena_destroy(matcher.arena);
    return ok;
}
