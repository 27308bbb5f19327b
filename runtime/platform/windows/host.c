/* The rest of host.h on Windows, where the runtime uses no C library. */
#include "runtime/platform/host.h"

#include <string.h>

#include "runtime/platform/windows/system.h"

/* The names of variables have no case here. */
static char **read_environment(void)
{
    static struct buffer text, pointers;
    wchar_t *block = GetEnvironmentStringsW();
    for (const wchar_t *variable = block; variable && *variable;) {
        size_t count = (size_t)lstrlenW(variable) + 1;
        system_put_text(&text, variable, count);
        variable += count;
    }
    FreeEnvironmentStringsW(block);
    for (size_t at = 0; !text.failed && at < text.bytes; at += strlen((char *)text.data + at) + 1) {
        char *variable = (char *)text.data + at;
        buffer_put(&pointers, (void *)&variable, sizeof variable);
        for (; *variable && *variable != '='; variable++)
            *variable = (char)(*variable >= 'a' && *variable <= 'z' ? *variable - ' ' : *variable);
    }
    buffer_put(&pointers, (void *)&(char *){NULL}, sizeof(char *));
    return pointers.failed ? NULL : (char **)(void *)pointers.data;
}

/* The first call comes from the DLL's entry point. */
struct host_facts host_facts(void)
{
    KEEP_LAST_ERROR;
    static char **environment;
    static bool is_read;
    if (!is_read)
        environment = read_environment();
    is_read = true;
    return (struct host_facts){.environment = environment};
}

void host_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    (void)before, (void)in_parent, (void)in_child;
}

volatile uint64_t *host_restart_word(void)
{
    return NULL;
}
