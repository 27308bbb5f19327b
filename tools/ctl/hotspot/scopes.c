#include "tools/ctl/hotspot/scopes.h"

struct scope {
    uint32_t outer;
    uint32_t method; /* counts from 1 in the blob's metadata */
    int64_t bytecode_index;
};

/* An outer scope is written before the scopes in it, so a chain always ends. */
static struct scope read_scope(const struct vm *vm, const struct blob *blob, uint32_t offset)
{
    struct cursor cursor = cursor_over(span_from(blob->scopes, offset));
    struct scope scope;
    scope.outer = vm_compressed_number(vm, &cursor);
    scope.method = vm_compressed_number(vm, &cursor);
    scope.bytecode_index = (int64_t)vm_compressed_number(vm, &cursor) - 1;
    return cursor.failed || scope.outer >= offset ? (struct scope){0} : scope;
}

size_t position_count(const struct vm *vm, const struct blob *blob)
{
    return vm->places[POSITION_BYTES] ? blob->positions.bytes / vm->places[POSITION_BYTES] : 0;
}

static uint32_t position_field(const struct vm *vm, const struct blob *blob, size_t index,
                               enum vm_field field)
{
    struct span position = span_from(blob->positions, index * vm->places[POSITION_BYTES]);
    return (uint32_t)vm_field_of_copy(vm, position, field);
}

/* The first position has the offset -1. */
uint64_t position_pc(const struct vm *vm, const struct blob *blob, size_t index)
{
    return blob->code_start + (uint64_t)(int32_t)position_field(vm, blob, index, POSITION_OFFSET);
}

uint32_t position_scope(const struct vm *vm, const struct blob *blob, size_t index)
{
    return position_field(vm, blob, index, POSITION_SCOPE);
}

size_t position_after(const struct vm *vm, const struct blob *blob, uint64_t pc)
{
    size_t low = 0;
    for (size_t high = position_count(vm, blob); low < high;) {
        size_t middle = (low + high) / 2;
        if (position_pc(vm, blob, middle) < pc)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* HotSpot inlines at most 15 levels by default, and more only for method handles. */
enum { DEEPEST_INLINING = 128 };

/* Lists a scope and those around it. Returns 0 if there are too many. */
static size_t list_chain(const struct vm *vm, const struct blob *blob, uint32_t scope,
                         uint32_t chain[DEEPEST_INLINING])
{
    size_t count = 0;
    for (; scope && count < DEEPEST_INLINING; scope = read_scope(vm, blob, scope).outer)
        chain[count++] = scope;
    return scope ? 0 : count;
}

uint32_t scope_common(const struct vm *vm, const struct blob *blob, uint32_t a, uint32_t b)
{
    if (a == b)
        return a;
    uint32_t chain_a[DEEPEST_INLINING], chain_b[DEEPEST_INLINING], common = OUTERMOST_SCOPE;
    size_t left_a = list_chain(vm, blob, a, chain_a), left_b = list_chain(vm, blob, b, chain_b);
    while (left_a && left_b) {
        struct scope in_a = read_scope(vm, blob, chain_a[--left_a]);
        struct scope in_b = read_scope(vm, blob, chain_b[--left_b]);
        if (in_a.method != in_b.method)
            break;
        common = chain_a[left_a];
        if (in_a.bytecode_index != in_b.bytecode_index)
            break;
    }
    return common;
}

static uint64_t method_of(const struct blob *blob, struct scope scope)
{
    return span_fixed(blob->metadata, ((uint64_t)scope.method - 1) * 8, 8);
}

uint8_t scope_bytecode(struct java_methods *methods, const struct blob *blob, uint32_t scope)
{
    struct scope read = read_scope(methods->vm, blob, scope);
    struct java_method method;
    if (read.bytecode_index < 0 || !java_methods_find(methods, method_of(blob, read), &method))
        return 0;
    return (uint8_t)vm_word(methods->vm, method.bytecode + (uint64_t)read.bytecode_index);
}

/* Looks for a later branch back to the place or before it. An operand is seldom mistaken for one,
 * since the byte after it would have to begin a negative distance within the method. */
static bool is_in_loop(struct span bytecode, int64_t index)
{
    enum { FIRST_IF = 153, GOTO = 167, IF_NULL = 198, IF_NOT_NULL = 199 };
    const uint8_t *code = bytecode.data;
    for (int64_t at = index; at >= 0 && at + 2 < (int64_t)bytecode.bytes; at++) {
        int64_t target = at + (int16_t)(code[at + 1] << 8 | code[at + 2]);
        if (((code[at] >= FIRST_IF && code[at] <= GOTO) || code[at] == IF_NULL ||
             code[at] == IF_NOT_NULL) &&
            target >= 0 && target <= index)
            return true;
    }
    return false;
}

uint32_t scope_in_loop(struct java_methods *methods, const struct blob *blob, uint32_t scope)
{
    struct buffer bytecode = {0};
    for (struct scope read; scope; scope = read.outer) {
        struct java_method method;
        read = read_scope(methods->vm, blob, scope);
        if (read.outer && java_methods_find(methods, method_of(blob, read), &method) &&
            vm_copy(methods->vm, method.bytecode, method.bytecode_bytes, &bytecode) &&
            is_in_loop(buffer_span(&bytecode), read.bytecode_index))
            break;
    }
    buffer_deinit(&bytecode);
    return scope;
}

static bool put_frame(struct java_methods *methods, uint64_t address, int64_t bytecode_index,
                      struct buffer *frames)
{
    struct java_method method;
    if (!java_methods_find(methods, address, &method))
        return false;
    java_methods_put_frame(methods, &method, bytecode_index, frames);
    return true;
}

bool scope_put_frames(struct java_methods *methods, const struct blob *blob, uint32_t scope,
                      bool has_line, struct buffer *frames)
{
    if (scope == OUTERMOST_SCOPE)
        return put_frame(methods, blob_field(methods->vm, blob, NMETHOD_METHOD), -1, frames);
    for (struct scope read; scope; scope = read.outer, has_line = true) {
        read = read_scope(methods->vm, blob, scope);
        /* A place before the first bytecode is the method's entry. */
        int64_t index = read.bytecode_index < 0 ? 0 : read.bytecode_index;
        if (!put_frame(methods, method_of(blob, read), has_line ? index : -1, frames))
            return false;
    }
    return true;
}
