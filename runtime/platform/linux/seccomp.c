#include "runtime/platform/linux/seccomp.h"

#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "runtime/platform/linux/syscall.h"

/* As in <linux/filter.h> and <linux/seccomp.h>, which a toolchain for musl may lack. */
struct instruction {
    uint16_t code;
    uint8_t skipped_if_true, skipped_if_false;
    uint32_t constant;
};

struct call {
    uint32_t number, architecture;
    uint64_t address;
    long arguments[6];
};

enum { LOAD_A, LOAD_X, STORE_A, STORE_X, ARITHMETIC, JUMP, RETURN, MOVE, CLASS_MASK = 7 };
enum { FROM_CONSTANT = 0, FROM_CALL = 0x20, FROM_MEMORY = 0x60, SOURCE_MASK = 0xe0 };
enum { WITH_X = 8, RETURNS_A = 0x10, X_TO_A = 0x80, MEMORY_WORDS = 16, MOST_INSTRUCTIONS = 4096 };

struct seccomp_filter {
    struct seccomp_filter *earlier;
    _Atomic uint32_t count;
    struct instruction code[];
};

static struct seccomp_filter *_Atomic latest, *_Atomic latest_of_hidden_thread;

static uint32_t calculate(unsigned operation, uint32_t a, uint32_t b)
{
    const uint32_t results[] = {a + b,       a - b,       a * b, b ? a / b : 0, a | b, a & b,
                                a << b % 32, a >> b % 32, -a,    b ? a % b : 0, a ^ b};
    return operation < sizeof results / sizeof *results ? results[operation] : 0;
}

static uint32_t skipped_by(const struct instruction *jump, uint32_t a, uint32_t b)
{
    const bool holds[8] = {false, a == b, a > b, a >= b, (a & b) != 0};
    unsigned test = jump->code >> 4 & 7;
    if (test == 0)
        return jump->constant;
    return holds[test] ? jump->skipped_if_true : jump->skipped_if_false;
}

static uint32_t load(const struct instruction *step, const struct call *call,
                     const uint32_t *memory)
{
    uint32_t word = sizeof *call;
    if ((step->code & SOURCE_MASK) == FROM_CONSTANT)
        word = step->constant;
    else if ((step->code & SOURCE_MASK) == FROM_MEMORY)
        word = memory[step->constant % MEMORY_WORDS];
    else if ((step->code & SOURCE_MASK) == FROM_CALL &&
             step->constant <= sizeof *call - sizeof word)
        memcpy(&word, (const char *)call + step->constant, sizeof word);
    return word;
}

/* The actions that kill, or raise SIGSYS, sort below that which gives an error, when read as signed
 * numbers. */
static bool is_fatal(uint32_t action)
{
    enum { GIVE_ERROR = 0x50000 };
    return (int32_t)action < GIVE_ERROR;
}

/* The kernel may not have checked the filter yet, so nothing here trusts it. */
static bool forbids(const struct seccomp_filter *filter, const struct call *call)
{
    uint32_t a = 0, x = 0, memory[MEMORY_WORDS] = {0};
    for (uint64_t at = 0; at < filter->count; at++) {
        const struct instruction *step = &filter->code[at];
        uint32_t operand = step->code & WITH_X ? x : step->constant;
        switch (step->code & CLASS_MASK) {
        case LOAD_A:
            a = load(step, call, memory);
            break;
        case LOAD_X:
            x = load(step, call, memory);
            break;
        case STORE_A:
            memory[step->constant % MEMORY_WORDS] = a;
            break;
        case STORE_X:
            memory[step->constant % MEMORY_WORDS] = x;
            break;
        case ARITHMETIC:
            a = calculate(step->code >> 4, a, operand);
            break;
        case JUMP:
            at += skipped_by(step, a, operand);
            break;
        case RETURN:
            return is_fatal(step->code & RETURNS_A ? a : step->constant);
        default:
            a = x = step->code & X_TO_A ? x : a;
        }
    }
    return false;
}

static bool is_forbidden(const struct call *call)
{
    for (const struct seccomp_filter *filter = os_is_hidden_thread() ? latest_of_hidden_thread
                                                                     : latest;
         filter; filter = filter->earlier)
        if (forbids(filter, call))
            return true;
    return false;
}

#define CALL(number, ...)                                                                          \
    (&(struct call){(uint32_t)(number),                                                            \
                    MACHINE_AUDIT_ARCHITECTURE,                                                    \
                    (uintptr_t)machine_syscall,                                                    \
                    {__VA_ARGS__}})

bool seccomp_forbids(long number, long first_argument)
{
    return is_forbidden(CALL(number, first_argument));
}

__attribute__((noinline)) static long call_if_allowed(long number, long a, long b, long c, long d,
                                                      long e, long f)
{
    return is_forbidden(CALL(number, a, b, c, d, e, f)) ? -EPERM
                                                        : machine_syscall(number, a, b, c, d, e, f);
}

long seccomp_call(long number, long a, long b, long c, long d, long e, long f)
{
    if (atomic_load_explicit(&latest, memory_order_acquire))
        return call_if_allowed(number, a, b, c, d, e, f);
    return machine_syscall(number, a, b, c, d, e, f);
}

static bool is_readable(const void *memory, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += OS_PAGE_BYTES)
        if (!os_is_readable((uintptr_t)memory + at))
            return false;
    return os_is_readable((uintptr_t)memory + bytes - 1);
}

struct seccomp_filter *seccomp_copy(const void *program)
{
    const struct {
        uint16_t count;
        const struct instruction *code;
    } *given = program;
    if (!MACHINE_AUDIT_ARCHITECTURE || !is_readable(given, sizeof *given) || given->count == 0 ||
        given->count > MOST_INSTRUCTIONS)
        return NULL;
    size_t bytes = given->count * sizeof *given->code;
    struct seccomp_filter *filter =
        is_readable(given->code, bytes) ? os_map(sizeof *filter + bytes) : NULL;
    if (filter) {
        filter->count = given->count;
        memcpy(filter->code, given->code, bytes);
    }
    return filter;
}

void seccomp_obey(struct seccomp_filter *filter)
{
    filter->earlier = latest;
    while (!atomic_compare_exchange_weak(&latest, &filter->earlier, filter))
        continue;
}

void seccomp_extend_to_hidden_thread(void)
{
    latest_of_hidden_thread = latest;
}

void seccomp_disregard(struct seccomp_filter *filter)
{
    filter->count = 0;
}

/* The child sends no signal as it ends, so the program's wait does not see it, and it leaves no
 * core dump. */
static bool child_survives_scheduling(void)
{
    long child = SYSCALL(SYS_clone, CLONE_UNTRACED);
    if (child == 0) {
        SYSCALL(SYS_prctl, PR_SET_DUMPABLE, 0);
        SYSCALL(SYS_sched_getattr);
        SYSCALL(SYS_sched_setattr);
        SYSCALL(SYS_sched_getaffinity);
        SYSCALL(SYS_sched_setaffinity);
        SYSCALL(SYS_exit_group, 0);
    }
    int status = -1;
    if (child > 0)
        SYSCALL(SYS_wait4, child, &status, __WCLONE);
    return status == 0;
}

bool seccomp_allows_scheduling(void)
{
    static bool is_known, allows;
    if (!is_known)
        allows = SYSCALL(SYS_prctl, PR_GET_SECCOMP) <= 0 || child_survives_scheduling();
    is_known = true;
    return allows;
}
