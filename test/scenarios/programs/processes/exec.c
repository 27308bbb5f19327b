// One process execs itself twice. No image replaces the trace of an earlier one.
//: traces 3
//: path main 3
//: path main;first_image 1
//: path main;later_image 2
#include "../program.h"

#include <unistd.h>

NOINLINE static void first_image(void)
{
    WORK();
}
NOINLINE static void later_image(void)
{
    WORK();
}

int main(int argc, char **argv)
{
    CHECK(execl("./absent", "absent", (char *)NULL) == -1);
    if (argc == 1)
        first_image();
    else
        later_image();
    if (argc < 3)
        execl(argv[0], argv[0], "again", argc == 2 ? "again" : NULL, (char *)NULL);
    return argc != 3;
}
