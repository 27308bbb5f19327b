/* Runs on Windows. A process there cannot give up the right to create its files as one on Linux
 * does, so there is no keeper. */
#include "core/base/array.h"
#include "runtime/platform/text.h"
#include "runtime/platform/windows/system.h"

uint64_t os_inherited_run_id(void)
{
    KEEP_LAST_ERROR;
    wchar_t value[24];
    DWORD count = GetEnvironmentVariableW(L"" SYSTEM_RUN_VARIABLE, value, COUNT_OF(value));
    struct buffer text = {0};
    system_put_text(&text, value, count < COUNT_OF(value) ? count : 0);
    uint64_t run_id = text_field(buffer_span(&text), 0) % OS_RUN_ID_LIMIT;
    buffer_deinit(&text);
    return run_id;
}

void os_pass_on_run_id(uint64_t run_id)
{
    KEEP_LAST_ERROR;
    wchar_t digits[24] = {0}, *first = digits + COUNT_OF(digits) - 1;
    for (; run_id; run_id /= 10)
        *--first = (wchar_t)(L'0' + run_id % 10);
    SetEnvironmentVariableW(L"" SYSTEM_RUN_VARIABLE, first);
}

bool os_has_children(void)
{
    return false;
}

void os_each_ancestors_file(bool (*visit)(void *context, const char *path), void *context)
{
    (void)visit, (void)context;
}

void os_keep_folder(const struct os_run_folder *run)
{
    (void)run;
}

bool os_awaits_keeper(void)
{
    return false;
}

void os_start_keeper(void)
{
}

int os_join_keeper(uint64_t key, os_name_check *allows, struct buffer *pattern)
{
    (void)key, (void)allows, (void)pattern;
    return -EINVAL;
}

void os_learn_restrictions(void)
{
}
