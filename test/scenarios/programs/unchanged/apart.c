// Twice loads and calls a library without start files, and one in a namespace of its own.
#include "../program.h"

#include <dlfcn.h>
#include <unistd.h>

#ifdef PLUGIN

void in_plugin(void);

__attribute__((constructor)) static void prepare(void)
{
    CHECK(getppid());
}

void in_plugin(void)
{
    CHECK(getppid());
}

#else

static void use(void *library)
{
    CHECK(library);
    ((void (*)(void))dlsym(library, "in_plugin"))();
    CHECK(dlclose(library) == 0);
}

int main(void)
{
    for (int i = 0; i < 2; i++) {
        CHECK(!dlopen("./missing.so", RTLD_NOW));
        use(dlopen("./libbare.so", RTLD_NOW));
        use(dlmopen(LM_ID_NEWLM, "./libapart.so", RTLD_LAZY));
    }
    return 0;
}

#endif
