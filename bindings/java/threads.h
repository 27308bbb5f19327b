/* Gives threads their Java names in the trace. Each function acts on the thread that calls it. */
#ifndef BINDINGS_JAVA_THREADS_H
#define BINDINGS_JAVA_THREADS_H

#include <jvmti.h>

void threads_begin(JNIEnv *jni, jthread thread);
void threads_end(JNIEnv *jni);

/* Call this before each native call, because JVMTI has no event for renaming a thread. Threads that
 * never reach traced code are thus never named, and cost the runtime nothing. */
void threads_update_name(JNIEnv *jni);

#endif
