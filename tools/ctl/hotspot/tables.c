#include "tools/ctl/hotspot/tables.h"

#include "core/base/array.h"
#include "core/objects/elf.h"
#include "core/objects/pe/pe.h"
#include "tools/ctl/hotspot/page_cache.h"
#include "tools/platform/clock.h"

enum { LARGEST_COPY_BYTES = 64 << 20, MOST_ROWS = 10000 };

/* A row without a name stands for the size of its class. `former_type` is the class that had the
 * field in other versions. */
static const struct {
    const char *type, *name;
    uint8_t bytes;
    const char *former_type;
} FIELDS[VM_FIELD_COUNT] = {
    [VM_VERSION] = {"Abstract_VM_Version", "_vm_major_version", 4, NULL},
    [VM_FIRST_STUB] = {"StubRoutines", "_call_stub_return_address", 8, NULL},
    [VM_FLAGS] = {"JVMFlag", "flags", 8, NULL},
    [VM_FLAG_COUNT] = {"JVMFlag", "numFlags", 8, NULL},
    [FLAG_BYTES] = {"JVMFlag", "", 0, NULL},
    [FLAG_NAME] = {"JVMFlag", "_name", 8, NULL},
    [FLAG_VALUE] = {"JVMFlag", "_addr", 8, NULL},
    [FLAG_ORIGIN] = {"JVMFlag", "_flags", 4, NULL},

    [CODE_CACHE_START] = {"CodeCache", "_low_bound", 8, NULL},
    [CODE_CACHE_END] = {"CodeCache", "_high_bound", 8, NULL},
    [CODE_CACHE_HEAPS] = {"CodeCache", "_heaps", 8, NULL},
    [ARRAY_COUNT] = {"GrowableArrayBase", "_len", 4, "GenericGrowableArray"},
    [ARRAY_ITEMS] = {"GrowableArray<int>", "_data", 8, NULL},
    [HEAP_MEMORY] = {"CodeHeap", "_memory", 0, NULL},
    [HEAP_SEGMENT_MAP] = {"CodeHeap", "_segmap", 0, NULL},
    [HEAP_SEGMENT_BITS] = {"CodeHeap", "_log2_segment_size", 4, NULL},
    [SPACE_START] = {"VirtualSpace", "_low_boundary", 8, NULL},
    [SPACE_END] = {"VirtualSpace", "_high_boundary", 8, NULL},
    [BLOCK_BYTES] = {"HeapBlock", "", 0, NULL},
    [BLOCK_IS_USED] = {"HeapBlock::Header", "_used", 1, NULL},

    [BLOB_BYTES] = {"CodeBlob", "", 0, NULL},
    [BLOB_NAME] = {"CodeBlob", "_name", 8, NULL},
    [BLOB_SIZE] = {"CodeBlob", "_size", 4, NULL},
    [BLOB_CODE] = {"CodeBlob", "_code_begin", 8, NULL},
    [BLOB_CODE_OFFSET] = {"CodeBlob", "_code_offset", 4, NULL},
    [BLOB_DATA_OFFSET] = {"CodeBlob", "_data_offset", 4, NULL},
    [BLOB_FRAME_WORDS] = {"CodeBlob", "_frame_size", 4, NULL},
    [BLOB_OOP_MAPS] = {"CodeBlob", "_oop_maps", 8, NULL},
    [BLOB_MUTABLE_DATA] = {"CodeBlob", "_mutable_data", 8, NULL},
    [BLOB_MUTABLE_SIZE] = {"CodeBlob", "_mutable_data_size", 4, NULL},
    [BLOB_RELOCATION_SIZE] = {"CodeBlob", "_relocation_size", 4, NULL},
    [OOP_MAPS_BYTES] = {"ImmutableOopMapSet", "", 0, NULL},
    [OOP_MAPS_COUNT] = {"ImmutableOopMapSet", "_count", 4, NULL},
    [OOP_PAIR_BYTES] = {"ImmutableOopMapPair", "", 0, NULL},
    [OOP_PAIR_OFFSET] = {"ImmutableOopMapPair", "_pc_offset", 4, NULL},

    [NMETHOD_BYTES] = {"nmethod", "", 0, NULL},
    [NMETHOD_METHOD] = {"nmethod", "_method", 8, "CompiledMethod"},
    [NMETHOD_ID] = {"nmethod", "_compile_id", 4, NULL},
    [NMETHOD_STUBS_OFFSET] = {"nmethod", "_stub_offset", 4, NULL},
    [NMETHOD_ORIGINAL_PC_OFFSET] = {"nmethod", "_orig_pc_offset", 4, NULL},
    [NMETHOD_METADATA_OFFSET] = {"nmethod", "_metadata_offset", 4, NULL},
    [NMETHOD_IMMUTABLE_DATA] = {"nmethod", "_immutable_data", 8, NULL},
    [NMETHOD_IMMUTABLE_SIZE] = {"nmethod", "_immutable_data_size", 4, NULL},
    [NMETHOD_SCOPES] = {"CompiledMethod", "_scopes_data_begin", 8, NULL},
    [NMETHOD_SCOPES_OFFSET] = {"nmethod", "_scopes_data_offset", 4, NULL},
    [NMETHOD_POSITIONS_OFFSET] = {"nmethod", "_scopes_pcs_offset", 4, NULL},
    [NMETHOD_DEPENDENCIES_OFFSET] = {"nmethod", "_dependencies_offset", 4, NULL},
    [POSITION_BYTES] = {"PcDesc", "", 0, NULL},
    [POSITION_OFFSET] = {"PcDesc", "_pc_offset", 4, NULL},
    [POSITION_SCOPE] = {"PcDesc", "_scope_decode_offset", 4, NULL},

    [METHOD_CONSTANT_PART] = {"Method", "_constMethod", 8, NULL},
    [CONSTANT_PART_BYTES] = {"ConstMethod", "", 0, NULL},
    [CONSTANT_PART_WORDS] = {"ConstMethod", "_constMethod_size", 4, NULL},
    [CONSTANT_PART_POOL] = {"ConstMethod", "_constants", 8, NULL},
    [CONSTANT_PART_FLAGS] = {"ConstMethod", "_flags", 2, NULL},
    [CONSTANT_PART_CODE_SIZE] = {"ConstMethod", "_code_size", 2, NULL},
    [CONSTANT_PART_NAME] = {"ConstMethod", "_name_index", 2, NULL},
    [POOL_BYTES] = {"ConstantPool", "", 0, NULL},
    [POOL_CLASS] = {"ConstantPool", "_pool_holder", 8, NULL},
    [POOL_SOURCE_FILE] = {"ConstantPool", "_source_file_name_index", 2, NULL},
    [CLASS_NAME] = {"Klass", "_name", 8, NULL},
    [CLASS_SOURCE_FILE] = {"InstanceKlass", "_source_file_name_index", 2, NULL},
    [SYMBOL_LENGTH] = {"Symbol", "_length", 2, NULL},
    [SYMBOL_TEXT] = {"Symbol", "_body", 0, NULL},
};

/* Each table is an array of rows, and further variables give the size and the columns of a row. */
enum export {
    FIELD_ROWS,
    FIELD_ROW_BYTES,
    FIELD_TYPE,
    FIELD_NAME,
    FIELD_IS_STATIC,
    FIELD_OFFSET,
    FIELD_ADDRESS,
    TYPE_ROWS,
    TYPE_ROW_BYTES,
    TYPE_NAME,
    TYPE_SIZE,
};

static const char *const EXPORTS[VM_EXPORT_COUNT] = {
    [FIELD_ROWS] = "gHotSpotVMStructs",
    [FIELD_ROW_BYTES] = "gHotSpotVMStructEntryArrayStride",
    [FIELD_TYPE] = "gHotSpotVMStructEntryTypeNameOffset",
    [FIELD_NAME] = "gHotSpotVMStructEntryFieldNameOffset",
    [FIELD_IS_STATIC] = "gHotSpotVMStructEntryIsStaticOffset",
    [FIELD_OFFSET] = "gHotSpotVMStructEntryOffsetOffset",
    [FIELD_ADDRESS] = "gHotSpotVMStructEntryAddressOffset",
    [TYPE_ROWS] = "gHotSpotVMTypes",
    [TYPE_ROW_BYTES] = "gHotSpotVMTypeEntryArrayStride",
    [TYPE_NAME] = "gHotSpotVMTypeEntryTypeNameOffset",
    [TYPE_SIZE] = "gHotSpotVMTypeEntrySizeOffset",
};

static uint64_t read_number(const struct vm *vm, uint64_t address, size_t bytes)
{
    uint64_t number = 0;
    return vm->memory.read(vm->memory.context, address, &number, bytes) ? number : 0;
}

bool vm_still_trusts(const struct vm *vm, uint64_t then_ns, uint64_t trusted_ns)
{
    enum { SLOW_READ_NS = 10000 };
    return now_ns() - then_ns < trusted_ns * (1 + vm->read_ns / SLOW_READ_NS);
}

/* The least of a few, since the tool may be preempted. */
static uint64_t time_a_read(const struct vm *vm)
{
    uint64_t least_ns = UINT64_MAX;
    for (int i = 0; i < 8; i++) {
        uint64_t start_ns = now_ns();
        vm_field(vm, 0, VM_VERSION);
        uint64_t ns = now_ns() - start_ns;
        least_ns = ns < least_ns ? ns : least_ns;
    }
    return least_ns;
}

uint64_t vm_word(const struct vm *vm, uint64_t address)
{
    return read_number(vm, address, sizeof(uint64_t));
}

uint64_t vm_field(const struct vm *vm, uint64_t object, enum vm_field field)
{
    return vm->has[field] ? read_number(vm, object + vm->places[field], FIELDS[field].bytes) : 0;
}

uint64_t vm_field_of_copy(const struct vm *vm, struct span object, enum vm_field field)
{
    return vm->has[field] ? span_fixed(object, vm->places[field], FIELDS[field].bytes) : 0;
}

bool vm_copy(const struct vm *vm, uint64_t address, uint64_t bytes, struct buffer *copy)
{
    copy->bytes = 0;
    void *room = bytes && bytes <= LARGEST_COPY_BYTES ? buffer_reserve(copy, bytes) : NULL;
    if (room && vm->memory.read(vm->memory.context, address, room, bytes))
        copy->bytes = bytes;
    return copy->bytes == bytes;
}

void vm_text(const struct vm *vm, uint64_t address, char text[VM_TEXT_BYTES])
{
    size_t left_in_page = PAGE_BYTES - address % PAGE_BYTES;
    memset(text, 0, VM_TEXT_BYTES);
    if (!vm->memory.read(vm->memory.context, address, text, VM_TEXT_BYTES - 1) &&
        (left_in_page >= VM_TEXT_BYTES ||
         !vm->memory.read(vm->memory.context, address, text, left_in_page)))
        text[0] = '\0';
}

/* A byte of 192 or more is followed by another, which weighs 64 times as much. Since JDK 20 each
 * byte is one higher, so that none is zero. */
uint32_t vm_compressed_number(const struct vm *vm, struct cursor *cursor)
{
    uint32_t number = 0;
    for (unsigned shift = 0;; shift += 6) {
        uint32_t byte = (uint32_t)cursor_fixed(cursor, 1);
        number += (byte - (vm->version >= 20)) << shift;
        if (byte < 192 || shift == 24)
            return number;
    }
}

bool vm_find_exports(struct span library, uint64_t bias, uint64_t exports[VM_EXPORT_COUNT])
{
    enum { ELF_MACHINE_AT = 18, ELF_X86_64 = 62 };
    struct pe pe = pe_of(library, false);
    if (!pe.image.bytes && span_fixed(library, ELF_MACHINE_AT, 2) != ELF_X86_64)
        return false;
    for (size_t i = 0; i < VM_EXPORT_COUNT; i++) {
        struct span name = span_of_text(EXPORTS[i]);
        if (!pe_find_export(&pe, name, &exports[i]) &&
            !elf_find_variable(library, name, &exports[i]))
            return false;
        exports[i] += bias;
    }
    return true;
}

static void note_place(struct vm *vm, const char *type, const char *name, uint64_t place)
{
    for (size_t i = 0; i < VM_FIELD_COUNT; i++) {
        const char *former = FIELDS[i].former_type;
        if (strcmp(name, FIELDS[i].name) == 0 &&
            (strcmp(type, FIELDS[i].type) == 0 || (former && strcmp(type, former) == 0))) {
            vm->places[i] = place;
            vm->has[i] = true;
        }
    }
}

static void read_fields(struct vm *vm, const uint64_t *layout)
{
    struct buffer copy = {0};
    char type[VM_TEXT_BYTES], name[VM_TEXT_BYTES];
    for (uint64_t i = 0, bytes = layout[FIELD_ROW_BYTES];
         i < MOST_ROWS && vm_copy(vm, layout[FIELD_ROWS] + i * bytes, bytes, &copy); i++) {
        struct span row = buffer_span(&copy);
        vm_text(vm, span_fixed(row, layout[FIELD_TYPE], 8), type);
        vm_text(vm, span_fixed(row, layout[FIELD_NAME], 8), name);
        if (!*name)
            break;
        /* Some versions wrap a number of flags in a class, and list it as "_flags._flags". */
        name[strcspn(name, ".")] = '\0';
        bool is_static = span_fixed(row, layout[FIELD_IS_STATIC], 4);
        note_place(vm, type, name,
                   span_fixed(row, layout[is_static ? FIELD_ADDRESS : FIELD_OFFSET], 8));
    }
    buffer_deinit(&copy);
}

static void read_sizes(struct vm *vm, const uint64_t *layout)
{
    char type[VM_TEXT_BYTES];
    for (uint64_t i = 0; i < MOST_ROWS; i++) {
        uint64_t row = layout[TYPE_ROWS] + i * layout[TYPE_ROW_BYTES];
        vm_text(vm, vm_word(vm, row + layout[TYPE_NAME]), type);
        if (!*type)
            break;
        note_place(vm, type, "", vm_word(vm, row + layout[TYPE_SIZE]));
    }
}

static bool has_all_fields(const struct vm *vm)
{
    /* Each version has one field of a pair, or needs it only along with the other. */
    static const enum vm_field PAIRS[][2] = {
        {BLOB_CODE, BLOB_CODE_OFFSET},
        {POOL_SOURCE_FILE, CLASS_SOURCE_FILE},
        {NMETHOD_SCOPES, NMETHOD_SCOPES_OFFSET},
        {NMETHOD_DEPENDENCIES_OFFSET, NMETHOD_IMMUTABLE_DATA},
        {NMETHOD_DEPENDENCIES_OFFSET, NMETHOD_IMMUTABLE_SIZE},
        {NMETHOD_METADATA_OFFSET, BLOB_MUTABLE_DATA},
        {NMETHOD_METADATA_OFFSET, BLOB_MUTABLE_SIZE},
        {NMETHOD_METADATA_OFFSET, BLOB_RELOCATION_SIZE},
    };
    for (enum vm_field field = 0; field < VM_FIELD_COUNT; field++) {
        bool has = vm->has[field];
        for (size_t i = 0; i < COUNT_OF(PAIRS); i++)
            if (field == PAIRS[i][0] || field == PAIRS[i][1])
                has |= vm->has[PAIRS[i][0]] || vm->has[PAIRS[i][1]];
        if (!has)
            return false;
    }
    return true;
}

static void ask_for_detail(const struct vm *vm, struct hotspot_memory memory)
{
    enum { ORIGIN_BITS = 0xf };
    uint64_t flag = vm_field(vm, 0, VM_FLAGS);
    for (uint64_t left = vm_field(vm, 0, VM_FLAG_COUNT); left--; flag += vm->places[FLAG_BYTES]) {
        char name[VM_TEXT_BYTES];
        vm_text(vm, vm_field(vm, flag, FLAG_NAME), name);
        bool is_found = strcmp(name, "DebugNonSafepoints") == 0;
        if (is_found && !(vm_field(vm, flag, FLAG_ORIGIN) & ORIGIN_BITS))
            memory.write(memory.context, vm_field(vm, flag, FLAG_VALUE), true);
        if (is_found || !*name)
            return;
    }
}

static void read_all(struct vm *vm, const uint64_t exports[VM_EXPORT_COUNT])
{
    struct hotspot_memory memory = vm->memory;
    struct page_cache cache;
    vm->memory = page_cache_init(&cache, memory);
    uint64_t layout[VM_EXPORT_COUNT];
    for (size_t i = 0; i < VM_EXPORT_COUNT; i++)
        layout[i] = vm_word(vm, exports[i]);
    bool has_started = vm->places[VM_FIRST_STUB];
    read_fields(vm, layout);
    if (has_started) {
        read_sizes(vm, layout);
        vm->version = (unsigned)vm_field(vm, 0, VM_VERSION);
    }
    /* It may also have no version because the process has ended meanwhile. */
    if (vm->version)
        vm->state = has_all_fields(vm) ? VM_KNOWN : VM_UNKNOWN;
    if (vm->state == VM_KNOWN && memory.write)
        ask_for_detail(vm, memory);
    page_cache_deinit(&cache);
    vm->memory = memory;
    vm->read_ns = vm->version ? time_a_read(vm) : 0;
}

/* The library's constructors fill parts of the tables. They have run once the JVM has generated its
 * first stubs, so the tables are read again then. */
void vm_read_tables(struct vm *vm, const uint64_t exports[VM_EXPORT_COUNT])
{
    if (!vm->places[VM_FIRST_STUB])
        read_all(vm, exports);
    if (vm->places[VM_FIRST_STUB] && vm_field(vm, 0, VM_FIRST_STUB))
        read_all(vm, exports);
}
