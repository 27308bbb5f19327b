// The program replaces string functions with instrumented ones, which the runtime then reaches.
//: flags -fno-builtin
//: other-paths-allowed
//: path main;copy 300000
//: path main;copy;memset 300000
//: path main;copy;memcpy 300000
//: path main;copy;strlen 300000
#include <stddef.h>

void *memset(void *to, int value, size_t bytes);
void *memcpy(void *to, const void *from, size_t bytes);
size_t strlen(const char *string);

void *memset(void *to, int value, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        ((volatile char *)to)[i] = (char)value;
    return to;
}

void *memcpy(void *to, const void *from, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        ((volatile char *)to)[i] = ((const char *)from)[i];
    return to;
}

size_t strlen(const char *string)
{
    size_t length = 0;
    while (((const volatile char *)string)[length])
        length++;
    return length;
}

static size_t copy(void)
{
    char buffer[8];
    memset(buffer, 0, sizeof buffer);
    memcpy(buffer, "abc", 4);
    return strlen(buffer);
}

int main(void)
{
    for (int i = 0; i < 300000; i++)
        if (copy() != 3)
            return 1;
    return 0;
}
