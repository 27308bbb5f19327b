#include "runtime/platform/linux/seccomp.h"

#include <string.h>

#include "runtime/platform/linux/syscall.h"
#include "runtime/platform/thread_local.h"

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

enum { GIVE_ERROR = 0x50000, NOTIFY = 0x7fc00000, ALLOW = 0x7fff0000, LARGEST_CALL = 512 };

struct seccomp_filter {
    struct seccomp_filter *earlier;
    uint64_t owner;  /* the thread pointer of the thread that installed it */
    uint32_t number; /* from 1, in the order of installing */
    _Atomic bool is_for_all_threads;
    _Atomic uint32_t count;
    struct instruction code[];
};

/* Which filters a thread may have, beside those for all threads: those from before the runtime met
 * it, and its own. The hidden thread has those that its starter had at the time. */
struct view {
    uint64_t thread;
    uint32_t first_later_filter, first_filter_after_start;
};

static _Atomic bool is_confined;
static _Atomic uint32_t filter_count;
static struct seccomp_filter *_Atomic latest, *_Atomic coming_for_hidden_thread;
static uint64_t forbidden_calls[LARGEST_CALL / 64];
static struct view hidden_view;
static THREAD_LOCAL uint32_t first_later_filter;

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
    return (int32_t)action < GIVE_ERROR;
}

/* The kernel may not have checked the filter yet, so nothing here trusts it. */
static uint32_t action_of(const struct seccomp_filter *filter, const struct call *call)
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
            return step->code & RETURNS_A ? a : step->constant;
        default:
            a = x = step->code & X_TO_A ? x : a;
        }
    }
    return ALLOW;
}

static struct view view_of_caller(void)
{
    if (os_is_hidden_thread())
        return hidden_view;
    return (struct view){machine_thread_pointer(),
                         first_later_filter ? first_later_filter : UINT32_MAX, UINT32_MAX};
}

static bool holds_for(const struct seccomp_filter *filter, const struct view *view)
{
    return filter->is_for_all_threads || filter->number < view->first_later_filter ||
           (filter->owner == view->thread && filter->number < view->first_filter_after_start);
}

static bool is_forbidden(const struct call *call)
{
    if (call->number < LARGEST_CALL && forbidden_calls[call->number / 64] >> call->number % 64 & 1)
        return true;
    const struct seccomp_filter *coming = coming_for_hidden_thread;
    if (coming && os_is_hidden_thread() && is_fatal(action_of(coming, call)))
        return true;
    struct view view = view_of_caller();
    for (const struct seccomp_filter *filter = latest; filter; filter = filter->earlier)
        if (holds_for(filter, &view) && is_fatal(action_of(filter, call)))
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

bool seccomp_would_stop(const struct seccomp_filter *filter, long number)
{
    return (int32_t)action_of(filter, CALL(number, 0)) < NOTIFY;
}

__attribute__((noinline)) static long call_if_allowed(long number, long a, long b, long c, long d,
                                                      long e, long f)
{
    return is_forbidden(CALL(number, a, b, c, d, e, f)) ? -EPERM
                                                        : machine_syscall(number, a, b, c, d, e, f);
}

long seccomp_call(long number, long a, long b, long c, long d, long e, long f)
{
    if (atomic_load_explicit(&is_confined, memory_order_acquire))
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

void seccomp_obey(struct seccomp_filter *filter, bool is_for_all_threads)
{
    struct view own = view_of_caller();
    /* The kernel gives all threads the caller's earlier filters too. */
    for (struct seccomp_filter *old = latest; old && is_for_all_threads; old = old->earlier)
        old->is_for_all_threads |= holds_for(old, &own);
    filter->is_for_all_threads = is_for_all_threads;
    filter->owner = own.thread;
    filter->number = ++filter_count;
    filter->earlier = latest;
    while (!atomic_compare_exchange_weak(&latest, &filter->earlier, filter))
        continue;
    is_confined = true;
}

void seccomp_extend_to_hidden_thread(struct seccomp_filter *filter)
{
    coming_for_hidden_thread = filter;
    is_confined = true;
}

void seccomp_disregard(struct seccomp_filter *filter)
{
    filter->count = 0;
}

void seccomp_meet_thread(void)
{
    if (!first_later_filter)
        first_later_filter = filter_count + 1;
}

void seccomp_pass_to_hidden_thread(void)
{
    hidden_view = view_of_caller();
    hidden_view.first_filter_after_start = filter_count + 1;
}

void seccomp_forget_filters(void)
{
    latest = coming_for_hidden_thread = NULL;
}

void seccomp_forbid(long number)
{
    forbidden_calls[number / 64] |= (uint64_t)1 << number % 64;
    is_confined = true;
}
