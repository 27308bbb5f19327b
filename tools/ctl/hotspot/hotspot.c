#include "tools/ctl/hotspot/hotspot.h"

#include <stdio.h>
#include <stdlib.h>

#include "tools/ctl/hotspot/callers.h"
#include "tools/ctl/hotspot/inlining.h"

enum { BYTECODE_REGISTER = 13 };

struct hotspot {
    struct vm vm;
    uint64_t exports[VM_EXPORT_COUNT];
    struct java_methods methods;
    struct code_cache cache;
};

bool hotspot_is_library(const char *path)
{
    struct span name = span_of_text(path);
    return span_ends_with(name, "/libjvm.so") || span_ends_with(name, "\\jvm.dll") ||
           span_ends_with(name, "/jvm.dll");
}

struct hotspot *hotspot_create(struct span library, uint64_t bias, struct hotspot_memory memory)
{
    struct hotspot *hotspot = calloc(1, sizeof *hotspot);
    if (hotspot && vm_find_exports(library, bias, hotspot->exports) &&
        java_methods_init(&hotspot->methods, &hotspot->vm)) {
        hotspot->vm.memory = memory;
        return hotspot;
    }
    free(hotspot);
    return NULL;
}

void hotspot_destroy(struct hotspot *hotspot)
{
    if (!hotspot)
        return;
    code_cache_deinit(&hotspot->cache);
    java_methods_deinit(&hotspot->methods);
    free(hotspot);
}

bool hotspot_is_unknown(const struct hotspot *hotspot)
{
    return hotspot->vm.state == VM_UNKNOWN;
}

bool hotspot_holds(struct hotspot *hotspot, uint64_t pc)
{
    struct vm *vm = &hotspot->vm;
    if (vm->state == VM_STARTING) {
        vm_read_tables(vm, hotspot->exports);
        if (vm->state == VM_KNOWN)
            code_cache_init(&hotspot->cache, vm);
    }
    return code_cache_holds(&hotspot->cache, pc);
}

/* Returns a negative number unless the address is one of the method's bytecodes. */
static int64_t bytecode_index(const struct java_method *method, struct machine_value address)
{
    uint64_t index = address.number - method->bytecode;
    return address.is_known && index < method->bytecode_bytes ? (int64_t)index : -1;
}

/* The interpreter keeps its place in a register, and notes it in the frame before each call. A
 * frame whose place is outside its method is not what it seems. */
static bool put_interpreted(struct hotspot *hotspot, const struct hotspot_registers *registers,
                            const struct found_caller *found, struct buffer *frames)
{
    struct java_method method;
    if (!java_methods_find(&hotspot->methods, found->method.number, &method))
        return false;
    int64_t noted = bytecode_index(&method, found->bytecode);
    if (noted < 0 && found->bytecode.is_known && method.bytecode_bytes)
        return false;
    struct machine machine = {.registers = *registers};
    int64_t current = bytecode_index(&method, machine_get(&machine, BYTECODE_REGISTER));
    java_methods_put_frame(&hotspot->methods, &method, current < 0 ? noted : current, frames);
    return true;
}

/* When the JVM gives up a compiled method, it points the return addresses of that method's frames
 * at a stub, and keeps each in its frame. */
static bool undo_deoptimization(const struct vm *vm, const struct blob *blob,
                                struct hotspot_registers *registers, struct hotspot_stack stack)
{
    if (registers->is_interrupted || !blob_is_in_method_stubs(vm, blob, registers->pc))
        return true;
    uint64_t slot = registers->values[X86_RSP] + blob_field(vm, blob, NMETHOD_ORIGINAL_PC_OFFSET);
    return stack.read_word(stack.context, slot, &registers->pc) &&
           blob_has_safepoint(vm, blob, registers->pc);
}

/* A stub shows only where time is spent in it. Further up a stack it would be noise. */
static void put_stub(struct hotspot *hotspot, const struct blob *blob, struct buffer *frames)
{
    char name[VM_TEXT_BYTES + sizeof "(JVM: )"];
    snprintf(name, sizeof name, "(JVM: %s)", blob->name);
    struct hotspot_frame frame = {.name = java_methods_keep(&hotspot->methods, span_of_text(name))};
    if (frame.name)
        buffer_put(frames, &frame, sizeof frame);
}

static bool try_step(struct hotspot *hotspot, struct blob *blob,
                     struct hotspot_registers *registers, struct hotspot_stack stack,
                     struct buffer *frames)
{
    struct hotspot_registers own = *registers;
    struct found_caller found;
    if (!blob || !undo_deoptimization(&hotspot->vm, blob, &own, stack))
        return false;
    bool has_caller = callers_find(&hotspot->cache, blob, &own, stack, &found);
    bool has_methods = true;
    if (found.method.is_known)
        has_methods = put_interpreted(hotspot, &own, &found, frames);
    else if (blob->kind != BLOB_METHOD && own.is_interrupted)
        put_stub(hotspot, blob, frames);
    else if (blob->kind == BLOB_METHOD && !blob_is_in_method_stubs(&hotspot->vm, blob, own.pc))
        has_methods = inlining_put_frames(&hotspot->cache, &hotspot->methods, blob, &own, frames);

    /* An interrupted stub may have taken its return address off the stack. */
    if (!has_caller || !has_methods ||
        (!own.is_interrupted && found.registers.values[X86_RSP] < own.values[X86_RSP]))
        return false;
    *registers = found.registers;
    return true;
}

bool hotspot_step(struct hotspot *hotspot, struct hotspot_registers *registers,
                  struct hotspot_stack stack, struct buffer *frames)
{
    size_t before = frames->bytes;
    for (int attempt = 0; attempt < 2; attempt++) {
        frames->bytes = before;
        struct blob *blob = code_cache_find(&hotspot->cache, registers->pc, attempt > 0);
        if (try_step(hotspot, blob, registers, stack, frames))
            return true;
    }
    return false;
}
