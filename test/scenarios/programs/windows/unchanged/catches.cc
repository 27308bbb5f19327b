// C++ exceptions in Microsoft's ABI, where catch blocks and destructors are functions of their own.
// It needs no headers and no C++ library.
//: path start 1
//: path start;catcher 100
//: path start;catcher;middle 100
//: path start;catcher;middle;thrower 100
//: path start;catcher;afterwards 100
//: calls cleaned_up 100
//: calls in_catch 50
#define NOINLINE __attribute__((noinline))

extern "C" __declspec(dllimport) void ExitProcess(unsigned status);

static volatile int counts[3];

extern "C" {
NOINLINE void thrower(int value)
{
    if (value % 2)
        throw value;
}

NOINLINE void cleaned_up()
{
    counts[0] = counts[0] + 1;
}

NOINLINE void in_catch(int value)
{
    counts[1] = counts[1] + value % 2;
}

NOINLINE void afterwards()
{
    counts[2] = counts[2] + 1;
}

struct guard {
    __attribute__((always_inline)) ~guard()
    {
        cleaned_up();
    }
};

NOINLINE void middle(int value)
{
    guard own;
    thrower(value);
}

NOINLINE void catcher(int value)
{
    try {
        middle(value);
    } catch (int thrown) {
        in_catch(thrown);
    }
    afterwards();
}

void start()
{
    for (int i = 0; i < 100; i++)
        catcher(i);
    ExitProcess(counts[0] != 100 || counts[1] != 50 || counts[2] != 100);
}
}
