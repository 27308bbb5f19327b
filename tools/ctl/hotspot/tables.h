/* Reads the data of a HotSpot JVM in another process. HotSpot exports tables for debuggers, which
 * tell where each field lies in this very build. One thread at a time. */
#ifndef TOOLS_CTL_HOTSPOT_TABLES_H
#define TOOLS_CTL_HOTSPOT_TABLES_H

#include "core/base/cursor.h"
#include "tools/ctl/hotspot/hotspot.h"

/* A field of a class, a static variable, or, where the name ends in _BYTES, the size of a class. */
enum vm_field {
    VM_VERSION,
    VM_FIRST_STUB,
    VM_FLAGS,
    VM_FLAG_COUNT,
    FLAG_BYTES,
    FLAG_NAME,
    FLAG_VALUE,
    FLAG_ORIGIN,

    CODE_CACHE_START,
    CODE_CACHE_END,
    CODE_CACHE_HEAPS,
    ARRAY_COUNT,
    ARRAY_ITEMS,
    HEAP_MEMORY,
    HEAP_SEGMENT_MAP,
    HEAP_SEGMENT_BITS,
    SPACE_START,
    SPACE_END,
    BLOCK_BYTES,
    BLOCK_IS_USED,

    BLOB_BYTES,
    BLOB_NAME,
    BLOB_SIZE,
    BLOB_CODE,
    BLOB_CODE_OFFSET,
    BLOB_DATA_OFFSET,
    BLOB_FRAME_WORDS,
    BLOB_OOP_MAPS,
    BLOB_MUTABLE_DATA,
    BLOB_MUTABLE_SIZE,
    BLOB_RELOCATION_SIZE,
    OOP_MAPS_BYTES,
    OOP_MAPS_COUNT,
    OOP_PAIR_BYTES,
    OOP_PAIR_OFFSET,

    NMETHOD_BYTES,
    NMETHOD_METHOD,
    NMETHOD_ID,
    NMETHOD_STUBS_OFFSET,
    NMETHOD_ORIGINAL_PC_OFFSET,
    NMETHOD_METADATA_OFFSET,
    NMETHOD_IMMUTABLE_DATA,
    NMETHOD_IMMUTABLE_SIZE,
    NMETHOD_SCOPES,
    NMETHOD_SCOPES_OFFSET,
    NMETHOD_POSITIONS_OFFSET,
    NMETHOD_DEPENDENCIES_OFFSET,
    POSITION_BYTES,
    POSITION_OFFSET,
    POSITION_SCOPE,

    METHOD_CONSTANT_PART,
    CONSTANT_PART_BYTES,
    CONSTANT_PART_WORDS,
    CONSTANT_PART_POOL,
    CONSTANT_PART_FLAGS,
    CONSTANT_PART_CODE_SIZE,
    CONSTANT_PART_NAME,
    POOL_BYTES,
    POOL_CLASS,
    POOL_SOURCE_FILE,
    CLASS_NAME,
    CLASS_SOURCE_FILE,
    SYMBOL_LENGTH,
    SYMBOL_TEXT,

    VM_FIELD_COUNT
};

struct vm {
    struct hotspot_memory memory;
    enum { VM_STARTING, VM_KNOWN, VM_UNKNOWN } state;
    unsigned version; /* 17 for JDK 17 */
    uint64_t read_ns; /* what one read of memory takes */
    /* An offset, the address of a static variable, or a size. */
    uint64_t places[VM_FIELD_COUNT];
    /* Fields come and go between versions. One that is absent reads as 0. */
    bool has[VM_FIELD_COUNT];
};

/* The addresses of the variables that lead to the tables, which need no running JVM. */
enum { VM_EXPORT_COUNT = 11 };
bool vm_find_exports(struct span library, uint64_t bias, uint64_t exports[VM_EXPORT_COUNT]);

/* Fills the rest of `vm` from `memory`. It also sets the flag that hotspot.h describes. The state
 * stays VM_STARTING until the JVM has generated code. */
void vm_read_tables(struct vm *vm, const uint64_t exports[VM_EXPORT_COUNT]);

/* Tells whether what was read at `then_ns` may still be used. Where reading is very slow, as under
 * Wine, it lasts longer than `trusted_ns`, or else sampling would do nothing but read again. */
bool vm_still_trusts(const struct vm *vm, uint64_t then_ns, uint64_t trusted_ns);

/* These give 0 where memory cannot be read. The object of a static variable is 0. */
uint64_t vm_word(const struct vm *vm, uint64_t address);
uint64_t vm_field(const struct vm *vm, uint64_t object, enum vm_field field);
uint64_t vm_field_of_copy(const struct vm *vm, struct span object, enum vm_field field);

/* Replaces the buffer's contents by a copy of memory. It is left empty on failure. */
bool vm_copy(const struct vm *vm, uint64_t address, uint64_t bytes, struct buffer *copy);

/* Copies a C string, which is cut if it is long. The result is empty on failure. */
enum { VM_TEXT_BYTES = 64 };
void vm_text(const struct vm *vm, uint64_t address, char text[VM_TEXT_BYTES]);

/* Reads a number from HotSpot's compressed tables of scopes and lines. */
uint32_t vm_compressed_number(const struct vm *vm, struct cursor *cursor);

#endif
