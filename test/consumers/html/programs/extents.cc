// Functions whose ends cannot be told from their text. None of the lines with SECRET ever runs.
// clang-format off
#define GETTER(name, value) int name() { return value; }
volatile int sink;

GETTER(by_macro, 7)
const char *never_called()
{
    return "SECRET password";
}

struct Account {
    Account() : id{1}, balance{2}
    {
        sink = id + balance; // end of Account
    }
    const char *unused() { return "SECRET pin"; }
    int id, balance;
    int opened = sink;
};

inline int defined_later();

int with_braces()
{
/* a comment that ends a block:
} */
    const char *text = R"(
}
)";
    return text[1] + defined_later(); // end of with_braces
}
const char *unused_too() { return "SECRET key"; }
__attribute__((always_inline)) inline int defined_later() { return sink; }

int main()
{
    auto twice = [](int x) {
        return 2 * x + sink; // end of the lambda
        };
    Account account;
    sink = twice(by_macro()) + with_braces();
    return 0; // end of main
}
