// With an argument, it ends by TerminateProcess.
#include "other_threads.h"
#include <string>

int main(int argc, char **)
{
    std::string word;
    volatile size_t bytes = 0;
    for (int i = 0; i < 1000; i++)
        bytes = bytes + word.size() + static_cast<size_t>(*word.c_str());
    if (argc > 1) {
        suspend_other_threads();
        TerminateProcess(GetCurrentProcess(), 0);
    }
    return bytes != 0;
}
