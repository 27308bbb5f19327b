/* What the rest of the Linux layer needs of the hidden thread. */
#ifndef RUNTIME_PLATFORM_LINUX_HIDDEN_THREAD_H
#define RUNTIME_PLATFORM_LINUX_HIDDEN_THREAD_H

#include "runtime/platform/os.h"

/* Its descriptors all lie below this. */
enum { HIDDEN_FILES_LIMIT = 32 };

struct os_range hidden_thread_stack(void);

/* Whether its descriptors are the program's, as under an emulator. */
bool hidden_thread_shares_files(void);

/* On the thread itself: a process enters a mount namespace only from a thread that has its root and
 * working folder to itself. */
void hidden_thread_unshare_folders(void);

/* A process enters a user namespace only while it has a single thread. Between these two the hidden
 * thread is gone, and its descriptors wait in a socket, which the first returns. `wake` ends the
 * thread's sleep. For one thread of the program at a time, with signals blocked. */
int hidden_thread_send_away(void (*wake)(void));
int hidden_thread_bring_back(int socket);

#endif
