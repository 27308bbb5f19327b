/* This tool only starts threads in the process: one that loads the runtime, and one in the runtime
 * that does the work. */
#include "tools/ctl/attach/attach.h"

#include "core/base/cursor.h"
#include "core/objects/pe/pe.h"
#include "runtime/injection/windows/injection.h"
#include "tools/analysis/base/append.h"
#include "tools/ctl/process/waiting.h"
#include "tools/ctl/process/windows/inspect.h"
#include "tools/ctl/process/windows/traceable.h"

enum {
    RIGHTS = PROCESS_CREATE_THREAD | PROCESS_QUERY_INFORMATION | PROCESS_VM_OPERATION |
             PROCESS_VM_READ | PROCESS_VM_WRITE | SYNCHRONIZE,
    HEADER_BYTES = 4096,
    MS_PER_THREAD = 50,
    STACK_BYTES = 1 << 20,
};

#define MESSAGE_PREFIX "trace: "

struct visit {
    struct attach_job *job;
    HANDLE process;
    struct parcel *sent; /* NULL once a thread that has not ended may be using it */
};

/* The address of what the process's runtime exports, which may be of another build than ours. */
static void *find_in_runtime(HANDLE process, const char *name)
{
    const char *base = (const char *)inspect_find_runtime(process);
    char header[HEADER_BYTES];
    if (!base || !ReadProcessMemory(process, base, header, sizeof header, NULL))
        return NULL;
    size_t bytes = pe_of((struct span){header, sizeof header}, true).loaded_bytes;
    void *image = bytes ? malloc(bytes) : NULL;
    bool is_read = image && ReadProcessMemory(process, base, image, bytes, NULL);
    struct pe pe = pe_of((struct span){image, is_read ? bytes : 0}, true);
    uint64_t offset;
    const char *address = pe_find_export(&pe, span_of_text(name), &offset) ? base + offset : NULL;
    free(image);
    return (void *)address;
}

static bool has_ended(const struct visit *visit)
{
    DWORD status;
    return GetExitCodeProcess(visit->process, &status) && status != STILL_ACTIVE;
}

static bool fail_for_error(struct visit *visit, const char *action)
{
    win32_fail();
    return has_ended(visit) ? target_fail(&visit->job->target, "has ended")
                            : target_fail(&visit->job->target, "does not let us %s: %s", action,
                                          strerror(errno));
}

/* The runtime's own waits end with the timeout, so its thread gets twice that. It also has work to
 * do for each thread of the process. */
static bool call(struct visit *visit, void *function, void *argument, DWORD *status)
{
    HANDLE thread =
        CreateRemoteThread(visit->process, NULL, STACK_BYTES, (LPTHREAD_START_ROUTINE)function,
                           argument, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (!thread)
        return fail_for_error(visit, "start a thread in it");
    struct buffer ids = {0};
    proc_list_threads(visit->job->target.pid, &ids);
    uint64_t patience_ms = visit->job->timeout_ns / NS_PER_MS * 2 + id_count(&ids) * MS_PER_THREAD;
    buffer_deinit(&ids);
    bool is_done =
        WaitForSingleObject(thread, patience_ms < INFINITE ? (DWORD)patience_ms : INFINITE) ==
            WAIT_OBJECT_0 &&
        GetExitCodeThread(thread, status);
    CloseHandle(thread);
    if (is_done)
        return true;
    visit->sent = NULL;
    return target_fail(
        &visit->job->target,
        "does not answer: a debugger may have stopped it, or a DLL's entry point may "
        "be stuck. The request will still be carried out if it goes on");
}

static bool load_runtime(struct visit *visit)
{
    DWORD unused;
    if (inspect_find_runtime(visit->process))
        return true;
    /* kernel32 has the same address in all processes. */
    if (!call(visit, (void *)LoadLibraryW, injection_path_in(visit->sent), &unused))
        return false;
    return inspect_find_runtime(visit->process) ||
           target_fail(&visit->job->target, has_ended(visit)
                                                ? "has ended"
                                                : "could not load trace.dll; put trace into a "
                                                  "folder that the process's user may read");
}

static void take_notes(struct attach_job *job, const char *lines)
{
    size_t used = 0;
    for (const char *line = lines; *line && used < sizeof job->notes;) {
        line += span_starts_with(span_of_text(line), MESSAGE_PREFIX) ? strlen(MESSAGE_PREFIX) : 0;
        int bytes = (int)strcspn(line, "\n");
        used +=
            (size_t)snprintf(job->notes + used, sizeof job->notes - used, "%.*s\n", bytes, line);
        line += bytes + (line[bytes] != 0);
    }
}

static bool judge(struct attach_job *job, DWORD outcome)
{
    struct target *target = &job->target;
    switch (outcome) {
    case OUTCOME_DONE:
        return true;
    case OUTCOME_FAILED:
        target_fail(target, "has refused: %.*s", (int)strcspn(job->notes, "\n"), job->notes);
        job->notes[0] = '\0';
        return false;
    case OUTCOME_OTHER_VERSION:
        return target_fail(target, "has the runtime of another version of trace");
    case OUTCOME_BUSY:
        return target_fail(target, "is busy with another attach or detach");
    case OUTCOME_ATTACHED:
        return target_fail(target, "has hooks already; `trace-ctl detach %d` takes them out",
                           target->pid);
    case OUTCOME_NOT_ATTACHED:
        return target_fail(target, "is not attached");
    case OUTCOME_IN_USE:
        return target_fail(target, "has its own code back, but a thread has not left the runtime, "
                                   "perhaps because it is suspended; try again later");
    default:
        return target_fail(target, "has ended");
    }
}

static bool give_order(struct visit *visit, const char *name)
{
    static struct answer answer;
    struct attach_job *job = visit->job;
    void *function = find_in_runtime(visit->process, name);
    DWORD outcome = OUTCOME_OTHER_VERSION;
    if (function && !call(visit, function, visit->sent, &outcome))
        return false;
    if (!ReadProcessMemory(visit->process, injection_answer_in(visit->sent), &answer, sizeof answer,
                           NULL) ||
        !ReadProcessMemory(visit->process, &visit->sent->run_id, &job->run_id, sizeof job->run_id,
                           NULL))
        return fail_for_error(visit, "read its memory");
    answer.messages[sizeof answer.messages - 1] = '\0';
    take_notes(job, answer.messages);
    snprintf(job->trace_path, sizeof job->trace_path, "%.*s", PATH_MAX - 1, answer.trace_path);
    job->adds_to_trace = answer.adds_to_trace;
    job->hooked_functions = answer.hooked_functions;
    job->longest_stop_ns = answer.longest_stop_ns;
    return judge(job, outcome);
}

/* An administrator has the right to debug other users' processes, but it is off at first. */
static void use_right_to_debug(void)
{
    HANDLE token;
    TOKEN_PRIVILEGES rights = {1, {{.Attributes = SE_PRIVILEGE_ENABLED}}};
    if (!OpenProcessToken(GetCurrentProcess(), TOKEN_ADJUST_PRIVILEGES, &token))
        return;
    if (LookupPrivilegeValueW(NULL, L"SeDebugPrivilege", &rights.Privileges[0].Luid))
        AdjustTokenPrivileges(token, false, &rights, 0, NULL, NULL);
    CloseHandle(token);
}

static bool begin(struct visit *visit)
{
    struct target *target = &visit->job->target;
    use_right_to_debug();
    visit->process = inspect_process(target->pid, RIGHTS);
    if (visit->process)
        return true;
    if (GetLastError() != ERROR_ACCESS_DENIED)
        return target_fail(target, "does not exist, or has ended");
    return target_fail(target,
                       proc_is_privileged()
                           ? "is protected, so Windows lets nobody change it"
                           : "belongs to another user or to an administrator; run trace-ctl "
                             "in an administrator's prompt");
}

static bool send_parcel(struct visit *visit, const wchar_t *runtime, struct span settings)
{
    visit->sent =
        injection_send(visit->process, &(struct parcel){.runtime_path = runtime,
                                                        .settings = settings,
                                                        .run_id = visit->job->run_id,
                                                        .timeout_ns = visit->job->timeout_ns});
    return visit->sent || fail_for_error(visit, "change its memory");
}

static void end(struct visit *visit)
{
    if (visit->sent)
        VirtualFreeEx(visit->process, visit->sent, 0, MEM_RELEASE);
    if (visit->process)
        CloseHandle(visit->process);
}

static bool is_fit(struct visit *visit)
{
    wchar_t wide[PATH_MAX];
    char path[PATH_MAX];
    if (has_ended(visit))
        return target_fail(&visit->job->target, "has ended");
    const char *objection = traceable_process_objection(visit->process);
    if (!objection && QueryFullProcessImageNameW(visit->process, 0, wide, &(DWORD){PATH_MAX}) &&
        win32_narrow_path(wide, path, sizeof path))
        objection = traceable_objection(path);
    return !objection || target_fail(&visit->job->target, "%s", objection);
}

bool attach_process(struct attach_job *job)
{
    struct visit visit = {.job = job};
    struct buffer settings = {0};
    wchar_t runtime[PATH_MAX];
    buffer_put(&settings, job->settings.data, job->settings.bytes);
    append_format(&settings, "TRACE_OUT=%s", job->output);
    buffer_put(&settings, "", 1);
    bool is_done =
        (!settings.failed || target_fail(&job->target, "cannot be attached: out of memory")) &&
        (traceable_find_runtime(runtime) ||
         target_fail(&job->target, "cannot be attached: " TRACEABLE_NO_RUNTIME)) &&
        begin(&visit) && is_fit(&visit) && send_parcel(&visit, runtime, buffer_span(&settings)) &&
        load_runtime(&visit) && give_order(&visit, INJECTION_ATTACH);
    end(&visit);
    buffer_deinit(&settings);
    return is_done;
}

bool detach_process(struct attach_job *job)
{
    struct visit visit = {.job = job};
    bool is_done = begin(&visit) &&
                   (inspect_find_runtime(visit.process) || judge(job, OUTCOME_NOT_ATTACHED)) &&
                   send_parcel(&visit, L"", (struct span){0}) &&
                   give_order(&visit, INJECTION_DETACH);
    end(&visit);
    return is_done;
}

uint64_t attached_run_id(pid_t pid)
{
    uint64_t run_id = 0;
    use_right_to_debug();
    HANDLE process = inspect_process(pid, PROCESS_QUERY_INFORMATION | PROCESS_VM_READ);
    if (!process)
        return 0;
    const void *address = find_in_runtime(process, INJECTION_RUN);
    if (address)
        ReadProcessMemory(process, address, &run_id, sizeof run_id, NULL);
    CloseHandle(process);
    return run_id;
}
