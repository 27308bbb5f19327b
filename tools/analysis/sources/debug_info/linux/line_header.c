#include "tools/analysis/sources/debug_info/linux/line_header.h"

#include <dwarf.h>
#include <gelf.h>
#include <stdio.h>

/* Returns the contents of .debug_NAME, which dwarf_file_init has already decompressed. */
static struct span section_named(Dwarf *dwarf, const char *wanted)
{
    Elf *elf = dwarf_getelf(dwarf);
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return (struct span){0};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        const char *rest = name ? strstr(name, "debug_") : NULL;
        bool is_it = rest && rest - name <= 2 && strcmp(rest + strlen("debug_"), wanted) == 0;
        Elf_Data *data = is_it ? elf_getdata(section, NULL) : NULL;
        if (data && data->d_buf)
            return (struct span){data->d_buf, data->d_size};
    }
    return (struct span){0};
}

static struct span take_field(struct entry_list *list, uint64_t form)
{
    struct cursor *cursor = &list->cursor;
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
        return cursor_take(cursor, 16);
    case DW_FORM_block:
        return cursor_string(cursor);
    case DW_FORM_udata: {
        const uint8_t *start = cursor->at;
        cursor_varint(cursor);
        return (struct span){start, (size_t)(cursor->at - start)};
    }
    default:
        cursor->failed = true;
        return (struct span){0};
    }
}

static struct span text_of(const struct entry_list *list, uint64_t form, struct span field)
{
    if (form == DW_FORM_string)
        return span_text_at(field, 0);
    if (form != DW_FORM_strp && form != DW_FORM_line_strp)
        return (struct span){0};
    return span_text_at(form == DW_FORM_strp ? list->strings : list->line_strings,
                        span_fixed(field, 0, field.bytes));
}

struct line_entry line_header_take(struct entry_list *list)
{
    struct cursor format = list->format;
    struct line_entry entry = {0};
    for (uint64_t i = 0; i < list->field_count; i++) {
        uint64_t content = cursor_varint(&format), form = cursor_varint(&format);
        struct span field = take_field(list, form);
        struct cursor number = cursor_over(field);
        if (content == DW_LNCT_path)
            entry.name = text_of(list, form, field);
        else if (content == DW_LNCT_MD5 && form == DW_FORM_data16)
            entry.md5 = field;
        else if (content == DW_LNCT_directory_index && field.bytes <= sizeof entry.directory)
            entry.directory =
                form == DW_FORM_udata ? cursor_varint(&number) : cursor_fixed(&number, field.bytes);
    }
    return entry;
}

static void start_list(struct entry_list *list)
{
    list->field_count = cursor_fixed(&list->cursor, 1);
    list->format = list->cursor;
    for (uint64_t i = 0; i < 2 * list->field_count; i++)
        cursor_varint(&list->cursor);
    list->count = cursor_varint(&list->cursor);
    list->cursor.failed |= list->field_count == 0;
}

bool line_header_open(Dwarf_Die *unit, struct entry_list *directories, struct entry_list *files)
{
    Dwarf_Attribute attribute;
    Dwarf_Word table;
    if (dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &table) != 0)
        return false;
    Dwarf *dwarf = dwarf_cu_getdwarf(unit->cu);
    *files = (struct entry_list){section_named(dwarf, "str"), section_named(dwarf, "line_str"),
                                 .cursor = cursor_over(section_named(dwarf, "line"))};
    struct cursor *cursor = &files->cursor;
    cursor_take(cursor, table);
    files->offset_bytes = cursor_fixed(cursor, 4) == UINT32_MAX ? 8 : 4;
    cursor_take(cursor, files->offset_bytes == 8 ? 8 : 0);
    if (cursor_fixed(cursor, 2) != 5)
        return false;
    /* Skip the sizes of an address and a segment selector, the header's length, and five parameters
     * of the line program. */
    cursor_take(cursor, 2 + files->offset_bytes + 5);
    uint64_t opcode_base = cursor_fixed(cursor, 1);
    cursor_take(cursor, opcode_base - 1);
    start_list(files);
    *directories = *files;
    for (uint64_t i = 0; i < files->count && !cursor->failed; i++)
        line_header_take(files);
    start_list(files);
    return !cursor->failed;
}

static struct line_entry entry_at(struct entry_list list, uint64_t index)
{
    struct line_entry entry = {0};
    for (uint64_t i = 0; i <= index && index < list.count && !list.cursor.failed; i++)
        entry = line_header_take(&list);
    return list.cursor.failed ? (struct line_entry){0} : entry;
}

bool line_header_path(Dwarf_Die *unit, uint64_t index, char *path, size_t room)
{
    struct entry_list directories, files;
    if (!line_header_open(unit, &directories, &files))
        return false;
    struct line_entry file = entry_at(files, index);
    bool is_absolute = span_starts_with(file.name, "/");
    struct span folder =
        is_absolute ? span_of_text("") : entry_at(directories, file.directory).name;
    if (!file.name.bytes || (!is_absolute && !folder.bytes) ||
        folder.bytes + file.name.bytes + 2 > room)
        return false;
    snprintf(path, room, "%.*s%s%.*s", (int)folder.bytes, (const char *)folder.data,
             is_absolute ? "" : "/", (int)file.name.bytes, (const char *)file.name.data);
    return true;
}
