#include "tools/analysis/sources/debug_info/checksums.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>
#include <md5.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/cursor.h"
#include "core/base/path.h"
#include "tools/analysis/sources/debug_info/linux/dwarf_file.h"

/* A list of directories or of files in a line table's header: DWARF 5, section 6.2.4. */
struct entry_list {
    struct cursor *cursor;
    size_t offset_bytes;
    struct cursor format;
    uint64_t field_count, count;
};

/* Returns the contents of .debug_line, which dwarf_file_init has already decompressed. */
static struct span line_section(Dwarf *dwarf)
{
    Elf *elf = dwarf_getelf(dwarf);
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return (struct span){0};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        bool is_it = name && (!strcmp(name, ".debug_line") || !strcmp(name, ".zdebug_line"));
        Elf_Data *data = is_it ? elf_getdata(section, NULL) : NULL;
        if (data && data->d_buf)
            return (struct span){data->d_buf, data->d_size};
    }
    return (struct span){0};
}

static struct span take_field(const struct entry_list *list, uint64_t form)
{
    struct cursor *cursor = list->cursor;
    switch (form) {
    case DW_FORM_string:
        return cursor_take(cursor, strnlen((const char *)cursor->at, cursor->left) + 1);
    case DW_FORM_strp:
    case DW_FORM_line_strp:
        return cursor_take(cursor, list->offset_bytes);
    case DW_FORM_data1:
        return cursor_take(cursor, 1);
    case DW_FORM_data2:
        return cursor_take(cursor, 2);
    case DW_FORM_data4:
        return cursor_take(cursor, 4);
    case DW_FORM_data8:
        return cursor_take(cursor, 8);
    case DW_FORM_data16:
        return cursor_take(cursor, MD5_DIGEST_LENGTH);
    case DW_FORM_block:
        return cursor_string(cursor);
    case DW_FORM_udata:
        cursor_varint(cursor);
        return (struct span){0};
    default:
        cursor->failed = true;
        return (struct span){0};
    }
}

static void start_list(struct entry_list *list)
{
    list->field_count = cursor_fixed(list->cursor, 1);
    list->format = *list->cursor;
    for (uint64_t i = 0; i < 2 * list->field_count; i++)
        cursor_varint(list->cursor);
    list->count = cursor_varint(list->cursor);
    list->cursor->failed |= list->field_count == 0;
}

/* Steps over an entry, and returns its MD5 or an empty span. */
static struct span take_entry(const struct entry_list *list)
{
    struct cursor format = list->format;
    struct span md5 = {0};
    for (uint64_t i = 0; i < list->field_count; i++) {
        uint64_t content = cursor_varint(&format);
        struct span field = take_field(list, cursor_varint(&format));
        if (content == DW_LNCT_MD5 && field.bytes == MD5_DIGEST_LENGTH)
            md5 = field;
    }
    return md5;
}

/* Moves from the start of a line table to its first file. */
static bool find_files(struct entry_list *list)
{
    struct cursor *cursor = list->cursor;
    list->offset_bytes = cursor_fixed(cursor, 4) == UINT32_MAX ? 8 : 4;
    cursor_take(cursor, list->offset_bytes == 8 ? 8 : 0);
    if (cursor_fixed(cursor, 2) != 5)
        return false;
    /* Skip the sizes of an address and a segment selector, the header's length, and five parameters
     * of the line program. */
    cursor_take(cursor, 2 + list->offset_bytes + 5);
    uint64_t opcode_base = cursor_fixed(cursor, 1);
    cursor_take(cursor, opcode_base - 1);
    start_list(list);
    for (uint64_t i = 0; i < list->count && !cursor->failed; i++)
        take_entry(list);
    start_list(list);
    return !cursor->failed;
}

static bool find_unit(Dwarf *dwarf, uint64_t offset, Dwarf_Die *unit)
{
    for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, NULL, unit, NULL) == 0;)
        if (unit->addr && dwarf_haspc(unit, offset) > 0)
            return true;
    return false;
}

/* Scores how well an entry's name matches a path, by the length of their common end. They cannot
 * simply be compared, because the table may spell a path relative to the build's folder, or with
 * `..` in it. */
static size_t likeness(const char *name, const char *path)
{
    if (strcmp(path_base_name(name), path_base_name(path)) != 0)
        return 0;
    size_t name_bytes = strlen(name), path_bytes = strlen(path), same = 0;
    while (same < name_bytes && same < path_bytes &&
           name[name_bytes - 1 - same] == path[path_bytes - 1 - same])
        same++;
    return same;
}

struct checksums {
    struct dwarf_file file;
};

struct checksums *checksums_open(const struct binary *binary)
{
    struct checksums *checksums = malloc(sizeof *checksums);
    if (checksums && dwarf_file_init(&checksums->file, binary))
        return checksums;
    checksums_close(checksums);
    return NULL;
}

void checksums_close(struct checksums *checksums)
{
    if (checksums)
        dwarf_file_deinit(&checksums->file);
    free(checksums);
}

enum checksum_verdict checksum_check(struct checksums *checksums, uint64_t offset, const char *path,
                                     struct span text)
{
    Dwarf *dwarf = checksums->file.dwarf;
    Dwarf_Die unit;
    Dwarf_Attribute attribute;
    Dwarf_Word table;
    Dwarf_Files *files;
    size_t file_count;
    if (!find_unit(dwarf, offset, &unit) ||
        dwarf_formudata(dwarf_attr(&unit, DW_AT_stmt_list, &attribute), &table) != 0 ||
        dwarf_getsrcfiles(&unit, &files, &file_count) != 0)
        return CHECKSUM_ABSENT;
    struct cursor cursor = cursor_over(line_section(dwarf));
    cursor_take(&cursor, table);
    struct entry_list list = {.cursor = &cursor};
    if (!find_files(&list))
        return CHECKSUM_ABSENT;

    struct span expected = {0};
    for (size_t i = 0, best = 0; i < list.count && i < file_count; i++) {
        struct span md5 = take_entry(&list);
        const char *name = dwarf_filesrc(files, i, NULL, NULL);
        if (!cursor.failed && name && likeness(name, path) > best) {
            best = likeness(name, path);
            expected = md5;
        }
    }
    if (!expected.bytes)
        return CHECKSUM_ABSENT;
    uint8_t digest[MD5_DIGEST_LENGTH];
    MD5_CTX hash;
    MD5Init(&hash);
    MD5Update(&hash, text.data, text.bytes);
    MD5Final(digest, &hash);
    return memcmp(digest, expected.data, MD5_DIGEST_LENGTH) == 0 ? CHECKSUM_EQUAL
                                                                 : CHECKSUM_DIFFERENT;
}
