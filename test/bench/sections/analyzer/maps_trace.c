/* Writes the trace of a stripped Windows program, for maps.py: its functions are 64 bytes apart. */
#include "test/support/trace_builder.h"

enum { FUNCTIONS = 20000 };

int main(int argc, char **argv)
{
    struct trace_builder *b = builder_create();
    record_write(&b->modules, CHUNK_MODULES,
                 &(struct module_record){.id = 1, .path = span_of_text("C:/app.exe")});
    for (uint64_t i = 0; i < FUNCTIONS; i++) {
        struct function_record function = {.module = 1, .offset = 0x1000 + 64 * i};
        builder_call(b, builder_function_record(b, function), i ? 10 : 1000);
    }
    builder_end(b);
    builder_write_file(argc > 1 ? argv[1] : "out.trc", buffer_span(&b->writer.out));
    builder_destroy(b);
    return 0;
}
