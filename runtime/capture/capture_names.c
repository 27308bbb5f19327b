#include "runtime/capture/capture_names.h"

#include <string.h>

#include "core/base/path.h"
#include "core/base/spelling.h"
#include "core/names/function_name.h"
#include "core/names/pattern.h"
#include "runtime/functions/selection.h"
#include "runtime/hooking/hooked_modules.h"
#include "runtime/platform/text.h"
#include "runtime/state/heap.h"
#include "runtime/state/settings.h"

#define ANONYMOUS "(anonymous namespace)::"

enum { NEAR_MISS_EDITS = 2 };

/* The search for the functions that one pattern matches. */
struct search {
    struct catalogs *catalogs;
    struct patcher *patcher;
    struct span text;
    struct pattern_list patterns;
    bool takes_signatures;
    const struct path_tree *tree;
    uint8_t *ids; /* by function id: nonzero for those that match */
    struct buffer scratch;
    struct buffer *reason;

    bool is_found;
    bool seeks_namesakes; /* for functions of the same name without hooks, until a module has it
                             with hooks */
    struct span uninstrumented, its_module, near_miss;
    size_t near_miss_edits;
};

static bool refuse_for_memory(struct buffer *reason)
{
    text_append(reason, "the tracer is out of memory");
    return false;
}

static void append_harmless(struct span name, struct buffer *out)
{
    const uint8_t *text = name.data;
    for (size_t i = 0; i < name.bytes; i++) {
        bool is_c1 = text[i] == 0xc2 && i + 1 < name.bytes && (text[i + 1] & 0xe0) == 0x80;
        if (is_c1 || text[i] < ' ' || text[i] == 0x7f) {
            i += is_c1;
            text_append(out, "\\x%zx%zx", text[i] / (size_t)16, text[i] % (size_t)16);
        } else {
            buffer_put(out, &text[i], 1);
        }
    }
}

static bool refuse(struct search *search, const char *before, struct span name, const char *after)
{
    text_append(search->reason, "%s\"", before);
    append_harmless(name, search->reason);
    text_append(search->reason, "\"%s", after);
    return false;
}

void capture_names_append(struct catalogs *catalogs, uint32_t id, struct buffer *out)
{
    const struct catalog *called = catalog_of_called(catalogs);
    if (called)
        append_harmless(catalog_name(called, catalog_entry_of(catalogs, id)), out);
    else
        out->failed = true;
}

/* Source code does not spell out an anonymous namespace, so a name need not. */
static bool matches_name(struct search *search, struct pattern_subject subject)
{
    if (pattern_list_match(&search->patterns, &subject))
        return true;
    if (!memchr(subject.name.data, '(', subject.name.bytes))
        return false;
    struct buffer plain = {0};
    struct span rest = subject.name;
    for (struct span after; (after = text_after(rest, ANONYMOUS)).data; rest = after)
        buffer_put(&plain, rest.data, rest.bytes - after.bytes - strlen(ANONYMOUS));
    bool is_shorter = rest.bytes < subject.name.bytes;
    if (is_shorter)
        buffer_put(&plain, rest.data, rest.bytes);
    subject.name = buffer_span(&plain);
    bool is_match = is_shorter && pattern_list_match(&search->patterns, &subject);
    search->scratch.failed |= plain.failed;
    buffer_deinit(&plain);
    return is_match;
}

static bool matches(struct search *search, const struct catalog *catalog,
                    const struct catalog_entry *entry)
{
    struct pattern_subject subject = {.name = catalog_name(catalog, entry),
                                      .module = entry->module ? buffer_span(&entry->module->path)
                                                              : (struct span){0},
                                      .symbol = catalog_symbol(catalog, entry)};
    if (span_equal(subject.name, search->text) || matches_name(search, subject))
        return true;
    if (!search->takes_signatures)
        return false;
    search->scratch.bytes = 0;
    function_signature(subject.symbol, &search->scratch);
    subject.name = buffer_span(&search->scratch);
    return matches_name(search, subject);
}

static bool search_called(struct search *search, const struct catalog *called)
{
    for (size_t i = 0; i < catalog_size(called); i++) {
        const struct catalog_entry *entry = catalog_at(called, i);
        if (!matches(search, called, entry))
            continue;
        if (naming_is_skipped(
                search->catalogs->naming,
                &(struct named_function){entry->module, .function.offset = entry->offset}))
            return refuse(search, "", catalog_name(called, entry),
                          " is no longer hooked, since TRACE_TINY=skip found it tiny");
        search->ids[entry->id] = true;
        search->is_found = true;
    }
    return true;
}

static void note_near_miss(struct search *search, struct span name)
{
    size_t bytes = search->text.bytes;
    if (name.bytes + NEAR_MISS_EDITS < bytes || name.bytes > bytes + NEAR_MISS_EDITS)
        return;
    size_t edits = spelling_distance(name, search->text);
    if (edits < search->near_miss_edits && edits * 2 < bytes) {
        search->near_miss_edits = edits;
        search->near_miss = name;
    }
}

/* Whether the search can stop. Without filters, one instrumented match is enough to show that a
 * count of 0 really means no calls. */
static bool is_answered(const struct search *search)
{
    return search->is_found && !search->seeks_namesakes && !settings_filter_functions();
}

/* Whether the pattern is a plain name with no call in the capture. Its calls may then have gone to
 * an overload or a static function of the same name that has no hooks. A glob is exempt, because it
 * is bound to match some function without hooks. */
static bool is_plain_and_uncalled(const struct search *search)
{
    const char *text = search->text.data;
    for (size_t i = 0; i < search->text.bytes; i += text[i] == '\\' ? 2 : 1)
        if (text[i] == '*' || text[i] == '?')
            return false;
    for (uint32_t node = 1; search->tree && node < search->tree->count; node++)
        if (search->ids[search->tree->nodes[node].frame / 2])
            return false;
    return !pattern_list_has_kind(&search->patterns, PATTERN_MODULE);
}

/* Only such functions count as namesakes without hooks. A plain C name is too often that of a
 * static function in some library that was linked in, and a part such as `.cold` runs between the
 * hooks of its function. */
static bool is_whole_cxx_function(struct span symbol)
{
    return symbol.bytes > 2 && memcmp(symbol.data, "_Z", 2) == 0 &&
           !memchr(symbol.data, '.', symbol.bytes);
}

static bool has_hooks(struct search *search, struct module *module, struct span symbol,
                      uint64_t offset)
{
    return hooked_modules_function_at(module->bias + offset) ||
           hooked_modules_see_calls_of(module, symbol) ||
           patcher_is_instrumented(search->patcher, module, offset);
}

static bool search_module(struct search *search, struct module *module)
{
    const struct catalog *catalog = catalog_of_module(search->catalogs, module);
    if (!catalog)
        return refuse_for_memory(search->reason);
    bool has_hooked = false, has_unhooked = false;
    for (size_t i = 0; i < catalog_size(catalog) && !is_answered(search); i++) {
        const struct catalog_entry *entry = catalog_at(catalog, i);
        struct span name = catalog_name(catalog, entry);
        if (!matches(search, catalog, entry)) {
            if (!search->is_found)
                note_near_miss(search, name);
        } else if (!has_hooks(search, module, catalog_symbol(catalog, entry), entry->offset)) {
            has_unhooked |= is_whole_cxx_function(catalog_symbol(catalog, entry));
            if (!search->uninstrumented.bytes) {
                search->uninstrumented = name;
                search->its_module = path_base(buffer_span(&module->path));
            }
        } else if (settings_filter_functions() &&
                   selection_decide(search->catalogs->naming, module->bias + entry->offset) ==
                       POLICY_DROPPED) {
            return refuse(search, "", name, " is left out by TRACE_INCLUDE or TRACE_EXCLUDE");
        } else {
            search->is_found = has_hooked = true;
        }
    }
    if (search->seeks_namesakes && has_hooked && has_unhooked)
        return refuse(
            search, "", search->text,
            " also names a function that is not instrumented, which may have been called");
    search->seeks_namesakes &= !has_hooked;
    return true;
}

/* Searches the oldest module first. That is the program, which is the likeliest to have the name.
 */
static bool search_modules(struct search *search)
{
    struct buffer modules = {0};
    for (struct module *module = modules_first(); module; module = module->next)
        if (!module->is_retired)
            buffer_put(&modules, &module, sizeof(void *));
    bool is_good = !modules.failed || refuse_for_memory(search->reason);
    for (size_t i = modules.bytes / sizeof(void *); is_good && !is_answered(search) && i--;)
        is_good = search_module(search, ((struct module **)modules.data)[i]);
    buffer_deinit(&modules);
    return is_good;
}

static bool refuse_unfound(struct search *search)
{
    if (search->uninstrumented.bytes) {
        refuse(search, "", search->uninstrumented, " is not instrumented: it has no hooks in ");
        append_harmless(search->its_module, search->reason);
        return false;
    }
    refuse(search, "no function in the program matches ", search->text, "");
    if (search->near_miss.bytes)
        return refuse(search, "; did you mean ", search->near_miss, "?");
    text_append(search->reason, "; it is misspelt, or was optimised away or stripped");
    return false;
}

static bool run_search(struct search *search, const struct catalog *called)
{
    if (!pattern_list_add(&search->patterns, search->text))
        return refuse_for_memory(search->reason);
    if (!search->patterns.count) {
        text_append(search->reason, "the name, or a step of its path, is empty");
        return false;
    }
    if (pattern_list_has_kind(&search->patterns, PATTERN_FILE))
        return refuse(search, "", search->text,
                      " needs debug information, which only trace-analyze reads");
    if (!search_called(search, called))
        return false;
    search->seeks_namesakes = is_plain_and_uncalled(search);
    if (!search_modules(search))
        return false;
    if (search->scratch.failed)
        return refuse_for_memory(search->reason);
    return search->is_found || refuse_unfound(search);
}

/* A step may list several patterns, joined by semicolons. Each is searched for by itself, so that a
 * misspelt one cannot hide behind the others. */
static bool find_functions(const struct search *blank, struct span step,
                           const struct catalog *called)
{
    const char *text = step.data;
    bool is_good = true;
    for (size_t start = 0, end = 0; is_good && (start == 0 || start < step.bytes); start = ++end) {
        for (; end < step.bytes && text[end] != ';'; end++)
            end += text[end] == '\\' && end + 1 < step.bytes;
        struct search search = *blank;
        search.text = (struct span){text + start, end - start};
        search.takes_signatures = memchr(text + start, '(', end - start) != NULL;
        is_good = run_search(&search, called);
        pattern_list_deinit(&search.patterns);
        buffer_deinit(&search.scratch);
    }
    return is_good;
}

static bool ends_with_operator(const char *text, size_t bytes)
{
    size_t word = strlen("operator");
    return bytes >= word && memcmp(text + bytes - word, "operator", word) == 0 &&
           (bytes == word || text[bytes - word - 1] == ':' || text[bytes - word - 1] == '*' ||
            text[bytes - word - 1] == ';');
}

/* The length of the first step of a path. A slash does not end the step in `operator/`, after a
 * backslash, or in the path of a module or file. */
static size_t step_bytes(const char *name)
{
    if ((strncmp(name, "module:", 7) == 0 && name[7] != ':') ||
        (strncmp(name, "file:", 5) == 0 && name[5] != ':'))
        return strlen(name);
    size_t end = 0;
    for (; name[end] && (name[end] != '/' || ends_with_operator(name, end)); end++)
        end += name[end] == '\\' && name[end + 1];
    return end;
}

/* Whether a called function or zone has exactly this name. A zone may have slashes in its name,
 * which then is no path. */
static bool is_whole_name(const char *name, const struct catalog *called)
{
    struct span whole = span_of_text(name);
    for (size_t i = 0; i < catalog_size(called); i++)
        if (span_equal(catalog_name(called, catalog_at(called, i)), whole))
            return true;
    return false;
}

/* Marks the nodes that match this step and whose parents matched the step before. Children come
 * after their parents in the tree, so going backward reads each parent's mark before it is
 * overwritten. */
static void take_step(const struct path_tree *tree, const uint8_t *ids, uint8_t *matches)
{
    for (uint32_t node = tree->count - 1; node > PATH_EMPTY; node--)
        matches[node] = matches[tree->nodes[node].parent] && ids[tree->nodes[node].frame / 2];
    matches[PATH_EMPTY] = false;
}

bool capture_names_match(struct catalogs *catalogs, struct patcher *patcher, const char *name,
                         const struct path_tree *tree, uint8_t *matches, struct buffer *reason)
{
    const struct catalog *called = catalog_of_called(catalogs);
    size_t id_count = (size_t)naming_last_id(catalogs->naming) + 1;
    uint8_t *ids = called ? heap_allocate(id_count) : NULL;
    if (!ids)
        return refuse_for_memory(reason);
    bool is_whole = is_whole_name(name, called);
    bool is_rooted = !is_whole && *name == '/';
    if (tree)
        memset(matches, true, is_rooted ? 1 : tree->count);
    const struct search blank = {catalogs,         patcher,
                                 .tree = tree,     .ids = ids,
                                 .reason = reason, .near_miss_edits = NEAR_MISS_EDITS + 1};
    bool is_good = true;
    for (name += is_rooted; is_good; name++) {
        struct span step = {name, is_whole ? strlen(name) : step_bytes(name)};
        memset(ids, 0, id_count);
        is_good = find_functions(&blank, step, called);
        if (tree)
            take_step(tree, ids, matches);
        name += step.bytes;
        if (!*name)
            break;
    }
    heap_free(ids, id_count);
    return is_good;
}
