/* Asks llvm-symbolizer or addr2line for the lines of functions, and parses what it prints. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/cursor.h"
#include "core/objects/module_file.h"
#include "tools/analysis/base/append.h"
#include "tools/analysis/base/regular_file.h"
#include "tools/analysis/sources/debug_info/child_program.h"
#include "tools/analysis/sources/debug_info/line_readers.h"
#include "tools/platform/system.h"

/* A function is asked about at this many places, and then at each of its last bytes. */
enum { PROBES = 32, LAST_BYTES = 8 };

static struct span take_line(struct cursor *text)
{
    const uint8_t *end = memchr(text->at, '\n', text->left);
    struct span line = cursor_take(text, end ? (size_t)(end - text->at) : text->left);
    cursor_take(text, end != NULL);
    return line;
}

static bool answer(const struct source_lookup *lookup, size_t query, struct span place)
{
    const char *text = place.data;
    size_t colon = place.bytes;
    while (colon && text[--colon] != ':')
        continue;
    uint64_t line = 0;
    for (size_t i = colon + 1; i < place.bytes && text[i] >= '0' && text[i] <= '9'; i++)
        line = line * 10 + (uint64_t)(text[i] - '0');
    /* When addr2line knows no line, the file that it prints is only a guess from the symbol
     * table. */
    return !colon || !line || source_lines_answer(lookup, query, (struct span){text, colon}, line);
}

/* The output has each address on a line of its own, followed by one FILE:LINE for each function
 * that was inlined there. The last FILE:LINE is that of the function itself, so it prevails. */
static enum source_status read_answers(const struct source_lookup *lookup, struct span output)
{
    size_t seen = 0;
    for (struct cursor text = cursor_over(output); text.left;) {
        struct span line = take_line(&text);
        if (line.bytes && !memchr(line.data, ':', line.bytes))
            seen += span_equal(span_slice(line, 0, 2), span_of_text("0x"));
        else if (seen && seen <= lookup->count && !answer(lookup, seen - 1, line))
            return SOURCE_NO_MEMORY;
    }
    return seen == lookup->count ? SOURCE_OK : SOURCE_UNREADABLE;
}

/* LLVM's toolchains come with the one program and GNU's with the other. */
static enum child_outcome run_reader(const char *path, int input, int output)
{
    char file[PATH_MAX + sizeof "--exe="];
    snprintf(file, sizeof file, "--exe=%s", path);
    const char *llvm[] = {
        "llvm-symbolizer",  file, "--addresses", "--inlines", "--output-style=GNU",
        "--functions=none", NULL};
    const char *gnu[] = {"addr2line", file, "--addresses", "--inlines", NULL};
    enum child_outcome outcome = child_program_run(llvm, input, output);
    return outcome == CHILD_MISSING ? child_program_run(gnu, input, output) : outcome;
}

static enum source_status ask(const struct source_lookup *lookup, int input, int output)
{
    enum child_outcome outcome = run_reader(lookup->binary->path, input, output);
    if (outcome == CHILD_MISSING || outcome == CHILD_NO_MEMORY)
        return outcome == CHILD_MISSING ? SOURCE_NO_DWARF_READER : SOURCE_NO_MEMORY;
    struct span answers = outcome == CHILD_SUCCEEDED ? regular_file_map(output) : (struct span){0};
    enum source_status status = read_answers(lookup, answers);
    regular_file_unmap(answers);
    return status;
}

/* The addresses and the answers pass through temporary files. With pipes, each side could wait for
 * the other to read. */
static enum source_status find_lines(const struct source_lookup *lookup, uint64_t base)
{
    struct buffer addresses = {0};
    for (size_t i = 0; i < lookup->count; i++)
        append_format(&addresses, "0x%" PRIx64 "\n", base + lookup->queries[i].offset);
    int input = system_create_temporary();
    int output = system_create_temporary();
    enum source_status status = addresses.failed ? SOURCE_NO_MEMORY : SOURCE_NO_TEMPORARY_FILE;
    if (!addresses.failed && input >= 0 && output >= 0 &&
        regular_file_write(input, 0, buffer_span(&addresses)) == 0 &&
        lseek(input, 0, SEEK_SET) == 0)
        status = ask(lookup, input, output);
    if (input >= 0)
        close(input);
    if (output >= 0)
        close(output);
    buffer_deinit(&addresses);
    return status;
}

static void add_probes(struct buffer *probes, const struct symbol *function, uint32_t query)
{
    uint64_t stride = function->bytes / PROBES + 1;
    for (uint64_t at = 0; at < function->bytes;
         at += at + stride + LAST_BYTES < function->bytes ? stride : 1)
        buffer_put(probes,
                   &(struct source_query){.offset = function->offset + at, .function = query},
                   sizeof(struct source_query));
}

/* These programs do not print the line table, so they are asked about places all over each
 * function. The result may fall short of the function's end, but never lies beyond it. */
static enum source_status find_last_lines(const struct source_lookup *lookup, uint64_t base)
{
    struct symbol_table symbols = {0};
    struct buffer list = {0};
    list.failed =
        !module_file_read_symbols(&symbols, lookup->binary->image, (struct span){0}, NULL);
    struct symbol function;
    for (uint32_t i = 0; i < lookup->count; i++)
        if (symbol_table_at(&symbols, lookup->queries[i].offset, &function, NULL))
            add_probes(&list, &function, i);
    struct source_lookup probes = *lookup;
    probes.queries = (struct source_query *)(void *)list.data;
    probes.count = list.bytes / sizeof *probes.queries;
    enum source_status status = list.failed ? SOURCE_NO_MEMORY : find_lines(&probes, base);
    for (size_t i = 0; status == SOURCE_OK && i < probes.count; i++) {
        const struct source_query *probe = &probes.queries[i];
        if (!source_lines_extend(&lookup->queries[probe->function], span_of_text(probe->file),
                                 probe->line))
            status = SOURCE_NO_MEMORY;
    }
    symbol_table_deinit(&symbols);
    buffer_deinit(&list);
    return status;
}

enum source_status addr2line_find(const struct source_lookup *lookup, uint64_t base)
{
    enum source_status status = find_lines(lookup, base);
    return status == SOURCE_OK && lookup->wants_last_lines ? find_last_lines(lookup, base) : status;
}
