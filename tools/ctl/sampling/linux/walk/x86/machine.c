/* Implements machine.h for 64-bit and 32-bit x86 programs. */
#include "tools/ctl/sampling/linux/walk/machine.h"

#include <sys/ptrace.h>
#include <sys/user.h>

#include "core/base/array.h"
#include "core/base/cursor.h"
#include "core/code/x86_instruction.h"
#include "tools/ctl/sampling/linux/walk/system_calls.h"

enum { CODE_SEGMENT_32 = 0x23 };

/* The processor sets this flag in the state that it saves at a fault. */
enum { RESUME_FLAG = 1 << 16 };

static const struct machine X86_64 = {
    8, 7, 6, NO_REGISTER, {5, 4, 1, 10, 8}, UINT64_MAX, SYSTEM_CALLS, &SYSTEM_CALLS_COUNT};
static const struct machine I386 = {
    4, 4, 5, NO_REGISTER, {3, 1, 2, 6, 7}, UINT32_MAX, SYSTEM_CALLS_32, &SYSTEM_CALLS_32_COUNT};

const struct machine *machine_of(bool is_32_bit)
{
    return is_32_bit ? &I386 : &X86_64;
}

/* A sample has ax, bx, cx, dx, si, di, bp, sp, ip, and r8 to r15. */
const uint64_t MACHINE_PERF_REGISTERS = 0xff01ff;

bool machine_read_perf(bool is_32_bit, const uint64_t *values, struct registers *registers)
{
    enum { IP = 8 };
    static const uint8_t PLACES_64[] = {0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16};
    static const uint8_t PLACES_32[] = {0, 2, 3, 1, 7, 6, 4, 5};
    const struct machine *machine = machine_of(is_32_bit);
    *registers = (struct registers){.machine = machine, .pc = values[IP] & machine->address_mask};
    for (unsigned i = 0; i < (is_32_bit ? COUNT_OF(PLACES_32) : COUNT_OF(PLACES_64)); i++)
        registers_set(registers, i,
                      values[(is_32_bit ? PLACES_32 : PLACES_64)[i]] & machine->address_mask);
    return true;
}

bool machine_read_stopped(pid_t thread, struct registers *registers, bool *was_in_kernel)
{
    struct user_regs_struct r;
    if (ptrace(PTRACE_GETREGS, thread, 0, &r) != 0)
        return false;
    const uint64_t values[] = {r.rax, r.rbx, r.rcx, r.rdx, r.rsi, r.rdi, r.rbp, r.rsp, r.rip,
                               r.r8,  r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15};
    *was_in_kernel = (int)r.orig_rax >= 0;
    /* An interrupt in the middle of a repeated string instruction sets the flag too. */
    if (!*was_in_kernel && r.eflags & RESUME_FLAG) {
        uint8_t first = (uint8_t)ptrace(PTRACE_PEEKTEXT, thread, r.rip, 0);
        *was_in_kernel = first != 0xf3 && first != 0xf2;
    }
    return machine_read_perf(r.cs == CODE_SEGMENT_32, values, registers);
}

bool machine_follows_call(const struct code_nearby *code, uint64_t *target)
{
    enum { CALL = 0xe8, DIRECT_BYTES = 5, GROUP_5 = 0xff };
    struct span before = {code->before, sizeof code->before};
    *target = 0;
    if (code->before[before.bytes - DIRECT_BYTES] == CALL) {
        *target = code->address + (uint64_t)(int32_t)span_fixed(before, before.bytes - 4, 4);
        return true;
    }
    for (size_t at = 1; at + 1 < before.bytes; at++) {
        struct x86_instruction call;
        if (code->before[at] == GROUP_5 && x86_decode(span_from(before, at), &call) &&
            call.bytes == before.bytes - at && x86_flow_of(&call) == X86_CALL)
            return true;
    }
    return false;
}

static bool begins_with(const uint8_t *code, const char *bytes)
{
    return memcmp(code, bytes, strlen(bytes)) == 0;
}

static const uint8_t *past_prefixes(const uint8_t *code)
{
    code += begins_with(code, "\xf3\x0f\x1e") ? 4 : 0;
    return code + (*code == 0xf2);
}

bool machine_is_stub(const struct code_nearby *code)
{
    const uint8_t *first = past_prefixes(code->after);
    return *first == 0xe9 || begins_with(first, "\xff\x25") || begins_with(first, "\xff\xa3");
}

/* xor %ebp, %ebp; pop %rdi; call *%r9 */
bool machine_starts_thread(const struct code_nearby *code)
{
    return begins_with(code->before + sizeof code->before - 6, "\x31\xed\x5f\x41\xff\xd1");
}

int machine_frameless_words(const struct code_nearby *code)
{
    enum { PUSH_FP = 0x55, RETURN = 0xc3 };
    const uint8_t *first = past_prefixes(code->after);
    if (begins_with(first, "\x48\x89\xe5") || begins_with(first, "\x89\xe5"))
        return 1;
    bool follows_system_call = begins_with(code->before + sizeof code->before - 2, "\x0f\x05");
    return *first == PUSH_FP || *first == RETURN || begins_with(first, "\xff\x25") ||
                   follows_system_call
               ? 0
               : -1;
}

/* The instructions of a prologue are encoded alike in both widths. */
bool machine_least_frame_bytes(const struct machine *machine, struct span code, uint64_t *bytes)
{
    enum { MOST_INSTRUCTIONS = 64, PUSH = 0x50, MOVE = 0x89, ADD = 0, SUBTRACT = 5 };
    bool has_pointer = false;
    struct x86_instruction next;
    *bytes = 0;
    for (int i = 0; i < MOST_INSTRUCTIONS && x86_decode(code, &next); i++) {
        code = span_from(code, next.bytes);
        if (has_pointer && x86_flow_of(&next) != X86_GO_ON && x86_flow_of(&next) != X86_CALL)
            break;
        if (next.encoding != X86_LEGACY || next.map != X86_MAP_PLAIN || next.has_memory)
            continue;
        has_pointer |= next.opcode == MOVE && next.reg == X86_RSP && next.rm == X86_RBP;
        *bytes += has_pointer && (next.opcode & ~7) == PUSH ? machine->word_bytes : 0;
        if (has_pointer && (next.opcode == 0x81 || next.opcode == 0x83) && next.rm == X86_RSP &&
            ((next.reg & 7) == ADD || (next.reg & 7) == SUBTRACT)) {
            int64_t grown = (next.reg & 7) == ADD ? -next.immediate : next.immediate;
            *bytes += grown > 0 ? (uint64_t)grown : 0;
            break;
        }
    }
    return has_pointer;
}

/* The code that ends a handler, and where its stack has each register and then the pc. */
struct signal_frame {
    struct span code;
    size_t offset;
    uint8_t places[17];
};

#define PLACES_IN_32_BIT_CONTEXT                                                                   \
    {                                                                                              \
        11, 10, 9, 8, 7, 6, 5, 4, 14                                                               \
    }

static const struct signal_frame SIGNAL_FRAMES[] = {
    {{"\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9},
     40,
     {13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7, 16}},
    {{"\x58\xb8\x77\0\0\0\xcd\x80", 8}, 4, PLACES_IN_32_BIT_CONTEXT},
    {{"\xb8\xad\0\0\0\xcd\x80", 7}, 160, PLACES_IN_32_BIT_CONTEXT},
};

static const struct signal_frame *signal_frame_of(const struct code_nearby *code)
{
    for (size_t i = 0; i < COUNT_OF(SIGNAL_FRAMES); i++)
        if (memcmp(code->after, SIGNAL_FRAMES[i].code.data, SIGNAL_FRAMES[i].code.bytes) == 0)
            return &SIGNAL_FRAMES[i];
    return NULL;
}

bool machine_returns_from_signal(const struct code_nearby *code)
{
    return signal_frame_of(code) != NULL;
}

void machine_read_signal_frame(const struct code_nearby *code, struct span stack,
                               struct registers *registers)
{
    const struct signal_frame *frame = signal_frame_of(code);
    size_t bytes = registers->machine->word_bytes;
    unsigned count = registers->machine == &I386 ? 8 : 16;
    for (unsigned i = 0; i < count; i++)
        registers_set(registers, i,
                      span_fixed(stack, frame->offset + bytes * frame->places[i], bytes));
    registers->pc = span_fixed(stack, frame->offset + bytes * frame->places[count], bytes);
}
