#include "tools/ctl/hotspot/code_cache.h"

#include <stdlib.h>

#include "tools/platform/clock.h"

/* The JVM frees a compiled method only after a pass over all stacks has not met it, and must then
 * compile another before its place is used again. So a blob is checked only this often. */
#define TRUSTED_NS (10 * NS_PER_MS)

enum { MOST_HEAPS = 16, FREE_SEGMENT = 0xff, MAP_BYTES = 2048 };

void code_cache_init(struct code_cache *cache, const struct vm *vm)
{
    *cache = (struct code_cache){.vm = vm,
                                 .start = vm_field(vm, 0, CODE_CACHE_START),
                                 .end = vm_field(vm, 0, CODE_CACHE_END),
                                 .blobs = KEYED_TABLE_OF(struct blob *),
                                 .blobs_by_segment = KEYED_TABLE_OF(struct blob *)};
    uint64_t array = vm_field(vm, 0, CODE_CACHE_HEAPS), count = vm_field(vm, array, ARRAY_COUNT);
    for (uint64_t i = 0; i < count && i < MOST_HEAPS; i++) {
        uint64_t address = vm_word(vm, vm_field(vm, array, ARRAY_ITEMS) + i * 8);
        uint64_t memory = address + vm->places[HEAP_MEMORY];
        struct code_heap heap = {vm_field(vm, memory, SPACE_START), vm_field(vm, memory, SPACE_END),
                                 vm_field(vm, address + vm->places[HEAP_SEGMENT_MAP], SPACE_START),
                                 vm_field(vm, address, HEAP_SEGMENT_BITS) % 64};
        buffer_put(&cache->heaps, &heap, sizeof heap);
    }
}

static void empty_blob(struct blob *blob)
{
    buffer_deinit(&blob->copy);
    buffer_deinit(&blob->oop_maps);
    buffer_deinit(&blob->immutable_data);
    buffer_deinit(&blob->mutable_data);
    buffer_deinit(&blob->inferred);
    *blob = (struct blob){.start = blob->start};
}

void code_cache_deinit(struct code_cache *cache)
{
    for (size_t i = 0; i < cache->blobs.count; i++) {
        struct blob *blob = *(struct blob **)keyed_table_item(&cache->blobs, i);
        if (blob)
            empty_blob(blob);
        free(blob);
    }
    keyed_table_deinit(&cache->blobs);
    keyed_table_deinit(&cache->blobs_by_segment);
    buffer_deinit(&cache->heaps);
}

uint64_t blob_field(const struct vm *vm, const struct blob *blob, enum vm_field field)
{
    return vm_field_of_copy(vm, buffer_span(&blob->copy), field);
}

static enum blob_kind kind_of(const char *name)
{
    if (strcmp(name, "nmethod") == 0 || strcmp(name, "native nmethod") == 0)
        return BLOB_METHOD;
    if (strcmp(name, "Interpreter") == 0)
        return BLOB_INTERPRETER;
    return span_ends_with(span_of_text(name), " adapters") ? BLOB_ADAPTER : BLOB_STUB;
}

static struct span table_between(const struct vm *vm, const struct blob *blob, struct span data,
                                 enum vm_field start, enum vm_field end)
{
    uint64_t offset = blob_field(vm, blob, start);
    return span_slice(data, offset, blob_field(vm, blob, end) - offset);
}

/* JDK 23 moved the positions and scopes out of the blob, and JDK 25 the metadata. */
static bool read_method_tables(const struct vm *vm, struct blob *blob)
{
    if (!vm_copy(vm, blob_field(vm, blob, NMETHOD_IMMUTABLE_DATA),
                 blob_field(vm, blob, NMETHOD_IMMUTABLE_SIZE), &blob->immutable_data) ||
        !vm_copy(vm, blob_field(vm, blob, BLOB_MUTABLE_DATA),
                 blob_field(vm, blob, BLOB_MUTABLE_SIZE), &blob->mutable_data))
        return false;
    struct span whole = buffer_span(&blob->copy), immutable = buffer_span(&blob->immutable_data);
    uint64_t metadata = blob_field(vm, blob, NMETHOD_METADATA_OFFSET);
    if (vm->has[NMETHOD_IMMUTABLE_DATA]) {
        blob->positions =
            table_between(vm, blob, immutable, NMETHOD_POSITIONS_OFFSET, NMETHOD_SCOPES_OFFSET);
        blob->scopes = span_from(immutable, blob_field(vm, blob, NMETHOD_SCOPES_OFFSET));
        metadata = blob_field(vm, blob, BLOB_DATA_OFFSET) + (uint16_t)metadata;
    } else {
        blob->positions =
            table_between(vm, blob, whole, NMETHOD_POSITIONS_OFFSET, NMETHOD_DEPENDENCIES_OFFSET);
        blob->scopes = span_from(whole, blob_field(vm, blob, NMETHOD_SCOPES) - blob->start);
    }
    blob->metadata = vm->has[BLOB_MUTABLE_DATA]
                         ? span_from(buffer_span(&blob->mutable_data),
                                     blob_field(vm, blob, BLOB_RELOCATION_SIZE))
                         : span_from(whole, metadata);
    return true;
}

static void read_blob(const struct vm *vm, struct blob *blob)
{
    empty_blob(blob);
    uint64_t block = blob->start - vm->places[BLOCK_BYTES];
    if (!vm_field(vm, block, BLOCK_IS_USED) ||
        !vm_copy(vm, blob->start, vm_field(vm, blob->start, BLOB_SIZE), &blob->copy))
        return;
    uint64_t maps = blob_field(vm, blob, BLOB_OOP_MAPS);
    if (maps &&
        !vm_copy(vm, maps + vm->places[OOP_MAPS_BYTES],
                 vm_field(vm, maps, OOP_MAPS_COUNT) * vm->places[OOP_PAIR_BYTES], &blob->oop_maps))
        return;
    vm_text(vm, blob_field(vm, blob, BLOB_NAME), blob->name);
    blob->kind = kind_of(blob->name);
    if (blob->kind == BLOB_METHOD && !read_method_tables(vm, blob))
        return;
    blob->code_start = vm->has[BLOB_CODE] ? blob_field(vm, blob, BLOB_CODE)
                                          : blob->start + blob_field(vm, blob, BLOB_CODE_OFFSET);
    blob->code_end = blob->start + blob_field(vm, blob, BLOB_DATA_OFFSET);
    int32_t frame_words = (int32_t)blob_field(vm, blob, BLOB_FRAME_WORDS);
    blob->frame_bytes = frame_words > 0 ? (uint64_t)frame_words * 8 : 0;
}

/* A header that cannot be read belongs to a process that has ended, and whose last samples still
 * need the copy. */
static bool is_replaced(const struct vm *vm, const struct blob *blob)
{
    static const enum vm_field TELLING[] = {BLOB_NAME, BLOB_SIZE, NMETHOD_ID};
    bool is_method = blob->kind == BLOB_METHOD, differs = false;
    uint64_t block_bytes = vm->places[BLOCK_BYTES];
    struct buffer now = {0};
    if (vm_copy(vm, blob->start - block_bytes,
                block_bytes + vm->places[is_method ? NMETHOD_BYTES : BLOB_BYTES], &now)) {
        struct span header = span_from(buffer_span(&now), block_bytes);
        differs = !vm_field_of_copy(vm, buffer_span(&now), BLOCK_IS_USED);
        for (size_t i = 0; i < 2 + (size_t)is_method; i++)
            differs |= vm_field_of_copy(vm, header, TELLING[i]) != blob_field(vm, blob, TELLING[i]);
    }
    buffer_deinit(&now);
    return differs;
}

static void check_blob(const struct vm *vm, struct blob *blob, bool is_doubted)
{
    if (!is_doubted && vm_still_trusts(vm, blob->checked_ns, TRUSTED_NS))
        return;
    if (is_replaced(vm, blob))
        empty_blob(blob);
    else if (is_doubted && blob->copy.bytes)
        vm->memory.read(vm->memory.context, blob->start, blob->copy.data, blob->copy.bytes);
    blob->checked_ns = now_ns();
}

/* Each segment of a heap has a byte that tells how far to go back towards the start of its block.
 * Returns 0 if the segment is in no block. */
static uint64_t find_start(const struct vm *vm, const struct code_heap *heap, uint64_t segment)
{
    uint8_t map[MAP_BYTES] = {0};
    for (uint64_t first = UINT64_MAX;;) {
        if (segment < first) {
            first = segment < MAP_BYTES ? 0 : segment - (MAP_BYTES - 1);
            if (!vm->memory.read(vm->memory.context, heap->segment_map + first, map,
                                 segment - first + 1))
                return 0;
        }
        uint8_t back = map[segment - first];
        if (back == FREE_SEGMENT || back > segment)
            return 0;
        if (!back)
            return heap->start + (segment << heap->segment_bits) + vm->places[BLOCK_BYTES];
        segment -= back;
    }
}

static struct blob *blob_starting_at(struct code_cache *cache, uint64_t start)
{
    struct blob **place = start ? keyed_table_put(&cache->blobs, KEY_OF_ID(start)) : NULL;
    if (place && !*place && (*place = calloc(1, sizeof **place)))
        (*place)->start = start;
    if (!place || !*place)
        return NULL;
    if (!(*place)->code_end || is_replaced(cache->vm, *place))
        read_blob(cache->vm, *place);
    (*place)->checked_ns = now_ns();
    return *place;
}

static const struct code_heap *heap_holding(const struct code_cache *cache, uint64_t pc)
{
    const struct code_heap *heaps = (const void *)cache->heaps.data;
    for (size_t i = 0; i < cache->heaps.bytes / sizeof *heaps; i++)
        if (pc >= heaps[i].start && pc < heaps[i].end)
            return &heaps[i];
    return NULL;
}

struct blob *code_cache_find(struct code_cache *cache, uint64_t pc, bool is_doubted)
{
    const struct code_heap *heap = heap_holding(cache, pc);
    struct blob **place =
        heap ? keyed_table_put(&cache->blobs_by_segment, KEY_OF_ID(pc >> heap->segment_bits))
             : NULL;
    if (!place)
        return NULL;
    if (*place)
        check_blob(cache->vm, *place, is_doubted);
    if (!*place || !blob_code_at(*place, pc).bytes)
        *place = blob_starting_at(
            cache, find_start(cache->vm, heap, (pc - heap->start) >> heap->segment_bits));
    return *place && blob_code_at(*place, pc).bytes ? *place : NULL;
}

struct span blob_code_at(const struct blob *blob, uint64_t pc)
{
    if (pc < blob->code_start || pc >= blob->code_end)
        return (struct span){0};
    return span_slice(buffer_span(&blob->copy), pc - blob->start, blob->code_end - pc);
}

static size_t safepoint_count(const struct vm *vm, const struct blob *blob)
{
    return blob->oop_maps.bytes ? blob->oop_maps.bytes / vm->places[OOP_PAIR_BYTES] : 0;
}

bool blob_has_safepoint(const struct vm *vm, const struct blob *blob, uint64_t pc)
{
    for (size_t low = 0, high = safepoint_count(vm, blob); low < high;) {
        size_t middle = (low + high) / 2;
        struct span pair =
            span_from(buffer_span(&blob->oop_maps), middle * vm->places[OOP_PAIR_BYTES]);
        uint64_t found = blob->code_start + vm_field_of_copy(vm, pair, OOP_PAIR_OFFSET);
        if (found == pc)
            return true;
        if (found < pc)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

bool blob_is_in_method_stubs(const struct vm *vm, const struct blob *blob, uint64_t pc)
{
    return blob->kind == BLOB_METHOD &&
           pc >= blob->start + blob_field(vm, blob, NMETHOD_STUBS_OFFSET);
}
