#include "test/fuzz/targets.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/array.h"
#include "core/base/cursor.h"
#include "core/base/quantity.h"
#include "core/base/text_encoding.h"
#include "core/format/time_layers.h"
#include "core/format/time_pairs.h"
#include "core/hooking/pe/pe_frames.h"
#include "core/hooking/pe/pe_parts.h"
#include "core/names/function_name.h"
#include "core/names/itanium/itanium_rewrite.h"
#include "core/names/pattern.h"
#include "core/names/rust_name.h"
#include "core/objects/elf.h"
#include "core/objects/module_file.h"
#include "core/objects/pe/pdb.h"
#include "core/objects/pe/pe_imports.h"
#include "test/fuzz/plain_trace.h"
#include "tools/analysis/base/append.h"
#include "tools/analysis/compare/rule.h"
#include "tools/analysis/sources/linker_maps/map.h"
#include "tools/analysis/sources/short_name.h"
#include "tools/analyze/run.h"

#define SAMPLE(name) TEST_SOURCE_DIR "/test/samples/" name

static void write_file(const char *path, struct span contents)
{
    FILE *file = fopen(path, "wb");
    if (!file || (contents.bytes && fwrite(contents.data, contents.bytes, 1, file) != 1) ||
        fclose(file) != 0)
        abort();
}

/* `line` has a tab between arguments. */
static void run_analyzer(const char *line)
{
    char *copy = strdup(line), *arguments[16] = {"trace-analyze"}, *rest = copy;
    int count = 1;
    while (rest && count < 15)
        arguments[count++] = strsep(&rest, "\t");
    run_trace_analyze(count, arguments);
    free(copy);
}

/* The size picks the view, so that no byte of a seed has to. */
static void analyze_somehow(const char *trace, struct span input)
{
    static const char *const LINES[] = {
        "--by-function\t--focus\ts*",
        "--by-path\t--percentiles\t--format\tjson",
        "--info",
        "--by-thread\t--format\tcsv",
        "--stacks",
        "--slowest\t*",
        "--callers\t*",
        "--by-path\t--from\t1us\t--to\t1ms",
        "--by-label\tround\t--label\tround=*",
        "--format\tperfetto",
        "--format\tpprof",
        "--format\tcallgrind",
        "--format\tspeedscope",
        "--format\tsummary",
        "--format\thtml",
        "--suggest-exclusions",
        "--by-module\t--exclude\tmain",
        "--by-rank",
        "--imbalance",
    };
    char line[256];
    snprintf(line, sizeof line, "%s\t%s", trace, LINES[input.bytes % COUNT_OF(LINES)]);
    run_analyzer(line);
}

/* A plain trace never has packed times. */
static void unpack_times(struct span input)
{
    struct cursor cursor = cursor_over(input);
    size_t count = 1 + cursor_fixed(&cursor, 2);
    struct span packed = cursor_take(&cursor, cursor.left);
    uint8_t *times = malloc(count);
    time_pairs_unpack(packed, times, count);
    free(times);
    times = malloc(count + TIME_LAYERS_SLACK_BYTES);
    time_layers_unpack(packed, 1 + count % MOST_TIME_LAYERS, times, count);
    free(times);
}

static void fuzz_trace(struct span input)
{
    unpack_times(input);
    struct buffer file = {0};
    bool is_file = input.bytes && *(const char *)input.data == *"\x89";
    if (!is_file)
        plain_trace_to_file(input, &file);
    write_file("fuzz.trc", is_file ? input : buffer_span(&file));
    buffer_deinit(&file);
    analyze_somehow("fuzz.trc", input);
}

/* The input is four bytes for the size of a trace, the trace, and its live file. */
static void fuzz_live(struct span input)
{
    struct cursor cursor = cursor_over(input);
    write_file("killed.trc", cursor_take(&cursor, cursor_fixed(&cursor, 4)));
    write_file("killed.trc.live", cursor_take(&cursor, cursor.left));
    analyze_somehow("killed.trc", input);
}

static void look_up_some(const struct symbol_table *symbols, struct buffer *text)
{
    for (size_t i = 0; i < symbols->count && i < 64; i++) {
        struct symbol function;
        if (symbol_table_at(symbols, symbol_table_item(symbols, i).offset, &function, text))
            buffer_put(text, function.unit.data, function.unit.bytes);
    }
}

static void fuzz_elf(struct span input)
{
    struct elf_section section;
    struct symbol_table symbols;
    struct buffer text = {0};
    uint64_t offset;
    elf_find_section(input, ".eh_frame", &section);
    elf_find_export(input, span_of_text("main"), &offset);
    struct span id = elf_build_id(input);
    buffer_put(&text, id.data, id.bytes);
    uint8_t *copy = malloc(input.bytes + 1);
    elf_copy_names(input, copy);
    free(copy);
    elf_read_symbols(&symbols, input);
    look_up_some(&symbols, &text);
    symbol_table_deinit(&symbols);
    buffer_deinit(&text);
}

static struct span map_nothing(const char *path)
{
    (void)path;
    return (struct span){0};
}

static void note_line(void *text, const struct pdb_line *line)
{
    buffer_put(text, line->file.data, line->file.bytes != 0);
}

static struct span constants_of_pe(void *pe, uint64_t address)
{
    return pe_bytes_at(pe, address);
}

static uint64_t frame_of_pe(void *pe, uint64_t address)
{
    return pe_frame_at(pe, address);
}

static unsigned want_all(void *context, uint64_t function)
{
    (void)context, (void)function;
    return WANTS_CALLS | WANTS_LIBRARY_CALLS;
}

static void note_import(void *pe, const struct pe_import *import)
{
    pe_export_name(pe, pe_find_export_entry(pe, import->name));
    pe_find_ordinal(pe, import->ordinal);
}

/* The planner's memory grows with the size that the file claims to have when it is loaded. */
static void plan_hooks(struct pe *pe, const struct symbol_table *symbols)
{
    struct plan_input input = {.marks_jumps = true,
                               .mapping_unit_bytes = 1 << 16,
                               .context = pe,
                               .constants_at = constants_of_pe,
                               .frame_at = frame_of_pe,
                               .wants = want_all};
    struct buffer code = {0};
    struct plan plan = {0};
    pe_each_import(pe, note_import, pe);
    if (pe->loaded_bytes < 16 << 20 && pe_find_parts(pe, symbols, 0, &input, &code) &&
        plan_make(&plan, &input))
        pe_describe_trampolines(pe, (uint32_t)input.address, 0, &plan);
    plan_deinit(&plan);
    buffer_deinit(&code);
    buffer_deinit(&input.parts);
    buffer_deinit(&input.landings);
    buffer_deinit(&input.pointers);
}

/* A PE file, as it lies on disk and in memory, or a PDB. */
static void fuzz_pe(struct span input)
{
    struct symbol_table symbols;
    struct buffer text = {0};
    module_file_has_build_id(input, span_of_text("0123456789abcdefghij"));
    module_file_read_symbols(&symbols, input, span_of_text("C:/app.exe"),
                             &(struct file_mapper){map_nothing, NULL});
    look_up_some(&symbols, &text);
    symbol_table_deinit(&symbols);

    pdb_visit_lines(input, note_line, &text);
    struct pe pe = pe_of(input, input.bytes % 2);
    struct pe_section section;
    for (size_t i = 0; pe_section(&pe, i, &section); i++)
        buffer_put(&text, section.name.data, section.name.bytes);
    pe_read_symbols(&pe, &symbols);
    plan_hooks(&pe, &symbols);
    symbol_table_deinit(&symbols);
    buffer_deinit(&text);
}

static void keep_line(void *text, uint64_t offset, struct span file, uint32_t line)
{
    ((struct buffer *)text)->bytes = 0;
    text_encoding_put_utf8(text, file);
    buffer_put_varint(text, offset + line);
}

static void fuzz_map(struct span input)
{
    struct map map;
    struct buffer text = {0};
    if (map_init(&map, input) == MAP_OK) {
        look_up_some(&map.functions, &text);
        map_visit_lines(&map, keep_line, &text);
        write_file("fuzz.map", input);
        run_analyzer(SAMPLE("version2.trc") "\t--symbols\tfuzz.map");
    }
    map_deinit(&map);
    buffer_deinit(&text);
}

/* A symbol of any compiler, mangled or written out. libiberty's output has no bound, so
 * its symbols go only as far as our own code. */
static void fuzz_names(struct span input)
{
    struct buffer name = {0}, text = {0};
    if (span_starts_with(input, "_Z") || span_starts_with(input, "_R")) {
        itanium_rewrite(input, true, &text);
        rust_name_demangle(input, true, &text);
        buffer_deinit(&text);
        return;
    }
    function_name(input, &name);
    function_signature(input, &text);
    short_name(span_of_text(terminated(&name)), strlen(terminated(&name)), NULL, 0, &text);
    buffer_deinit(&name);
    buffer_deinit(&text);
}

static void fuzz_baseline(struct span input)
{
    static const char *const LINES[] = {
        SAMPLE("version2.trc") "\t--diff\tbase\t--fail-if\tcalls>+0%",
        SAMPLE("version2.trc") "\t--diff\tbase\t--by-path\t--format\tjson",
        SAMPLE("version2.trc") "\t--diff\tbase\t--format\tmarkdown",
    };
    write_file("base", input);
    run_analyzer(LINES[input.bytes % COUNT_OF(LINES)]);
}

/* The first line is the name to match. */
static void fuzz_patterns(struct span input)
{
    const char *end = input.bytes ? memchr(input.data, '\n', input.bytes) : NULL;
    struct cursor cursor = cursor_over(input);
    struct span name = cursor_take(&cursor, end ? (size_t)(end - (const char *)input.data) : 0);
    cursor_take(&cursor, end != NULL);
    struct span rest = cursor_take(&cursor, cursor.left);
    struct pattern_list list = {0};
    struct buffer escaped = {0};
    pattern_list_add(&list, rest);
    pattern_list_add_file(&list, rest);
    pattern_escape(&escaped, name);
    pattern_list_add(&list, buffer_span(&escaped));
    pattern_list_match(&list, &(struct pattern_subject){name, name, name, name});
    pattern_list_deinit(&list);
    buffer_deinit(&escaped);
    uint64_t value;
    quantity_parse_duration(name, &value);
    quantity_parse_size(name, &value);
}

static void fuzz_rules(struct span input)
{
    if (!input.bytes || memchr(input.data, '\t', input.bytes))
        return;
    char line[4096];
    snprintf(line, sizeof line, "%s%s\t--fail-if\t%.*s", SAMPLE("version2.trc"),
             memchr(input.data, '+', input.bytes) ? "\t--diff\t" SAMPLE("version2-summary.trc")
                                                  : "",
             (int)input.bytes, (const char *)input.data);
    run_analyzer(line);
}

fuzz_target *fuzz_target_named(const char *name)
{
    static const struct {
        const char *name;
        fuzz_target *run;
    } TARGETS[] = {
        {"trace", fuzz_trace}, {"live", fuzz_live},         {"elf", fuzz_elf},
        {"pe", fuzz_pe},       {"baseline", fuzz_baseline}, {"patterns", fuzz_patterns},
        {"rules", fuzz_rules}, {"map", fuzz_map},           {"names", fuzz_names},
    };
    for (size_t i = 0; i < COUNT_OF(TARGETS); i++)
        if (strcmp(TARGETS[i].name, name) == 0)
            return TARGETS[i].run;
    return NULL;
}
