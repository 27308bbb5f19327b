// Clang's hooks take the address of inlined members of std::string that libstdc++ has no copy of.
#include <string>

template class std::basic_string<char>;
