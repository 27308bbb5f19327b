#include "tools/ctl/hotspot/methods.h"

#include "core/names/java_name.h"
#include "tools/platform/clock.h"

/* Once a class is unloaded, another method may get the address of one of its methods. That takes a
 * garbage collection after the method's last call, so a method is read again only this often. */
#define TRUSTED_NS (100 * NS_PER_MS)

enum { HAS_LINES = 1, LONG_LINE_ENTRY = 0xff };

struct known_method {
    struct java_method method;
    uint64_t read_ns;
};

/* The parts of a method that are copied while it is read. */
struct copies {
    struct buffer constant_part, class_name, name, file, text;
};

bool java_methods_init(struct java_methods *methods, const struct vm *vm)
{
    *methods = (struct java_methods){vm, arena_create(), KEYED_TABLE_OF(struct known_method),
                                     KEYED_TABLE_OF(const char *)};
    return methods->arena;
}

void java_methods_deinit(struct java_methods *methods)
{
    keyed_table_deinit(&methods->by_address);
    keyed_table_deinit(&methods->texts);
    arena_destroy(methods->arena);
}

const char *java_methods_keep(struct java_methods *methods, struct span text)
{
    const char **kept = keyed_table_put(&methods->texts, text);
    if (kept && !*kept)
        *kept = arena_copy(methods->arena, text);
    return kept ? *kept : NULL;
}

static bool copy_symbol(const struct vm *vm, uint64_t symbol, struct buffer *text)
{
    uint64_t bytes = vm_field(vm, symbol, SYMBOL_LENGTH);
    return bytes && vm_copy(vm, symbol + vm->places[SYMBOL_TEXT], bytes, text);
}

static bool copy_constant(const struct vm *vm, uint64_t pool, uint64_t index, struct buffer *text)
{
    return index && copy_symbol(vm, vm_word(vm, pool + vm->places[POOL_BYTES] + index * 8), text);
}

/* HotSpot ends the name of a hidden class with its address: Shop$$Lambda+0x00007f2a5c000c00. */
static bool is_hidden(struct span class_name)
{
    enum { SUFFIX_BYTES = 19 };
    return span_starts_with(span_from(class_name, class_name.bytes - SUFFIX_BYTES), "+0x");
}

/* A class names its source file without a folder, which by convention is that of its package. */
static const char *keep_file(struct java_methods *methods, struct copies *copies)
{
    struct span folder = buffer_span(&copies->class_name);
    while (folder.bytes && !span_ends_with(folder, "/"))
        folder.bytes--;
    copies->text.bytes = 0;
    java_name_put_text(&copies->text, folder);
    java_name_put_text(&copies->text, buffer_span(&copies->file));
    return java_methods_keep(methods, buffer_span(&copies->text));
}

/* Returns false at the end of the table of lines. An entry is a step in both numbers. */
static bool next_line(const struct vm *vm, struct cursor *table, int64_t *index, int64_t *line)
{
    uint64_t entry = cursor_fixed(table, 1);
    int64_t steps[2] = {(int64_t)(entry >> 3), (int64_t)(entry & 7)};
    for (size_t i = 0; entry == LONG_LINE_ENTRY && i < 2; i++) {
        int64_t folded = vm_compressed_number(vm, table);
        steps[i] = folded & 1 ? ~(folded >> 1) : folded >> 1;
    }
    *index += steps[0];
    *line += steps[1];
    return entry && !table->failed;
}

static struct span keep_lines(struct java_methods *methods, struct span after_bytecode)
{
    struct cursor table = cursor_over(after_bytecode);
    for (int64_t index = 0, line = 0; next_line(methods->vm, &table, &index, &line);)
        continue;
    struct span lines = {after_bytecode.data, after_bytecode.bytes - table.left};
    lines.data = lines.bytes ? java_methods_keep(methods, lines) : NULL;
    return lines.data ? lines : (struct span){0};
}

/* The bytecode follows the method's constant part, and the table of lines follows the bytecode. */
static bool read_method(struct java_methods *methods, uint64_t address, struct copies *copies,
                        struct java_method *method)
{
    const struct vm *vm = methods->vm;
    uint64_t start = vm_field(vm, address, METHOD_CONSTANT_PART);
    if (!start ||
        !vm_copy(vm, start, vm_field(vm, start, CONSTANT_PART_WORDS) * 8, &copies->constant_part))
        return false;
    struct span part = buffer_span(&copies->constant_part);
    uint64_t pool = vm_field_of_copy(vm, part, CONSTANT_PART_POOL);
    uint64_t owner = vm_field(vm, pool, POOL_CLASS);
    if (!copy_symbol(vm, vm_field(vm, owner, CLASS_NAME), &copies->class_name) ||
        !copy_constant(vm, pool, vm_field_of_copy(vm, part, CONSTANT_PART_NAME), &copies->name))
        return false;

    uint64_t header_bytes = vm->places[CONSTANT_PART_BYTES];
    *method =
        (struct java_method){.bytecode = start + header_bytes,
                             .bytecode_bytes = vm_field_of_copy(vm, part, CONSTANT_PART_CODE_SIZE)};
    if (is_hidden(buffer_span(&copies->class_name)))
        return true;
    java_name_put_method(&copies->text, buffer_span(&copies->class_name),
                         buffer_span(&copies->name));
    method->name = java_methods_keep(methods, buffer_span(&copies->text));
    uint64_t file = vm_field(vm, pool, POOL_SOURCE_FILE) | vm_field(vm, owner, CLASS_SOURCE_FILE);
    if (copy_constant(vm, pool, file, &copies->file))
        method->file = keep_file(methods, copies);
    if (vm_field_of_copy(vm, part, CONSTANT_PART_FLAGS) & HAS_LINES)
        method->lines = keep_lines(methods, span_from(part, header_bytes + method->bytecode_bytes));
    /* A failed read gives 0, and so does this one if the process has ended meanwhile. */
    return method->name && !copies->text.failed && (method->file || vm_field(vm, 0, VM_VERSION));
}

bool java_methods_find(struct java_methods *methods, uint64_t address, struct java_method *method)
{
    struct known_method *known = keyed_table_find(&methods->by_address, KEY_OF_ID(address));
    if (known && vm_still_trusts(methods->vm, known->read_ns, TRUSTED_NS)) {
        *method = known->method;
        return true;
    }
    struct copies copies = {0};
    bool is_read = read_method(methods, address, &copies, method);
    buffer_deinit(&copies.constant_part);
    buffer_deinit(&copies.class_name);
    buffer_deinit(&copies.name);
    buffer_deinit(&copies.file);
    buffer_deinit(&copies.text);

    if (is_read && (known = keyed_table_put(&methods->by_address, KEY_OF_ID(address))))
        *known = (struct known_method){*method, now_ns()};
    /* The last samples of a process are unwound after it has ended. */
    if (!is_read && known && !vm_field(methods->vm, 0, VM_VERSION)) {
        *method = known->method;
        return true;
    }
    return is_read;
}

/* The entries are in no particular order. */
static uint32_t line_of(const struct vm *vm, const struct java_method *method, int64_t wanted)
{
    struct cursor table = cursor_over(method->lines);
    int64_t best_index = 0, best_line = 0;
    for (int64_t index = 0, line = 0; next_line(vm, &table, &index, &line);) {
        if (index <= wanted && index >= best_index) {
            best_index = index;
            best_line = line;
        }
    }
    return (uint32_t)best_line;
}

void java_methods_put_frame(const struct java_methods *methods, const struct java_method *method,
                            int64_t bytecode_index, struct buffer *frames)
{
    struct hotspot_frame frame = {method->name, method->file,
                                  line_of(methods->vm, method, bytecode_index)};
    if (frame.name)
        buffer_put(frames, &frame, sizeof frame);
}
