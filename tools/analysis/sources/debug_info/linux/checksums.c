#include "tools/analysis/sources/debug_info/checksums.h"

#include <md5.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/path.h"
#include "tools/analysis/sources/debug_info/linux/dwarf_file.h"
#include "tools/analysis/sources/debug_info/linux/line_header.h"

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
    struct entry_list directories, list;
    Dwarf_Files *files;
    size_t file_count;
    if (!find_unit(dwarf, offset, &unit) || !line_header_open(&unit, &directories, &list) ||
        dwarf_getsrcfiles(&unit, &files, &file_count) != 0)
        return CHECKSUM_ABSENT;

    struct span expected = {0};
    for (size_t i = 0, best = 0; i < list.count && i < file_count; i++) {
        struct span md5 = line_header_take(&list).md5;
        const char *name = dwarf_filesrc(files, i, NULL, NULL);
        if (!list.cursor.failed && name && likeness(name, path) > best) {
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
