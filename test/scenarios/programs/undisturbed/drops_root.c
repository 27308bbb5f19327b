// A server gives up root and makes itself dumpable again. No thread may keep root, or undo that.
#include "../program.h"

#include <glob.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { NOBODY = 65534 };

PLAIN static int threads_with_root(void)
{
    glob_t files;
    CHECK(glob("/proc/self/task/*/status", 0, NULL, &files) == 0);
    int count = 0;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        FILE *status = fopen(files.gl_pathv[i], "r");
        CHECK(status);
        for (char line[256], id[16]; fgets(line, sizeof line, status);)
            count += sscanf(line, "Uid: %15s", id) == 1 && id[0] == '0';
        fclose(status);
    }
    globfree(&files);
    return count;
}

int main(void)
{
    CHECK(setgid(NOBODY) == 0 && setuid(NOBODY) == 0 && prctl(PR_SET_DUMPABLE, 1) == 0);
    for (int waited_ms = 0; threads_with_root() || prctl(PR_GET_DUMPABLE) != 1; waited_ms++) {
        CHECK(waited_ms < 20000);
        sleep_ns(MS);
    }
    return 0;
}
