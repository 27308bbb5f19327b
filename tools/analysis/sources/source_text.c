#include "tools/analysis/sources/source_text.h"

#include <ctype.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/analysis/base/recorded_path.h"
#include "tools/analysis/base/regular_file.h"
#include "tools/analysis/sources/debug_info/checksums.h"
#include "tools/platform/clock.h"

enum { TAB_COLUMNS = 4, MAX_LINE_BYTES = 400 };

struct source_file {
    enum text_state state;
    struct span text;
    struct buffer line_starts; /* a size_t for each line, and one for the end */
};

struct source_module {
    struct binary binary;
    struct checksums *checksums; /* NULL if the binary is not open */
    uint64_t built_ns;
};

void source_texts_init(struct source_texts *texts, struct symbolizer *symbolizer)
{
    *texts = (struct source_texts){
        .symbolizer = symbolizer,
        .files = KEYED_TABLE_OF(struct source_file),
        .modules = KEYED_TABLE_OF(struct source_module),
    };
}

void source_texts_deinit(struct source_texts *texts)
{
    for (size_t i = 0; i < texts->files.count; i++) {
        struct source_file *file = keyed_table_item(&texts->files, i);
        if (file->text.data)
            regular_file_unmap(file->text);
        buffer_deinit(&file->line_starts);
    }
    for (size_t i = 0; i < texts->modules.count; i++) {
        struct source_module *module = keyed_table_item(&texts->modules, i);
        if (module->checksums) {
            checksums_close(module->checksums);
            binary_close(&module->binary);
        }
    }
    keyed_table_deinit(&texts->files);
    keyed_table_deinit(&texts->modules);
    buffer_deinit(&texts->lines);
}

static uint64_t written_ns(int descriptor)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0 || status.st_mtim.tv_sec < 0)
        return 0;
    return (uint64_t)status.st_mtim.tv_sec * NS_PER_S + (uint64_t)status.st_mtim.tv_nsec;
}

/* Returns the latest time at which a module can have been built. The file's own time may be that of
 * a later copy, but the build must have come before the last traced run started. */
static uint64_t latest_build_ns(const struct profile *profile, int descriptor)
{
    uint64_t built_ns = written_ns(descriptor), started_ns = 0;
    for (size_t i = 0; i < profile->process_count; i++)
        if (profile->processes[i].start_wall_ns > started_ns)
            started_ns = profile->processes[i].start_wall_ns;
    return started_ns && started_ns < built_ns ? started_ns : built_ns;
}

static const struct source_module *module_of(struct source_texts *texts, uint32_t function)
{
    const struct profile *profile = texts->symbolizer->profile;
    size_t known = texts->modules.count;
    struct source_module *module =
        keyed_table_put(&texts->modules, KEY_OF_ID(profile->functions[function].module));
    if (module && texts->modules.count > known &&
        symbolizer_open_binary(texts->symbolizer, function, &module->binary)) {
        module->built_ns = latest_build_ns(profile, module->binary.descriptor);
        module->checksums = checksums_open(&module->binary);
        if (!module->checksums)
            binary_close(&module->binary);
    }
    return module;
}

static void index_lines(struct source_file *file)
{
    const char *text = file->text.data;
    for (size_t at = 0;;) {
        buffer_put(&file->line_starts, &at, sizeof at);
        if (at == file->text.bytes)
            return;
        const char *end = memchr(text + at, '\n', file->text.bytes - at);
        at = end ? (size_t)(end - text) + 1 : file->text.bytes;
    }
}

static void read_file(struct source_texts *texts, uint32_t function, struct source_file *file)
{
    struct symbolizer *symbolizer = texts->symbolizer;
    const struct source_module *module = module_of(texts, function);
    symbolizer->failed |= !module;
    const char *path = symbolizer_source_path(symbolizer, function);
    bool is_mapped = path != symbolizer_locate(symbolizer, function)->file;
    int descriptor = module ? regular_file_open(is_mapped ? path : recorded_path_here(path)) : -1;
    if (descriptor < 0)
        return;
    file->text = regular_file_map(descriptor);
    file->state = written_ns(descriptor) > module->built_ns ? TEXT_NEWER : TEXT_OLDER;
    close(descriptor);
    if (!file->text.data) {
        file->state = TEXT_UNREADABLE;
        return;
    }
    index_lines(file);
    symbolizer->failed |= file->line_starts.failed;

    enum checksum_verdict verdict =
        module->checksums
            ? checksum_check(module->checksums, symbolizer->profile->functions[function].offset,
                             symbolizer_locate(symbolizer, function)->file, file->text)
            : CHECKSUM_ABSENT;
    if (verdict != CHECKSUM_ABSENT)
        file->state = verdict == CHECKSUM_EQUAL ? TEXT_VERIFIED : TEXT_CHANGED;
}

/* The key includes the module, because two modules may have been built from different versions of
 * one header. */
static const struct source_file *file_of(struct source_texts *texts, uint32_t function)
{
    struct symbolizer *symbolizer = texts->symbolizer;
    struct buffer key = {0};
    buffer_put_varint(&key, symbolizer->profile->functions[function].module);
    append(&key, symbolizer_locate(symbolizer, function)->file);
    size_t known = texts->files.count;
    struct source_file *file =
        key.failed ? NULL : keyed_table_put(&texts->files, buffer_span(&key));
    buffer_deinit(&key);
    symbolizer->failed |= !file;
    if (file && texts->files.count > known)
        read_file(texts, function, file);
    return file;
}

static void put_line(struct buffer *out, const char *line, size_t bytes)
{
    size_t start = out->bytes;
    while (bytes && isspace((uint8_t)line[bytes - 1]))
        bytes--;
    for (size_t i = 0; i < bytes && i < MAX_LINE_BYTES; i++) {
        if (line[i] == '\t')
            append_repeated(out, " ", TAB_COLUMNS - (out->bytes - start) % TAB_COLUMNS);
        else if (line[i] == '\0')
            append(out, "\\x00");
        else
            buffer_put(out, &line[i], 1);
    }
    append(out, bytes > MAX_LINE_BYTES ? " [...]" : "");
    buffer_put(out, "", 1);
}

/* A function that fits on one line ends there. Any other ends at a closing brace that is indented
 * no further than its first line. Counting braces instead would go wrong at every #if. */
static bool ends_function(const char *line, bool is_first, size_t first_indent)
{
    size_t indent = strspn(line, " ");
    const char *closing = strrchr(line, '}'), *opening = strrchr(line, '{');
    if (indent > first_indent || !closing || (opening && opening > closing))
        return false;
    if (line[indent] == '}' || line[indent] == '{')
        return true;
    const char *after = closing + 1 + strspn(closing + 1, "; ");
    return is_first && (*after == '\0' || *after == '/');
}

struct source_excerpt source_text_of(struct source_texts *texts, uint32_t function,
                                     size_t max_lines)
{
    struct symbolizer *symbolizer = texts->symbolizer;
    const struct source_file *file =
        symbolizer_source_path(symbolizer, function) ? file_of(texts, function) : NULL;
    size_t first = symbolizer_locate(symbolizer, function)->line;
    if (!file || file->state == TEXT_UNREADABLE || symbolizer->failed || first-- == 0)
        return (struct source_excerpt){.state = TEXT_UNREADABLE};
    const size_t *starts = (const size_t *)file->line_starts.data;
    size_t line_count = file->line_starts.bytes / sizeof *starts - 1;
    if (first >= line_count)
        return (struct source_excerpt){.state = TEXT_CHANGED};

    struct source_excerpt excerpt = {.state = file->state, .is_cut = true};
    struct buffer *lines = &texts->lines;
    lines->bytes = 0;
    for (size_t i = first; excerpt.is_cut && excerpt.line_count < max_lines; i++) {
        size_t at = lines->bytes;
        put_line(lines, (const char *)file->text.data + starts[i], starts[i + 1] - starts[i]);
        if (lines->failed) {
            symbolizer->failed = true;
            return (struct source_excerpt){.state = TEXT_UNREADABLE};
        }
        excerpt.lines = (const char *)lines->data;
        excerpt.line_count++;
        excerpt.is_cut = i + 1 < line_count &&
                         !ends_function(excerpt.lines + at, i == first, strspn(excerpt.lines, " "));
    }
    return excerpt;
}
