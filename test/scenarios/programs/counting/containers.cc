// Ordinary C++, with exceptions, whose paths must be the same whether its calls are timed or not.
#include <algorithm>
#include <cstdio>
#include <map>
#include <stdexcept>
#include <vector>

static size_t one_round(unsigned seed)
{
    std::vector<unsigned> values(2000);
    for (unsigned &value : values)
        value = seed = seed * 1664525 + 1013904223;
    std::sort(values.begin(), values.end());
    std::map<unsigned, std::vector<unsigned>> groups;
    size_t total = 0;
    for (unsigned value : values) {
        std::vector<unsigned> &group = groups[value % 97];
        group.push_back(value);
        try {
            total += group.at(value % 64 ? 0 : group.size()) % 3;
        } catch (const std::out_of_range &) {
            total += group.size();
        }
    }
    return total;
}

int main()
{
    size_t total = 0;
    for (unsigned seed = 0; seed < 6; seed++)
        total += one_round(seed);
    std::printf("%zu\n", total);
}
