// Nothing but calls, of a function that is long enough for any patcher, or of one in the C library.
// usage: patchable own|library CALLS
#include <stdlib.h>
#include <string.h>

static volatile long sum;

void add(long value);

__attribute__((noinline)) void add(long value)
{
    sum += value;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    const char *volatile text = "";
    long calls = strtol(argv[2], NULL, 10);
    if (argv[1][0] == 'o')
        for (long i = 0; i < calls; i++)
            add(i);
    else
        for (long i = 0; i < calls; i++)
            sum += (long)strlen(text);
    return 0;
}
