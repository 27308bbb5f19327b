// A library's IFUNC, whose resolver runs at the first call. Each function keeps its own name.
//: plugins 1
//: libraries -L. -lplugin1 -Wl,-rpath,'$ORIGIN' -Wl,-z,lazy
//: calls choose 1
//: calls plain 2
#if PLUGIN
static volatile int sink;

static void plain(void)
{
    sink++;
}

static void (*choose(void))(void)
{
    return plain;
}

void work(void) __attribute__((ifunc("choose")));
#else
void work(void);

int main(void)
{
    work();
    work();
    return 0;
}
#endif
