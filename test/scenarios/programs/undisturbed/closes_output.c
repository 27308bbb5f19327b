// Closes stdout and waits for its input to end. The reader must see the end of the output
// meanwhile.
#include <unistd.h>

int main(void)
{
    char byte;
    close(STDOUT_FILENO);
    return (int)read(STDIN_FILENO, &byte, 1);
}
