// With an argument, it ends by TerminateProcess.
#include <string>
#include <windows.h>

int main(int argc, char **)
{
    std::string word;
    volatile size_t bytes = 0;
    for (int i = 0; i < 1000; i++)
        bytes = bytes + word.size() + static_cast<size_t>(*word.c_str());
    if (argc > 1)
        TerminateProcess(GetCurrentProcess(), 0);
    return bytes != 0;
}
