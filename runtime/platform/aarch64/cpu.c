#include "runtime/platform/cpu.h"

unsigned cpu_tick_shift;

const char *cpu_prepare_ticks(void)
{
    uint64_t hertz;
    __asm__ volatile("mrs %0, cntfrq_el0" : "=r"(hertz));
    hertz = (uint32_t)hertz;
    if (hertz == 0)
        return "the firmware has not set the counter's frequency";
    while (hertz << cpu_tick_shift < 1000000000)
        cpu_tick_shift++;
    return NULL;
}

/* A call is BL, or BLR with or without pointer authentication. */
bool cpu_follows_call(uint64_t pc)
{
    uint32_t instruction = pc % 4 ? 0 : ((const uint32_t *)pc)[-1];
    return (instruction & 0xfc000000) == 0x94000000 || (instruction & 0xfefff000) == 0xd63f0000;
}
