/* Where a leaf function ends, by its instructions alone. */
#include "core/code/x86_leaf.h"
#include "core/base/array.h"
#include "test/support/cli_harness.h"
#include "tools/analysis/sources/debug_info/binary.h"

TestSuite(core_x86_leaf, .init = cli_enter_folder, .fini = cli_leave_folder);

#define NEIGHBOUR "next: call enter; call exit; ret"

/* What is known to be the function's, and what follows it. */
static const char *const CASES[][2] = {
    {"mov %ecx, 8(%rsp); call enter; inc %eax; call exit; ret", NEIGHBOUR},
    {"call *enter(%rip); jz 1f; call *exit(%rip); ret; 1: call *exit(%rip); ret", "ret"},
    {"call enter; jmp 2f; 1: dec %eax; 2: jnz 1b; call exit; ret", "ret"},
    {"call enter; jz 1f; int3; 1: jmp exit", "ret"},
    {"call enter; call exit; jmp next", "nop; " NEIGHBOUR},
    {"jmp next", NEIGHBOUR},
    {"test %eax, %eax; jz next", "ret; " NEIGHBOUR},
    {"call abort; int3", NEIGHBOUR},
    {"call abort", "nop; " NEIGHBOUR},
    {"jmp *abort(%rip)", "nop; nop; jmp *exit(%rip)"},
};

Test(core_x86_leaf, takes_in_every_exit_and_no_neighbour)
{
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        builder_write_file(
            "leaf.s",
            span_of_text(cli_text(
                ".byte end - start; enter: nop; exit: nop; abort: nop; start: %s; end: %s\n",
                CASES[i][0], CASES[i][1])));
        cli_must("x86_64-w64-mingw32-as leaf.s -o leaf.o && "
                 "x86_64-w64-mingw32-objcopy -O binary -j .text leaf.o leaf");
        struct binary leaf;
        cr_assert(binary_open(&leaf, "leaf"));
        const uint8_t *code = leaf.image.data;
        size_t bytes = x86_leaf_bytes((struct span){code + 4, leaf.image.bytes - 4});
        cr_expect(bytes == code[0], "%s: %zu bytes, not %d", CASES[i][0], bytes, code[0]);
        binary_close(&leaf);
    }
}
