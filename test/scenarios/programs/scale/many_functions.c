// 100,000 functions, f0 to f99999, each called 1 + its number modulo 3 times. The assembler
// repeats what a compiler emits for an empty instrumented function, in a fraction of its time.
enum { FUNCTIONS = 100000 };

extern void (*const functions[FUNCTIONS])(void);

__asm__(".pushsection .data.rel.ro, \"aw\"\n"
        ".balign 8\n"
        "functions:\n"
        ".popsection\n"
        ".macro define_function\n"
        "    .pushsection .text\n"
        "    .type f\\@, @function\n"
        "f\\@:\n"
        "    push %rax\n"
        "    lea f\\@(%rip), %rdi\n"
        "    mov 8(%rsp), %rsi\n"
        "    call __cyg_profile_func_enter@PLT\n"
        "    lea f\\@(%rip), %rdi\n"
        "    mov 8(%rsp), %rsi\n"
        "    call __cyg_profile_func_exit@PLT\n"
        "    pop %rax\n"
        "    ret\n"
        "    .size f\\@, . - f\\@\n"
        "    .section .data.rel.ro\n"
        "    .quad f\\@\n"
        "    .popsection\n"
        ".endm\n"
        ".rept 100000\n"
        "    define_function\n"
        ".endr\n");

int main(void)
{
    for (int round = 0; round < 3; round++)
        for (int i = 0; i < FUNCTIONS; i++)
            if (i % 3 >= round)
                functions[i]();
    return 0;
}
