#include "tools/analysis/sources/debug_info/addr2line.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/array.h"
#include "core/base/cursor.h"
#include "tools/analysis/base/append.h"
#include "tools/analysis/base/regular_file.h"
#include "tools/analysis/sources/debug_info/child_program.h"
#include "tools/platform/system.h"

/* Each prints an address, and then a line FILE:LINE for each function that was inlined there. The
 * last is of the function itself. */
static const char *const READERS[][4] = {
    {"llvm-symbolizer", "--inlines", "--output-style=GNU", "--functions=none"},
    {"addr2line", "--inlines"},
    {"x86_64-w64-mingw32-addr2line", "--inlines"},
};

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
    /* Without a line, addr2line gives what the symbol table says of a file. */
    return !colon || !line || source_lines_answer(lookup, query, (struct span){text, colon}, line);
}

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

/* `missing` is the status for a reader that is not installed. */
static enum source_status ask(const struct source_lookup *lookup, const char *const reader[4],
                              struct span addresses, enum source_status missing)
{
    char file_option[PATH_MAX + sizeof "--exe="];
    snprintf(file_option, sizeof file_option, "--exe=%s", lookup->binary->path);
    const char *arguments[] = {reader[0], file_option, "--addresses", reader[1],
                               reader[2], reader[3],   NULL};
    int input = system_create_temporary();
    int output = system_create_temporary();
    enum source_status status = SOURCE_NO_TEMPORARY_FILE;
    if (input >= 0 && output >= 0 && regular_file_write(input, 0, addresses) == 0 &&
        lseek(input, 0, SEEK_SET) == 0) {
        enum child_outcome outcome = child_program_run(arguments, input, output);
        struct span answers =
            outcome == CHILD_SUCCEEDED ? regular_file_map(output) : (struct span){0};
        status = outcome == CHILD_MISSING     ? missing
                 : outcome == CHILD_NO_MEMORY ? SOURCE_NO_MEMORY
                                              : read_answers(lookup, answers);
        regular_file_unmap(answers);
    }
    if (input >= 0)
        close(input);
    if (output >= 0)
        close(output);
    return status;
}

enum source_status addr2line_find(const struct source_lookup *lookup, uint64_t base)
{
    struct buffer addresses = {0};
    for (size_t i = 0; i < lookup->count; i++)
        append_format(&addresses, "0x%" PRIx64 "\n", base + lookup->queries[i].offset);
    enum source_status status = addresses.failed ? SOURCE_NO_MEMORY : SOURCE_NO_DWARF_READER;
    for (size_t i = 0; i < COUNT_OF(READERS); i++)
        if (status == SOURCE_NO_DWARF_READER || status == SOURCE_UNREADABLE)
            status = ask(lookup, READERS[i], buffer_span(&addresses), status);
    buffer_deinit(&addresses);
    return status;
}
