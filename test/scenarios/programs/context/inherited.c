// A child goes on with what its parent has said, and takes a snapshot as that did.
#include "../program.h"

#include <string.h>
#include <sys/wait.h>
#include <trace/trace.h>
#include <unistd.h>

NOINLINE static void leaf(void)
{
    WORK();
}

int main(void)
{
    static char long_text[2000];
    memset(long_text, 'x', sizeof long_text - 1);
    long_text[1023] = '\xc3'; // a character that straddles the limit of a zone's name
    long_text[1024] = '\xa9';
    trace_thread_name("a name of more than fifteen bytes");
    trace_label("type", long_text);
    trace_zone_begin(long_text);
    CHECK(trace_snapshot(NULL) == 0);
    pid_t child = fork();
    leaf();
    CHECK(child ? waitpid(child, NULL, 0) == child : trace_snapshot(NULL) == 0);
    trace_zone_end();
    return 0;
}
