/* Reads the units and entries of DWARF 2 to 5, in an ELF or PE file that may be damaged. The
 * runtime cannot use libdw. dwarf_files.h finds what is compressed or lies in other files. Any
 * thread may call it. */
#ifndef CORE_OBJECTS_DWARF_H
#define CORE_OBJECTS_DWARF_H

#include "core/base/cursor.h"

enum dwarf_section {
    DWARF_INFO,
    DWARF_ABBREV,
    DWARF_STR,
    DWARF_STR_OFFSETS,
    DWARF_ADDR,
    DWARF_RANGES,
    DWARF_RNGLISTS,
    DWARF_LOC, /* names need none from here on */
    DWARF_LOCLISTS,
    DWARF_LINE_STR,
    DWARF_TYPES,
    DWARF_SECTIONS
};

/* The attributes that anyone here needs. */
enum dwarf_field {
    AT_NAME = 1,
    AT_LOW_PC,
    AT_LANGUAGE,
    AT_PRODUCER,
    AT_ORIGIN,
    AT_SPECIFICATION,
    AT_RANGES,
    AT_STRINGS_BASE,
    AT_ADDRESSES_BASE,
    AT_LOCATIONS_BASE,
    AT_TYPE,
    AT_BYTE_SIZE,
    AT_BIT_SIZE,
    AT_ENCODING,
    AT_LOCATION,
    AT_MEMBER_LOCATION,
    AT_CONSTANT,
    AT_UPPER_BOUND,
    AT_COUNT,
    AT_CONVENTION,
    AT_EXTERNAL,
    AT_DECLARATION,
    AT_ALL_CALLS,
    AT_SIGNATURE,
    AT_RANGES_BASE,
    AT_FOLDER,
    AT_SPLIT_FILE,
    AT_SPLIT_ID,
    DWARF_FIELDS
};

struct dwarf_entry {
    uint64_t at; /* its address in memory, which is its id */
    uint64_t tag;
    bool has_children;
    uint8_t forms[DWARF_FIELDS]; /* an absent field has the form 0 */
    uint64_t values[DWARF_FIELDS];
};

enum { DWARF_CACHED_CODES = 512 };

/* Where a unit's code and its parts of some sections begin. */
struct dwarf_bases {
    uint64_t code, strings, addresses, ranges, locations;
};

struct dwarf_file {
    struct span sections[DWARF_SECTIONS];
    const struct dwarf_file *supplement; /* with what dwz has moved out, or NULL */
    /* A split file has its addresses and its old kind of ranges in the file of its skeleton. */
    bool is_split;
    struct dwarf_bases of_skeleton;
};

struct dwarf_unit {
    const struct dwarf_file *file;
    struct span bytes, abbreviations;
    uint64_t version;
    size_t offset_bytes;
    uint64_t id;      /* of a type, or of a split unit and its skeleton; otherwise 0 */
    uint64_t type_at; /* the entry of that type, or 0 */
    struct dwarf_bases bases;
    struct cursor in; /* at the next entry */
    struct dwarf_entry root;
    /* By code, the offsets of the abbreviations that were looked up so far. It may be NULL. */
    uint32_t *places;
};

/* Returns DWARF_SECTIONS for any other section. */
enum dwarf_section dwarf_section_named(struct span name);

/* Takes the sections that are not compressed. */
struct dwarf_file dwarf_file_of(struct span image);

/* Reads a unit's header and its first entry. Returns false after the last unit. */
bool dwarf_take_unit(struct cursor *units, const struct dwarf_file *file, struct dwarf_unit *unit);

/* The entry that ends a list of children has the tag 0. */
bool dwarf_take_entry(struct dwarf_unit *unit, struct dwarf_entry *entry);

/* Reads the entry with this id. If that lies in another unit, `unit` becomes that. */
bool dwarf_seek_entry(struct dwarf_unit *unit, uint64_t at, struct dwarf_entry *entry);

/* Returns the id of the entry that a field refers to, or 0. */
uint64_t dwarf_reference(const struct dwarf_unit *unit, const struct dwarf_entry *entry,
                         enum dwarf_field field);

struct span dwarf_text(const struct dwarf_unit *unit, const struct dwarf_entry *entry,
                       enum dwarf_field field);

/* Returns false unless the field is a plain number. A negative one has all its upper bits. */
bool dwarf_number(const struct dwarf_entry *entry, enum dwarf_field field, uint64_t *number);

/* Returns where an entry's code starts, or 0 if it has none. */
uint64_t dwarf_start(const struct dwarf_unit *unit, const struct dwarf_entry *entry);

/* Returns the expression that says where a variable is at an address, which may be empty. */
struct span dwarf_location_at(const struct dwarf_unit *unit, const struct dwarf_entry *variable,
                              uint64_t address);

#endif
