#include "test/support/reader_support.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/analysis/merge/load.h"

static bool is_ordered(const struct profile *profile, size_t index)
{
    const struct profile_path *path = PATH_AT(profile, index);
    if (path->parent == PROFILE_NONE)
        return path->depth == 0;
    if (path->parent >= index || path->depth != PATH_AT(profile, path->parent)->depth + 1)
        return false;
    size_t above = index - 1;
    while (PATH_AT(profile, above)->depth >= path->depth)
        above = PATH_AT(profile, above)->parent;
    return above == path->parent;
}

/* One assertion for all paths, since each costs Criterion a message between processes. */
void check_profile(const struct profile *profile)
{
    struct profile_totals *below = calloc(profile->path_count + 1, sizeof *below);
    size_t wrong = below ? 0 : 1;
    for (size_t i = profile->path_count; below && i-- > 0;) {
        const struct profile_path *path = PATH_AT(profile, i);
        wrong += !is_ordered(profile, i) || path->function >= profile->function_count ||
                 path->inclusive.raw_ns != path->exclusive.raw_ns + below[i].raw_ns ||
                 path->inclusive.net_ns != path->exclusive.net_ns + below[i].net_ns ||
                 path->inclusive.waiting_ns != path->exclusive.waiting_ns + below[i].waiting_ns ||
                 path->exclusive.net_ns > path->exclusive.raw_ns ||
                 path->exclusive.waiting_ns > path->exclusive.net_ns ||
                 path->untimed_calls > path->calls || path->labels >= profile->labels_count ||
                 (path->parent < i && path->labels != PATH_AT(profile, path->parent)->labels);
        if (path->parent < i) {
            below[path->parent].raw_ns += path->inclusive.raw_ns;
            below[path->parent].net_ns += path->inclusive.net_ns;
            below[path->parent].waiting_ns += path->inclusive.waiting_ns;
        }
    }
    free(below);
    cr_assert_eq(wrong, 0, "%zu paths are inconsistent", wrong);
    cr_assert(profile->complete || profile->warning_count, "incomplete without a warning");
}

struct profile *load_with(const char *const *names, size_t count, struct profile_options options)
{
    struct profile_error error;
    struct profile *profile = profile_load(names, count, &options, &error);
    cr_assert_not_null(profile, "%s", error.message);
    check_profile(profile);
    return profile;
}

struct profile *load_names(const char *const *names, size_t count, unsigned workers)
{
    return load_with(names, count, (struct profile_options){.workers = workers});
}

void expect_refusal(const char *name, struct profile_options options, enum profile_failure failure,
                    const char *part)
{
    struct profile_error error;
    cr_assert_null(profile_load(&name, 1, &options, &error), "no failure for '%s'", part);
    cr_expect(error.failure == failure && strstr(error.message, part), "%s", error.message);
}

struct profile *load_name(const char *name)
{
    return load_names(&name, 1, 2);
}

struct profile *load_built(struct trace_builder *builder)
{
    return load_name(builder_save(builder));
}

struct profile *end_and_load(struct trace_builder *builder)
{
    builder_end(builder);
    struct profile *profile = load_built(builder);
    builder_destroy(builder);
    return profile;
}

static const struct profile_path *find_path(const struct profile *profile, uint32_t labels,
                                            const char *symbols)
{
    enum { COPIES = 64 };
    static struct profile_path copies[COPIES];
    static size_t next;
    uint32_t parent = PROFILE_NONE;
    const char *rest = symbols;
    for (uint32_t i = 0; i < profile->path_count; i++) {
        const struct profile_path *path = PATH_AT(profile, i);
        struct span name = {rest, strcspn(rest, "/")};
        if (path->parent != parent || path->labels != labels ||
            !span_equal(name, span_of_text(profile->functions[path->function].symbol)))
            continue;
        if (!rest[name.bytes])
            return profile_read_path(profile, i, &copies[next++ % COPIES]);
        rest += name.bytes + 1;
        parent = i;
    }
    cr_assert_fail("no path %s", symbols);
    abort();
}

const struct profile_path *path_named(const struct profile *profile, const char *symbols)
{
    return find_path(profile, 0, symbols);
}

const struct profile_path *labelled_path(const struct profile *profile, const char *value,
                                         const char *symbols)
{
    for (uint32_t i = 1; value && i < profile->labels_count; i++)
        if (profile->labels[i].count == 1 && strcmp(profile->labels[i].values[0], value) == 0)
            return find_path(profile, i, symbols);
    return find_path(profile, value ? PROFILE_NONE : 0, symbols);
}

bool is_path(const struct profile *profile, uint32_t index, const struct profile_path *path)
{
    const struct profile_path *other = PATH_AT(profile, index);
    return other->parent == path->parent && other->function == path->function &&
           other->labels == path->labels;
}

struct profile_selection window_of(uint64_t from_ns, uint64_t to_ns)
{
    return (struct profile_selection){.from = {MOMENT_SINCE_START, from_ns},
                                      .to = {MOMENT_SINCE_START, to_ns}};
}

bool has_warning(const struct profile *profile, const char *part)
{
    for (size_t i = 0; i < profile->warning_count; i++)
        if (strstr(profile->warnings[i], part))
            return true;
    return false;
}

size_t chunk_offset(const struct trace_builder *builder, enum chunk_kind kind, size_t index)
{
    const struct buffer *out = &builder->writer.out;
    struct chunk_header header;
    size_t offset = FILE_HEADER_BYTES;
    for (; offset < out->bytes && chunk_header_read(out->data + offset, &header);
         offset += CHUNK_HEADER_BYTES + header.stored_bytes)
        if (header.kind == kind && index-- == 0)
            return offset;
    cr_assert_fail("no such chunk");
    abort();
}

void put_raw_events(struct trace_builder *builder, const uint16_t *symbols, const uint8_t *times,
                    size_t count, struct span arguments, uint64_t entries_and_exits)
{
    struct span streams[] = {{symbols, count * sizeof *symbols}, {times, count}, arguments};
    struct buffer payload = {0};
    buffer_put(&payload, (uint8_t[EVENTS_HEADER_BYTES]){0}, EVENTS_HEADER_BYTES);
    fixed_store(payload.data, count, 4);
    fixed_store(payload.data + 4, arguments.bytes, 4);
    for (size_t i = 0; i < 3; i++) {
        size_t bound = ZSTD_compressBound(streams[i].bytes);
        size_t bytes = ZSTD_compress(buffer_reserve(&payload, bound), bound, streams[i].data,
                                     streams[i].bytes, 1);
        cr_assert(!ZSTD_isError(bytes));
        payload.bytes += bytes;
        fixed_store(payload.data + 8 + 4 * i, bytes, 4);
    }
    chunk_write(&builder->writer, CHUNK_EVENTS, buffer_span(&payload), entries_and_exits, NULL);
    buffer_deinit(&payload);
}

struct scratch scratch_create(void)
{
    struct scratch scratch = {0};
    const char *directory = getenv("TMPDIR");
    snprintf(scratch.path, sizeof scratch.path, "%s/reader-XXXXXX",
             directory && *directory ? directory : "/tmp");
    cr_assert_not_null(mkdtemp(scratch.path));
    return scratch;
}

const char *scratch_path(struct scratch *scratch, const char *name)
{
    char *path;
    if (asprintf(&path, "%s/%s", scratch->path, name) < 0)
        abort();
    buffer_put(&scratch->names, (const void *)&path, sizeof path);
    return path;
}

const char *scratch_write(struct scratch *scratch, const char *name, struct span contents)
{
    const char *path = scratch_path(scratch, name);
    remove(path);
    builder_write_file(path, contents);
    return path;
}

void scratch_remove(struct scratch *scratch)
{
    char **paths = (void *)scratch->names.data;
    for (size_t i = scratch->names.bytes / sizeof *paths; i-- > 0;) {
        remove(paths[i]);
        free(paths[i]);
    }
    buffer_deinit(&scratch->names);
    cr_expect_eq(remove(scratch->path), 0);
}

struct filled_pipe fill_pipe(struct span contents)
{
    int ends[2];
    cr_assert_eq(pipe2(ends, O_NONBLOCK), 0);
    cr_assert_eq(write(ends[1], contents.data, contents.bytes), (ssize_t)contents.bytes);
    close(ends[1]);
    struct filled_pipe filled = {.descriptor = ends[0]};
    snprintf(filled.name, sizeof filled.name, "/dev/fd/%d", ends[0]);
    return filled;
}

uint64_t random_below(uint64_t *state, uint64_t limit)
{
    uint64_t mixed = *state += 0x9e3779b97f4a7c15u;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9u;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebu;
    return (mixed ^ mixed >> 31) % limit;
}
