/* Implements the calls of posix.h that do no input or output. */
#include <ctype.h>
#include <fnmatch.h>
#include <stdbool.h>

struct tm *localtime_r(const time_t *seconds, struct tm *local)
{
    const struct tm *shared = localtime(seconds); /* on Windows each thread has its own result */
    return shared ? memcpy(local, shared, sizeof *local) : NULL;
}

/* This is the generator that POSIX specifies. */
long nrand48(unsigned short state[3])
{
    uint64_t value = (uint64_t)state[2] << 32 | (uint64_t)state[1] << 16 | state[0];
    value = value * 0x5deece66d + 11;
    for (int i = 0; i < 3; i++)
        state[i] = (unsigned short)(value >> 16 * i);
    return (long)(value >> 17 & INT32_MAX);
}

void *reallocarray(void *array, size_t count, size_t item_bytes)
{
    size_t bytes;
    if (!__builtin_mul_overflow(count, item_bytes, &bytes))
        return realloc(array, bytes);
    errno = ENOMEM;
    return NULL;
}

struct sorting {
    size_t item_bytes;
    int (*compare)(const void *, const void *, void *);
    void *context;
    char *scratch;
};

static void merge_sort(const struct sorting *sorting, char *items, size_t count)
{
    if (count < 2)
        return;
    size_t bytes = sorting->item_bytes, left_bytes = count / 2 * bytes;
    char *right = items + left_bytes, *right_end = items + count * bytes;
    merge_sort(sorting, items, count / 2);
    merge_sort(sorting, right, count - count / 2);
    char *left = memcpy(sorting->scratch, items, left_bytes), *left_end = left + left_bytes;
    for (; left < left_end && right < right_end; items += bytes) {
        char **next = sorting->compare(left, right, sorting->context) <= 0 ? &left : &right;
        memcpy(items, *next, bytes);
        *next += bytes;
    }
    memcpy(items, left, (size_t)(left_end - left));
}

static int compare_context_first(void *context, const void *a, const void *b)
{
    const struct sorting *sorting = context;
    return sorting->compare(a, b, sorting->context);
}

/* Like glibc's, this sort is stable unless memory is short. */
void qsort_r(void *items, size_t count, size_t item_bytes,
             int (*compare)(const void *, const void *, void *), void *context)
{
    if (count < 2)
        return;
    struct sorting sorting = {item_bytes, compare, context, malloc(count / 2 * item_bytes)};
    if (sorting.scratch)
        merge_sort(&sorting, items, count);
    else
        qsort_s(items, count, item_bytes, compare_context_first, &sorting);
    free(sorting.scratch);
}

static int compare_without_context(const void *a, const void *b, void *context)
{
    int (**compare)(const void *, const void *) = context;
    return (*compare)(a, b);
}

void qsort(void *items, size_t count, size_t item_bytes, int (*compare)(const void *, const void *))
{
    qsort_r(items, count, item_bytes, compare_without_context, (void *)&compare);
}

void *memmem(const void *data, size_t bytes, const void *part, size_t part_bytes)
{
    if (!part_bytes)
        return (void *)data;
    for (const char *at = data, *end = at + bytes; (size_t)(end - at) >= part_bytes; at++) {
        at = memchr(at, *(const char *)part, (size_t)(end - at) - part_bytes + 1);
        if (!at || memcmp(at, part, part_bytes) == 0)
            return (void *)at;
    }
    return NULL;
}

void *memrchr(const void *data, int byte, size_t bytes)
{
    while (bytes--)
        if (((const uint8_t *)data)[bytes] == (uint8_t)byte)
            return (char *)data + bytes;
    return NULL;
}

char *strchrnul(const char *text, int byte)
{
    const char *found = strchr(text, byte);
    return (char *)(found ? found : text + strlen(text));
}

char *strcasestr(const char *text, const char *part)
{
    for (size_t bytes = strlen(part); _strnicmp(text, part, bytes) != 0; text++)
        if (!*text)
            return NULL;
    return (char *)text;
}

static size_t count_digits(const char *text)
{
    return strspn(text, "0123456789");
}

/* As in glibc, a number that starts with a zero counts as a fraction, so more leading zeroes make
 * it smaller. */
int strverscmp(const char *a, const char *b)
{
    size_t same = 0, start = 0;
    for (; a[same] && a[same] == b[same]; same++)
        start = isdigit((uint8_t)a[same]) ? start : same + 1;
    size_t a_digits = count_digits(a + start), b_digits = count_digits(b + start);
    size_t shared = same - start;
    if (a_digits && b_digits && a_digits != b_digits && a[start] != '0' && b[start] != '0')
        return a_digits < b_digits ? -1 : 1;
    if (shared && strspn(a + start, "0") >= shared && (a_digits > shared) != (b_digits > shared))
        return a_digits > shared ? -1 : 1;
    return (uint8_t)a[same] - (uint8_t)b[same];
}

/* Reads one UTF-8 character, and returns its bytes as one number. Such numbers sort as the
 * characters do. */
static uint32_t take_character(const char **text)
{
    uint32_t character = (uint8_t) * (*text)++;
    for (int i = 1; i < 4 && character >= 0xc0 && (**text & 0xc0) == 0x80; i++)
        character = character << 8 | (uint8_t) * (*text)++;
    return character;
}

static uint32_t take_literal(const char **glob)
{
    *glob += **glob == '\\' && (*glob)[1];
    return take_character(glob);
}

/* Matches a character against the next item of the glob, which must not be a star, and moves past
 * that item. A bracket that is never closed matches itself. */
static bool take_item(const char **glob, uint32_t character)
{
    if (**glob == '?')
        return ++*glob;
    if (**glob == '[') {
        const char *at = *glob + 1;
        bool is_negated = *at == '!' || *at == '^', is_member = false;
        at += is_negated;
        for (const char *first = at; *at && (*at != ']' || at == first);) {
            uint32_t low = take_literal(&at), high = low;
            if (at[0] == '-' && at[1] && at[1] != ']') {
                at++;
                high = take_literal(&at);
            }
            is_member |= character >= low && character <= high;
        }
        if (*at) {
            *glob = at + 1;
            return is_member != is_negated;
        }
    }
    return take_literal(glob) == character;
}

int fnmatch(const char *glob, const char *text, int flags)
{
    (void)flags;
    const char *after_star = NULL, *starred_end = NULL;
    while (*text) {
        if (*glob == '*') {
            after_star = ++glob;
            starred_end = text;
        } else if (!*glob || !take_item(&glob, take_character(&text))) {
            if (!after_star)
                return 1;
            take_character(&starred_end);
            glob = after_star;
            text = starred_end;
        }
    }
    return glob[strspn(glob, "*")] != '\0';
}

#undef strerror

const char *posix_strerror(int error)
{
    switch (error) {
    case EBUSY:
        return "Another program is using it";
    case ENAMETOOLONG:
        return "File name too long";
    case ENOMEM:
        return "Cannot allocate memory";
    case ENODATA:
        return "No data available";
    case EOVERFLOW:
        return "Value too large for defined data type";
    case ENOTSUP:
        return "Operation not supported";
    default:
        return strerror(error);
    }
}
