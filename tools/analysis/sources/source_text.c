#include "tools/analysis/sources/source_text.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/names/pattern.h"
#include "tools/analysis/base/recorded_path.h"
#include "tools/analysis/base/regular_file.h"
#include "tools/analysis/sources/debug_info/checksums.h"
#include "tools/analysis/sources/debug_info/source_lines.h"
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

static bool has_code(const struct profile *profile, uint32_t function)
{
    return !(profile->functions[function].flags & FUNCTION_DECLARED);
}

/* A function without machine code of its own reaches at least as far as its samples. */
static void take_sampled_lines(struct source_texts *texts, const struct profile *profile)
{
    for (size_t i = 0; i < profile->line_count; i++) {
        uint32_t function = profile->lines[i].function;
        const struct profile_function *place = &profile->functions[profile->lines[i].place];
        if (!has_code(profile, function) && place->offset > texts->last_lines[function] &&
            strcmp(place->unit, profile->functions[function].unit) == 0)
            texts->last_lines[function] = (uint32_t)place->offset;
    }
}

void source_texts_init(struct source_texts *texts, struct symbolizer *symbolizer)
{
    *texts = (struct source_texts){
        .symbolizer = symbolizer,
        .files = KEYED_TABLE_OF(struct source_file),
        .modules = KEYED_TABLE_OF(struct source_module),
        .last_lines = calloc(symbolizer->profile->function_count + 1, sizeof *texts->last_lines),
    };
    symbolizer->failed |= !texts->last_lines;
    if (texts->last_lines)
        take_sampled_lines(texts, symbolizer->profile);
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
    free(texts->last_lines);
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
static uint64_t latest_build_ns(const struct profile *profile, uint64_t built_ns)
{
    uint64_t started_ns = 0;
    for (size_t i = 0; i < profile->process_count; i++)
        if (profile->processes[i].start_wall_ns > started_ns)
            started_ns = profile->processes[i].start_wall_ns;
    return started_ns && started_ns < built_ns ? started_ns : built_ns;
}

static bool is_constructor(const char *name)
{
    char room[PATTERN_BARE_NAME_BYTES];
    struct span bare = pattern_bare_name(span_of_text(name), room);
    bare = bare.bytes ? bare : span_of_text(name);
    const char *text = bare.data, *colon = memrchr(text, ':', bare.bytes);
    size_t bytes = colon ? bare.bytes - (size_t)(colon + 1 - text) : 0;
    return colon && bare.bytes >= 2 * bytes + 2 && memcmp(colon - 1 - bytes, colon + 1, bytes) == 0;
}

static void find_last_lines(struct source_texts *texts, uint32_t module,
                            const struct binary *binary)
{
    struct symbolizer *symbolizer = texts->symbolizer;
    struct profile *profile = symbolizer->profile;
    struct source_lookup lookup = {binary, profile,
                                   calloc(profile->function_count, sizeof *lookup.queries),
                                   .wants_last_lines = true};
    for (uint32_t i = 0; lookup.queries && i < profile->function_count; i++)
        if (profile->functions[i].module == module && has_code(profile, i))
            lookup.queries[lookup.count++] = (struct source_query){
                profile->functions[i].offset, i,
                .is_constructor = is_constructor(symbolizer->entries[i].name)};
    symbolizer->failed |=
        !lookup.queries || !texts->last_lines || source_lines_find(&lookup) == SOURCE_NO_MEMORY;
    for (size_t i = 0; !symbolizer->failed && i < lookup.count; i++)
        texts->last_lines[lookup.queries[i].function] = lookup.queries[i].last_line;
    free(lookup.queries);
}

static const struct source_module *module_of(struct source_texts *texts, uint32_t function)
{
    const struct profile *profile = texts->symbolizer->profile;
    size_t known = texts->modules.count;
    struct source_module *module =
        keyed_table_put(&texts->modules, KEY_OF_ID(profile->functions[function].module));
    if (!module || texts->modules.count == known)
        return module;
    module->built_ns = latest_build_ns(profile, UINT64_MAX);
    if (symbolizer_open_binary(texts->symbolizer, function, &module->binary)) {
        find_last_lines(texts, profile->functions[function].module, &module->binary);
        module->built_ns = latest_build_ns(profile, written_ns(module->binary.descriptor));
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
        module->checksums && has_code(symbolizer->profile, function)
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

    size_t last = texts->last_lines[function], end = last > first ? last : first + 1;
    end = end < line_count ? end : line_count;
    struct source_excerpt excerpt = {
        .state = file->state, .is_cut = end - first > max_lines, .has_end = last > 0};
    excerpt.line_count = excerpt.is_cut ? max_lines : end - first;
    texts->lines.bytes = 0;
    for (size_t i = first; i < first + excerpt.line_count; i++)
        put_line(&texts->lines, (const char *)file->text.data + starts[i],
                 starts[i + 1] - starts[i]);
    excerpt.lines = (const char *)texts->lines.data;
    symbolizer->failed |= texts->lines.failed;
    return symbolizer->failed ? (struct source_excerpt){.state = TEXT_UNREADABLE} : excerpt;
}
