/* What the files of the Windows layer share. They call only kernel32, kernelbase and ntdll, and
 * never use the process's heap or take the loader's lock. */
#ifndef RUNTIME_PLATFORM_WINDOWS_SYSTEM_H
#define RUNTIME_PLATFORM_WINDOWS_SYSTEM_H

#define WIN32_LEAN_AND_MEAN
#include <errno.h>
#include <windows.h>
#include <winternl.h>

#include "runtime/platform/os.h"

/* The variable in which children inherit the id of their run. */
#define SYSTEM_RUN_VARIABLE "LIBTRACE_RUN"

/* MinGW's headers lack these declarations. */
enum { THREAD_NAME_INFORMATION = 38 };
NTSTATUS NTAPI NtSetInformationThread(HANDLE thread, THREADINFOCLASS kind, void *value,
                                      ULONG bytes);
BOOLEAN NTAPI RtlDllShutdownInProgress(void);
NTSTATUS NTAPI NtGetNextThread(HANDLE process, HANDLE thread, ACCESS_MASK access, ULONG attributes,
                               ULONG flags, HANDLE *next);
NTSTATUS NTAPI NtQueryInformationToken(HANDLE token, TOKEN_INFORMATION_CLASS kind, void *out,
                                       ULONG bytes, ULONG *stored_bytes);
NTSTATUS NTAPI RtlCreateAcl(ACL *list, ULONG bytes, ULONG revision);
NTSTATUS NTAPI RtlAddAccessAllowedAce(ACL *list, ULONG revision, ACCESS_MASK access, PSID user);

static inline void system_restore_error(const DWORD *error)
{
    SetLastError(*error);
}

/* Restores the program's GetLastError at the end of the block. */
#define KEEP_LAST_ERROR                                                                            \
    __attribute__((cleanup(system_restore_error), unused)) const DWORD kept_error = GetLastError()

/* GetLastError, as a negated errno value. */
int system_error(void);

/* The buffer as a terminated path that the system takes at any length, or NULL without memory. */
const wchar_t *system_path(const char *path, struct buffer *wide);

/* Appends UTF-8. A path gets forward slashes. */
void system_put_text(struct buffer *out, const wchar_t *text, size_t count);
void system_put_path(struct buffer *out, const wchar_t *path, size_t count);

/* The rights to an object that only the user and the administrators may open. */
struct private_access {
    SECURITY_ATTRIBUTES attributes;
    SECURITY_DESCRIPTOR descriptor;
    _Alignas(ACL) char list[256];
};

/* Returns NULL if the rights cannot be built, which leaves them to the system. */
SECURITY_ATTRIBUTES *system_private_access(struct private_access *access);

static inline uint64_t system_ns_of(FILETIME time)
{
    return ((uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime) * 100;
}

/* In belongings.c. Once system_list_belongings has been called, what is taken is listed until it is
 * given back. system_give_back_all goes by the order of the kinds. */
enum belonging { BELONGING_UNWIND_TABLE, BELONGING_VIEW, BELONGING_HANDLE, BELONGING_MEMORY };
bool system_list_belongings(void);
void system_take(enum belonging kind, const void *value);
void system_give_back(enum belonging kind, const void *value);
void system_give_back_all(void);

/* In threads.c. */
void system_note_own_stack(void);
void system_remember_threads(void);

/* In thread_ids.c. */
void system_keep_thread_id(void);
void system_release_thread_id(uint64_t thread_id);
void system_release_thread_ids(void);

/* In hidden_thread.c. */
bool system_is_hidden_thread(uint64_t thread_id);
void system_note_ending_thread(void);
/* Waits until the hidden thread has ended, and closes the handles that were kept for it. */
void system_await_hidden_thread(void);

/* In exit.c. */
bool system_is_exiting(void);
_Noreturn void WINAPI system_exit_process(UINT status);

#endif
