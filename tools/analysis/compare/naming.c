#include "tools/analysis/compare/naming.h"

#include <stdlib.h>

#include "core/base/path.h"
#include "tools/analysis/compare/matching.h"
#include "tools/analysis/sources/short_name.h"

/* The steps by which labels are made unique. Each step makes a label longer, and applies only to
 * the functions whose labels are still equal. */
enum step { STEP_SIGNATURE, STEP_SOURCE, STEP_MODULE, STEP_COUNT };

struct namer {
    struct arena *arena;
    struct buffer text;
    struct comparison_row *rows;
    struct choice {
        const struct run_function *function;
        struct comparison_row *row;
        size_t run;
        bool is_merged;
    } * choices;
};

static const char *keep(struct namer *namer)
{
    const char *kept = arena_copy(namer->arena, buffer_span(&namer->text));
    namer->text.bytes = 0;
    return kept ? kept : "";
}

/* A function takes its name from the last run that has it, so a new name wins over an old one. */
static void choose(struct namer *namer, const struct runs *runs)
{
    size_t run_count = runs->base_count + runs->new_count;
    for (size_t run = 0, count; run < run_count || run == runs->linking; run++) {
        const struct run_function *functions = run_functions(&runs->all[run], &count);
        for (size_t i = 0; i < count; i++) {
            const struct run_function *function = &functions[i];
            struct choice *choice = &namer->choices[function->identity];
            if (choice->function && choice->run == run)
                choice->is_merged = true;
            else
                *choice = (struct choice){function, &namer->rows[function->identity], run, false};
        }
    }
}

static void describe(struct namer *namer, const struct choice *choice, bool is_linked,
                     bool full_names)
{
    const struct run_function *function = choice->function;
    struct comparison_row *row = choice->row;
    *row = (struct comparison_row){
        .name = function->name,
        .label = choice->is_merged ? NULL : function->label,
        .module = function->module ? path_base_name(function->module) : NULL,
        .module_path = function->module,
        .symbol = function->symbol,
        .file = function->file,
        .line = function->line,
        .function = is_linked ? function->in_profile : PROFILE_NONE,
    };
    if (function->signature) {
        buffer_put(&namer->text, function->signature, signature_bytes_without_suffix(function));
        row->signature = keep(namer);
    }
    if (row->label)
        return;
    struct span name = span_of_text(row->name);
    row->label = full_names && row->signature ? row->signature : row->name;
    bool is_function =
        !function->kind || !function->kind[0] || strcmp(function->kind, "function") == 0;
    if (!full_names && is_function && row->signature && strchr(row->signature, '(')) {
        short_name(name, name.bytes, NULL, 0, &namer->text);
        row->label = keep(namer);
    }
}

static void lengthen(struct namer *namer, const struct choice *choice, enum step step)
{
    struct comparison_row *row = choice->row;
    const char *unit = choice->function->unit;
    const char *origin = step == STEP_MODULE ? row->module
                         : unit && unit[0]   ? unit
                         : row->file         ? path_base_name(row->file)
                                             : NULL;
    if (step == STEP_SIGNATURE && row->signature) {
        row->label = row->signature;
    } else if (step != STEP_SIGNATURE && origin) {
        append_format(&namer->text, "%s [%s]", row->label, origin);
        row->label = keep(namer);
    }
}

static int compare_labels(const void *left, const void *right)
{
    return strcmp(((const struct choice *)left)->row->label,
                  ((const struct choice *)right)->row->label);
}

static void tell_apart(struct namer *namer, size_t count)
{
    struct choice *choices = namer->choices;
    for (enum step step = 0; step < STEP_COUNT; step++) {
        qsort(choices, count, sizeof *choices, compare_labels);
        for (size_t start = 0, end = 0; start < count; start = end) {
            while (end < count && compare_labels(&choices[start], &choices[end]) == 0)
                end++;
            for (size_t i = start; end - start > 1 && i < end; i++)
                lengthen(namer, &choices[i], step);
        }
    }
}

struct comparison_row *name_identities(const struct runs *runs, bool full_names,
                                       struct arena *arena)
{
    size_t count = runs->identity_count;
    struct comparison_row *rows = calloc(count + 1, sizeof *rows);
    struct choice *choices = calloc(count + 1, sizeof *choices);
    struct namer namer = {arena, .rows = rows, .choices = choices};
    bool named = namer.rows && namer.choices;
    if (named) {
        choose(&namer, runs);
        for (size_t i = 0; i < count; i++)
            if (namer.choices[i].function)
                describe(&namer, &namer.choices[i], namer.choices[i].run == runs->linking,
                         full_names);
        tell_apart(&namer, count);
        named = !namer.text.failed && !arena_has_failed(arena);
    }
    buffer_deinit(&namer.text);
    free(choices);
    if (named)
        return rows;
    free(rows);
    return NULL;
}
