/* The program of the user's project. It needs the installed header as well as the library. */
#include "parts.h"

#include <trace/trace.h>

int main(void)
{
    int total = 0;
    trace_thread_name("user");
    for (int i = 0; i < 3; i++)
        total += part(i);
    return total != 6;
}
