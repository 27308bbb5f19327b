// What trace_snapshot and trace_move_output answer.
#include "../program.h"

#include <errno.h>
#include <sys/stat.h>
#include <trace/trace.h>
#include <unistd.h>

NOINLINE static void step(void)
{
    WORK();
}

int main(void)
{
    step();
    errno = EDOM;
    CHECK(trace_snapshot("no/such/folder.trc") == ENOENT && errno == EDOM);
    CHECK(trace_snapshot("out.trc") == EBUSY);
    CHECK(trace_snapshot("") == EINVAL && trace_move_output(NULL) == EINVAL);
    CHECK(trace_move_output("no/such/folder.trc") == ENOENT);
    CHECK(trace_snapshot(NULL) == 0);
    CHECK(mkdir("elsewhere", 0700) == 0 && chdir("elsewhere") == 0);
    step();
    CHECK(trace_snapshot("second.trc") == 0 && trace_move_output("moved.trc") == 0);
    CHECK(symlink("moved.trc", "link.trc") == 0 && trace_move_output("link.trc") == 0);
    step();
    _exit(0);
}
