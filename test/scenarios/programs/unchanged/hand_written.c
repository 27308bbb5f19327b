// Code that no compiler makes. Some of it can get hooks, and the rest must be left alone.
//: path main 1
//: path main;keeps_carry 2
//: path main;uses_red_zone 1
//: path main;skips_lock 2
//: path main;calls_at_once 1
//: path main;calls_at_once;shortest 1
//: path main;ping 1
//: calls ping 50
//: calls pong 50
//: other-paths-allowed
//: calls has_data 0
//: calls runs_on 0
//: calls strides 0
//: calls finds_itself 0
#include "../program.h"

#define FUNCTION(name, code)                                                                       \
    __asm__(".text; .globl " #name "; .type " #name ", @function; " #name ": .cfi_startproc;" code \
            "; .cfi_endproc; .size " #name ", . - " #name)
#define PUSHED ".cfi_adjust_cfa_offset 8;"
#define POPPED ".cfi_adjust_cfa_offset -8;"

// The carry flag is its argument, and its opposite the result.
FUNCTION(keeps_carry, "cmc; mov $0, %eax; ret");
// Its second half looks like a function that it jumps to.
FUNCTION(uses_red_zone, "mov %rdi, -8(%rsp); xor %edi, %edi; jmp second_half");
FUNCTION(second_half, "mov -8(%rsp), %rax; ret");
FUNCTION(skips_lock, "test %esi, %esi; jz 1f; lock; 1: incl (%rdi); mov (%rdi), %eax; ret");
// These two have no padding, and too few bytes for a jump.
FUNCTION(calls_at_once, "push %rbx;" PUSHED "call shortest; pop %rbx;" POPPED "ret");
FUNCTION(shortest, "mov %edi, %eax; ret");
FUNCTION(ping, "lea 1(%rdi), %edi; lea 2(%rsi), %esi; lea 3(%rsi), %esi; jmp pong");
FUNCTION(pong, "lea 4(%rsi), %esi; mov %esi, %eax; cmp $50, %edi; jne ping; ret");

FUNCTION(has_data, "mov 1f(%rip), %eax; ret; 1: .long 0xc3c3c3c3");
FUNCTION(runs_on, "lea 1(%rdi), %edi; lea 1(%rdi), %edi");
FUNCTION(after_it, "lea 1000(%rdi), %eax; ret");
FUNCTION(strides, "xor %eax, %eax; lea 1f(%rip), %rdx; lea (%rdx, %rdi, 2), %rdx; jmp *%rdx;"
                  "1: inc %eax; inc %eax; inc %eax; ret");
FUNCTION(finds_itself, "call 1f; 1: pop %rax; lea 1b(%rip), %rdx; sub %rdx, %rax; ret");

long uses_red_zone(long value), finds_itself(void);
int skips_lock(int *counter, int locks), calls_at_once(int value), ping(int round, int sum);
int has_data(void), runs_on(int value), strides(long skipped);

int main(void)
{
    int counter = 0;
    char carries[2];
    __asm__ volatile("lea -128(%%rsp), %%rsp; .cfi_adjust_cfa_offset 128;"
                     "stc; call keeps_carry; setc %b0; clc; call keeps_carry; setc %b1;"
                     "lea 128(%%rsp), %%rsp; .cfi_adjust_cfa_offset -128"
                     : "=c"(carries[0]), "=d"(carries[1])
                     :
                     : "rax", "cc");
    CHECK(!carries[0] && carries[1]);
    CHECK(uses_red_zone(77) == 77);
    CHECK(skips_lock(&counter, 0) == 1 && skips_lock(&counter, 1) == 2);
    CHECK(calls_at_once(5) == 5);
    CHECK(ping(0, 0) == 450);
    CHECK(has_data() == (int)0xc3c3c3c3 && runs_on(1) == 1003);
    CHECK(strides(2) == 1 && finds_itself() == 0);
    return 0;
}
