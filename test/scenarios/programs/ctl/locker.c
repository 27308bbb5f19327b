// usage: locker FILE COMMAND...
// Runs the command with the lock that a writer, or trace-ctl, holds on a file.
#include "../program.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/format/live.h"

int main(int argc, char **argv)
{
    struct flock range = {.l_type = F_WRLCK, .l_start = (off_t)LIVE_LOCK_OFFSET, .l_len = 1};
    CHECK(argc > 2 && fcntl(open(argv[1], O_RDWR), F_OFD_SETLK, &range) == 0);
    return execvp(argv[2], argv + 2);
}
