// Parses and prints a document with nlohmann JSON: deep stacks of tiny inlined templates.
// usage: json ROUNDS THREADS
#include <nlohmann/json.hpp>
#include <string>

#include "parallel.h"

static void *run_rounds(void *rounds)
{
    std::string text = "[0";
    for (int i = 0; i < 500; i++)
        text += ",{\"id\":" + std::to_string(i) + ",\"ok\":true,\"tags\":[\"a\",\"b\"]}";
    text += "]";
    for (long left = *static_cast<long *>(rounds); left > 0; left--) {
        if (nlohmann::json::parse(text).dump() != text)
            abort();
    }
    return nullptr;
}

int main(int argc, char **argv)
{
    return parallel_main(argc, argv, run_rounds);
}
