/* Every form of CreateProcess ends in kernelbase's call of NtCreateUserProcess, also when a program
 * has looked it up by name. The new thread is still suspended when that call returns. */
#include "runtime/hooks/lifecycle/windows/children.h"

#include "core/base/cursor.h"
#include "runtime/platform/host.h"
#include "runtime/platform/text.h"
#include "runtime/platform/windows/loader.h"
#include "runtime/state/messages.h"
#include "runtime/state/run.h"

enum { THREAD_STARTS_SUSPENDED = 1 };

typedef NTSTATUS NTAPI creation(HANDLE *process, HANDLE *thread, ACCESS_MASK process_access,
                                ACCESS_MASK thread_access, void *process_attributes,
                                void *thread_attributes, ULONG process_flags, ULONG thread_flags,
                                void *parameters, void *information, void *attributes);

static creation *create_untraced;
static const wchar_t *runtime_path;
static struct buffer passed_on;

static void inherit(struct span setting)
{
    struct buffer room = {0};
    wchar_t *name = buffer_item(&room, 0, (setting.bytes + 1) * sizeof *name), *value = name;
    if (!name)
        return;
    MultiByteToWideChar(CP_UTF8, 0, setting.data, (int)setting.bytes, name, (int)setting.bytes);
    while (*value && *value != '=')
        value++;
    if (*value) {
        *value++ = 0;
        if (!GetEnvironmentVariableW(name, NULL, 0))
            SetEnvironmentVariableW(name, value);
    }
    buffer_deinit(&room);
}

void children_inherit(const struct parcel *parcel)
{
    KEEP_LAST_ERROR;
    for (size_t at = 0; at < parcel->settings.bytes;) {
        struct span setting = span_text_at(parcel->settings, at);
        inherit(setting);
        at += setting.bytes + 1;
    }
}

static void follow(HANDLE process, HANDLE thread)
{
    KEEP_LAST_ERROR;
    const char *obstacle = injection_obstacle(process);
    if (!obstacle && injection_start(process, thread, runtime_path, buffer_span(&passed_on)))
        return;
    uint64_t signals = os_block_signals();
    message_post(TO_BOTH, "the child process %zu is not traced, since it %s",
                 (size_t)GetProcessId(process),
                 obstacle ? obstacle : "does not let its memory be changed");
    messages_print();
    os_restore_signals(signals);
}

static NTSTATUS NTAPI create(HANDLE *process, HANDLE *thread, ACCESS_MASK process_access,
                             ACCESS_MASK thread_access, void *process_attributes,
                             void *thread_attributes, ULONG process_flags, ULONG thread_flags,
                             void *parameters, void *information, void *attributes)
{
    NTSTATUS status = create_untraced(process, thread, process_access, thread_access,
                                      process_attributes, thread_attributes, process_flags,
                                      thread_flags, parameters, information, attributes);
    if (status >= 0 && thread_flags & THREAD_STARTS_SUSPENDED)
        follow(*process, *thread);
    return status;
}

void children_follow(const struct parcel *parcel)
{
    KEEP_LAST_ERROR;
    runtime_path = parcel->runtime_path;
    for (char **variable = host_facts().environment; variable && *variable; variable++)
        if (span_starts_with(span_of_text(*variable), "TRACE_"))
            buffer_put(&passed_on, *variable, strlen(*variable) + 1);
    text_append(&passed_on, SYSTEM_RUN_VARIABLE "=%zu", (size_t)run_id());
    buffer_put(&passed_on, "", 1);
    create_untraced = (creation *)loader_export(L"ntdll", "NtCreateUserProcess");
    if (!loader_divert(L"kernelbase", (void (*)(void))create_untraced, (void (*)(void))create))
        message_post(TO_BOTH, "child processes are not traced, since other software intercepts "
                              "the function that starts them");
}
