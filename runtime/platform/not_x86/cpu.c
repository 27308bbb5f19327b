/* Only x86 has hooks that run while vector registers hold arguments, so nothing needs saving
 * here. */
#include "runtime/platform/cpu.h"

void cpu_guard_vector_registers(void)
{
}

void cpu_call_foreign(void (*function)(void *), void *argument)
{
    function(argument);
}
