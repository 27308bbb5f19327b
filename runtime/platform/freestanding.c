/* The C library functions that the runtime, zstd and the demanglers call. They are private to the
 * runtime: the program may replace the library's with instrumented ones, sanitizers intercept them,
 * and the writer is not a thread that either knows. They use no vector register. */
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <libiberty/safe-ctype.h>

void *memcpy(void *restrict to, const void *restrict from, size_t bytes);
void *memmove(void *to, const void *from, size_t bytes);
void *memset(void *to, int byte, size_t bytes);
int memcmp(const void *a, const void *b, size_t bytes);
int bcmp(const void *a, const void *b, size_t bytes);
void *memchr(const void *memory, int byte, size_t bytes);
size_t strlen(const char *text);
int strncmp(const char *a, const char *b, size_t bytes);
int strcmp(const char *a, const char *b);
char *strchr(const char *text, int byte);

typedef uint64_t word __attribute__((may_alias, aligned(1)));

void *memcpy(void *restrict to, const void *restrict from, size_t bytes)
{
#ifdef __x86_64__
    void *cursor = to;
    __asm__ volatile("rep movsb" : "+D"(cursor), "+S"(from), "+c"(bytes) : : "memory");
#else
    size_t i = 0;
    for (; bytes - i >= sizeof(word); i += sizeof(word))
        *(volatile word *)((char *)to + i) = *(const word *)((const char *)from + i);
    for (; i < bytes; i++)
        ((volatile char *)to)[i] = ((const char *)from)[i];
#endif
    return to;
}

void *memmove(void *to, const void *from, size_t bytes)
{
    if ((uintptr_t)to - (uintptr_t)from >= bytes)
        return memcpy(to, from, bytes);
    while (bytes--)
        ((volatile char *)to)[bytes] = ((const char *)from)[bytes];
    return to;
}

void *memset(void *to, int byte, size_t bytes)
{
#ifdef __x86_64__
    void *cursor = to;
    __asm__ volatile("rep stosb" : "+D"(cursor), "+c"(bytes) : "a"(byte) : "memory");
#else
    size_t i = 0;
    for (; bytes - i >= sizeof(word); i += sizeof(word))
        *(volatile word *)((char *)to + i) = (uint8_t)byte * (UINT64_MAX / UINT8_MAX);
    for (; i < bytes; i++)
        ((volatile char *)to)[i] = (char)byte;
#endif
    return to;
}

int memcmp(const void *a, const void *b, size_t bytes)
{
    const unsigned char *left = a;
    const unsigned char *right = b;
    for (size_t i = 0; i < bytes; i++)
        if (left[i] != right[i])
            return left[i] - right[i];
    return 0;
}

/* Clang calls this where only equality matters. */
int bcmp(const void *a, const void *b, size_t bytes)
{
    return memcmp(a, b, bytes);
}

void *memchr(const void *memory, int byte, size_t bytes)
{
    for (const unsigned char *at = memory; bytes; at++, bytes--)
        if (*at == (unsigned char)byte)
            return (void *)at;
    return NULL;
}

size_t strlen(const char *text)
{
    size_t bytes = 0;
    while (((const volatile char *)text)[bytes])
        bytes++;
    return bytes;
}

int strncmp(const char *a, const char *b, size_t bytes)
{
    for (; bytes; a++, b++, bytes--)
        if (*a != *b || !*a)
            return (unsigned char)*a - (unsigned char)*b;
    return 0;
}

int strcmp(const char *a, const char *b)
{
    return strncmp(a, b, SIZE_MAX);
}

char *strchr(const char *text, int byte)
{
    return memchr(text, byte, strlen(text) + 1);
}

/* The C++ demangler's one format is "%d". */
static int print_int(char *out, va_list arguments)
{
    int64_t value = va_arg(arguments, int);
    int length = 1 + (value < 0);
    for (int64_t rest = value / 10; rest; rest /= 10)
        length++;
    out[0] = '-';
    out[length] = '\0';
    char *digit = out + length;
    for (int64_t rest = value < 0 ? -value : value; digit > out + (value < 0); rest /= 10)
        *--digit = (char)('0' + rest % 10);
    return length;
}

int checked_sprintf(char *out, int flag, size_t room, const char *format,
                    ...) __asm__("__sprintf_chk");
int plain_sprintf(char *out, const char *format, ...) __asm__("sprintf");

int checked_sprintf(char *out, int flag, size_t room, const char *format, ...)
{
    (void)flag;
    (void)room;
    va_list arguments;
    va_start(arguments, format);
    int length = print_int(out, arguments);
    va_end(arguments);
    return length;
}

int plain_sprintf(char *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = print_int(out, arguments);
    va_end(arguments);
    return length;
}

/* Rust's demangler prints one 64-bit number, in decimal or hexadecimal, and has room for it.
 * MinGW's snprintf is inline, and calls this function. */
int print_wide(char *out, size_t bytes, const char *format,
               va_list arguments) __asm__("__ms_vsnprintf");

int print_wide(char *out, size_t bytes, const char *format, va_list arguments)
{
    (void)bytes;
    uint64_t value = va_arg(arguments, uint64_t), base = strchr(format, 'x') ? 16 : 10;
    int length = 1;
    for (uint64_t rest = value / base; rest; rest /= base)
        length++;
    out[length] = '\0';
    for (int i = length; i--; value /= base)
        out[i] = "0123456789abcdef"[value % base];
    return length;
}

int checked_snprintf(char *out, size_t bytes, int flag, size_t room, const char *format,
                     ...) __asm__("__snprintf_chk");
int plain_snprintf(char *out, size_t bytes, const char *format, ...) __asm__("snprintf");

int checked_snprintf(char *out, size_t bytes, int flag, size_t room, const char *format, ...)
{
    (void)flag, (void)room;
    va_list arguments;
    va_start(arguments, format);
    int length = print_wide(out, bytes, format, arguments);
    va_end(arguments);
    return length;
}

int plain_snprintf(char *out, size_t bytes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = print_wide(out, bytes, format, arguments);
    va_end(arguments);
    return length;
}

/* The classes of characters that Rust's demangler asks for. The file with libiberty's own table
 * lacks the demanglers' permission to be linked into any program. */
const unsigned short _sch_istable[256] = {
    ['0' ... '9'] = _sch_isdigit, ['a' ... 'z'] = _sch_islower, ['A' ... 'Z'] = _sch_isupper};

/* zstd calls these weak hooks if anything defines them, which the program might. */
unsigned long long decline_zstd_tracing(const void *context) __asm__("ZSTD_trace_compress_begin");
void end_zstd_tracing(void) __asm__("ZSTD_trace_compress_end");

unsigned long long decline_zstd_tracing(const void *context)
{
    (void)context;
    return 0;
}

void end_zstd_tracing(void)
{
}
