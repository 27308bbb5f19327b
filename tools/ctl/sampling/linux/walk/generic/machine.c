/* On other processors nothing can be sampled from outside. */
#include "tools/ctl/sampling/linux/walk/machine.h"

const struct machine *machine_of(bool is_32_bit)
{
    (void)is_32_bit;
    return NULL;
}

const uint64_t MACHINE_PERF_REGISTERS = 0;

/* Without a machine, none of the rest is called. */
/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

bool machine_read_stopped(pid_t thread, struct registers *registers, bool *was_in_kernel)
{
    return false;
}

bool machine_read_perf(bool is_32_bit, const uint64_t *values, struct registers *registers)
{
    return false;
}

bool machine_follows_call(const struct code_nearby *code, uint64_t *target)
{
    return false;
}

bool machine_is_stub(const struct code_nearby *code)
{
    return false;
}

bool machine_starts_thread(const struct code_nearby *code)
{
    (void)code;
    return false;
}

int machine_frameless_words(const struct code_nearby *code)
{
    return -1;
}

bool machine_least_frame_bytes(const struct machine *machine, struct span code, uint64_t *bytes)
{
    return false;
}

bool machine_returns_from_signal(const struct code_nearby *code)
{
    return false;
}

void machine_read_signal_frame(const struct code_nearby *code, struct span stack,
                               struct registers *registers)
{
}
/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */
