#include "core/objects/dwarf_files.h"

#include "core/base/array.h"
#include "core/base/memory.h"
#include "core/base/path.h"
#include "core/objects/elf.h"
#include "core/objects/elf_sections.h"

#define SYSTEM_FOLDER "/usr/lib/debug"

enum { COMPRESSED_BY_ZSTD = 2 };

struct opened_file {
    struct span mapped; /* empty for the module itself */
    struct dwarf_file dwarf;
    struct span unpacked[DWARF_SECTIONS];
};

static struct span section_of(struct span image, const char *name)
{
    struct elf_section section = {0};
    elf_find_section(image, name, &section);
    return section.bytes;
}

/* .debug_sup has a version, a flag, a name and a checksum. */
static struct span name_in_supplement_link(struct span link, struct span *checksum)
{
    struct span name = span_text_at(link, 3);
    struct cursor rest = cursor_over(span_from(link, 3 + name.bytes + 1));
    *checksum = cursor_string(&rest);
    return name;
}

static bool has_id(struct span image, struct span id)
{
    struct span checksum;
    name_in_supplement_link(section_of(image, ".debug_sup"), &checksum);
    return span_equal(elf_build_id(image), id) || span_equal(checksum, id);
}

struct search {
    const struct file_mapper *mapper;
    struct span id; /* empty if any file will do */
    struct span found;
    struct buffer path; /* of the latest try, terminated */
};

#define TRY_PATH(search, ...)                                                                      \
    try_path(search, (const struct span[]){__VA_ARGS__},                                           \
             COUNT_OF(((const struct span[]){__VA_ARGS__})))

static bool try_path(struct search *search, const struct span *parts, size_t count)
{
    search->path.bytes = 0;
    for (size_t i = 0; i < count; i++)
        buffer_put(&search->path, parts[i].data, parts[i].bytes);
    buffer_put(&search->path, "", 1);
    struct span file = search->path.failed ? (struct span){0}
                                           : search->mapper->map((const char *)search->path.data);
    if (file.bytes && search->id.bytes && !has_id(file, search->id))
        search->mapper->unmap(file);
    else
        search->found = file;
    return search->found.bytes;
}

static bool try_build_id(struct search *search)
{
    struct buffer name = {0};
    for (size_t i = 0; i < search->id.bytes; i++) {
        uint64_t byte = span_fixed(search->id, i, 1);
        const char digits[] = {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16], '/'};
        buffer_put(&name, digits, i ? 2 : 3);
    }
    bool is_found = TRY_PATH(search, span_of_text(SYSTEM_FOLDER "/.build-id/"), buffer_span(&name),
                             span_of_text(".debug"));
    buffer_deinit(&name);
    return is_found;
}

/* With its last slash. */
static struct span folder_of(struct span path)
{
    return (struct span){path.data, path.bytes - path_base(path).bytes};
}

static bool try_from_folder(struct search *search, struct span folder, struct span name)
{
    return span_starts_with(name, "/") || !folder.bytes
               ? TRY_PATH(search, name)
               : TRY_PATH(search, folder, span_of_text("/"), name);
}

struct span dwarf_files_map_separate(struct span image, struct span path,
                                     const struct file_mapper *mapper, struct buffer *found)
{
    struct search search = {mapper, .id = elf_build_id(image)};
    struct span link = span_text_at(section_of(image, ".gnu_debuglink"), 0);
    struct span folder = folder_of(path);
    bool is_found =
        search.id.bytes &&
        (try_build_id(&search) ||
         (link.bytes && ((!span_equal(link, path_base(path)) && TRY_PATH(&search, folder, link)) ||
                         TRY_PATH(&search, folder, span_of_text(".debug/"), link) ||
                         TRY_PATH(&search, span_of_text(SYSTEM_FOLDER), folder, link))));
    if (is_found && found)
        buffer_put(found, search.path.data, search.path.bytes - 1);
    buffer_deinit(&search.path);
    return search.found;
}

static void free_unpacked(struct span *unpacked)
{
    if (unpacked->data)
        memory_resize((void *)unpacked->data, unpacked->bytes, 0);
    *unpacked = (struct span){0};
}

/* A section whose name begins with .zdebug has "ZLIB" and a big-endian size in front. */
static struct span unpack(const struct dwarf_visitor *visitor, struct span section, bool is_old)
{
    bool is_zstd = !is_old && span_fixed(section, 0, 4) == COMPRESSED_BY_ZSTD;
    uint64_t bytes = is_old ? __builtin_bswap64(span_fixed(section, 4, 8))
                            : span_fixed(section, offsetof(Elf64_Chdr, ch_size), 8);
    void *room = bytes && bytes <= UINT32_MAX ? memory_resize(NULL, 0, bytes) : NULL;
    struct span unpacked = {room, room ? bytes : 0};
    if (room && !visitor->unpack(is_zstd, span_from(section, is_old ? 12 : sizeof(Elf64_Chdr)),
                                 room, bytes))
        free_unpacked(&unpacked);
    return unpacked;
}

static void open_image(struct opened_file *file, struct span image,
                       const struct dwarf_visitor *visitor)
{
    file->dwarf = dwarf_file_of(image);
    struct sections sections = sections_of(image);
    Elf64_Shdr header;
    for (uint64_t i = 0; section_header(&sections, i, &header); i++) {
        struct span name = section_name(&sections, &header);
        enum dwarf_section kind = dwarf_section_named(name);
        bool is_old = span_starts_with(name, ".z");
        if (kind == DWARF_SECTIONS || !(is_old || header.sh_flags & SHF_COMPRESSED))
            continue;
        free_unpacked(&file->unpacked[kind]);
        file->dwarf.sections[kind] = file->unpacked[kind] =
            unpack(visitor, section_bytes(&sections, i), is_old);
    }
}

static struct opened_file open_found(struct search *search, const struct dwarf_visitor *visitor)
{
    struct opened_file file = {.mapped = search->found};
    open_image(&file, file.mapped, visitor);
    buffer_deinit(&search->path);
    return file;
}

static void close_file(struct opened_file *file, const struct dwarf_visitor *visitor)
{
    for (size_t kind = 0; kind < DWARF_SECTIONS; kind++)
        free_unpacked(&file->unpacked[kind]);
    if (file->mapped.bytes)
        visitor->mapper->unmap(file->mapped);
}

static struct opened_file open_supplement(struct span image, struct span path,
                                          const struct dwarf_visitor *visitor)
{
    struct span link = section_of(image, ".gnu_debugaltlink"), name = span_text_at(link, 0);
    struct search search = {visitor->mapper, .id = span_from(link, name.bytes + 1)};
    if (!link.bytes)
        name = name_in_supplement_link(section_of(image, ".debug_sup"), &search.id);
    if (search.id.bytes && !try_from_folder(&search, folder_of(path), name))
        try_build_id(&search);
    return open_found(&search, visitor);
}

/* Narrows a package to the parts of one unit, as its index has them. DWARF 5 describes the index in
 * 7.3.5, and version 2 of it is GNU's. */
static bool find_in_package(struct span index, uint64_t id, struct dwarf_file *package)
{
    enum { HEADER_BYTES = 16, SECTION_IDS = 9 };
    static const uint8_t KINDS[2][SECTION_IDS] = {
        {[1] = DWARF_INFO + 1, [3] = DWARF_ABBREV + 1, [5] = DWARF_LOC + 1, DWARF_STR_OFFSETS + 1},
        {[1] = DWARF_INFO + 1,
         [3] = DWARF_ABBREV + 1,
         [5] = DWARF_LOCLISTS + 1,
         DWARF_STR_OFFSETS + 1,
         [8] = DWARF_RNGLISTS + 1}};
    uint64_t columns = span_fixed(index, 4, 4), rows = span_fixed(index, 8, 4);
    uint64_t slots = span_fixed(index, 12, 4), row = 0;
    if (slots > index.bytes || columns > SECTION_IDS)
        return false;
    for (uint64_t i = 0, slot = id; i < slots && !row; i++, slot += id >> 32 | 1)
        if (span_fixed(index, HEADER_BYTES + 8 * (slot % slots), 8) == id)
            row = span_fixed(index, HEADER_BYTES + 8 * slots + 4 * (slot % slots), 4);
    struct span table = span_from(index, HEADER_BYTES + 12 * slots);
    for (uint64_t column = 0; row && column < columns; column++) {
        uint64_t section_id = span_fixed(table, 4 * column, 4);
        unsigned kind =
            section_id < SECTION_IDS ? KINDS[span_fixed(index, 0, 2) >= 5][section_id] : 0;
        if (kind--)
            package->sections[kind] = span_slice(
                package->sections[kind], span_fixed(table, 4 * (row * columns + column), 4),
                span_fixed(table, 4 * ((rows + row) * columns + column), 4));
    }
    return row != 0;
}

static bool visit_split_unit(const struct dwarf_unit *skeleton, struct dwarf_file file,
                             const struct dwarf_visitor *visitor)
{
    file.is_split = true;
    file.of_skeleton = skeleton->bases;
    file.sections[DWARF_ADDR] = skeleton->file->sections[DWARF_ADDR];
    file.sections[DWARF_RANGES] = skeleton->file->sections[DWARF_RANGES];
    struct cursor units = cursor_over(file.sections[DWARF_INFO]);
    for (struct dwarf_unit unit; dwarf_take_unit(&units, &file, &unit);) {
        if (unit.id == skeleton->id) {
            visitor->visit(visitor->context, &unit);
            return true;
        }
    }
    return false;
}

/* The unit is in the package, where the compiler wrote it, or else beside the module. */
static void visit_split(const struct dwarf_unit *skeleton, const struct opened_file *package,
                        struct span path, const struct dwarf_visitor *visitor)
{
    struct dwarf_file part = package->dwarf;
    if (find_in_package(section_of(package->mapped, ".debug_cu_index"), skeleton->id, &part) &&
        visit_split_unit(skeleton, part, visitor))
        return;
    struct span name = dwarf_text(skeleton, &skeleton->root, AT_SPLIT_FILE);
    struct search search = {.mapper = visitor->mapper};
    if (!try_from_folder(&search, dwarf_text(skeleton, &skeleton->root, AT_FOLDER), name))
        TRY_PATH(&search, folder_of(path), path_base(name));
    struct opened_file file = open_found(&search, visitor);
    visit_split_unit(skeleton, file.dwarf, visitor);
    close_file(&file, visitor);
}

void dwarf_files_visit(struct span image, struct span path, const struct dwarf_visitor *visitor)
{
    struct opened_file main = {0};
    struct buffer separate_path = {0};
    open_image(&main, image, visitor);
    if (!main.dwarf.sections[DWARF_INFO].bytes) {
        image = main.mapped =
            dwarf_files_map_separate(image, path, visitor->mapper, &separate_path);
        open_image(&main, image, visitor);
    }
    struct opened_file supplement =
        open_supplement(image, main.mapped.bytes ? buffer_span(&separate_path) : path, visitor);
    main.dwarf.supplement = &supplement.dwarf;
    struct search search = {.mapper = visitor->mapper};
    if (image.bytes)
        TRY_PATH(&search, path, span_of_text(".dwp"));
    struct opened_file package = open_found(&search, visitor);

    struct cursor units = cursor_over(main.dwarf.sections[DWARF_INFO]);
    for (struct dwarf_unit unit; dwarf_take_unit(&units, &main.dwarf, &unit);) {
        if (unit.root.forms[AT_SPLIT_FILE])
            visit_split(&unit, &package, path, visitor);
        else if (!unit.type_at)
            visitor->visit(visitor->context, &unit);
    }
    close_file(&package, visitor);
    close_file(&supplement, visitor);
    close_file(&main, visitor);
    buffer_deinit(&separate_path);
}
