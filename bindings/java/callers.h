/* Adds the Java callers of a native method to the trace's call paths. The thread that is entering
 * the method calls it. */
#ifndef BINDINGS_JAVA_CALLERS_H
#define BINDINGS_JAVA_CALLERS_H

#include <jni.h>
#include <stddef.h>

/* `enclosing` is the innermost wrapped method that is still running on this thread, or NULL. That
 * method and its callers are on the path already, and are not added again. Returns the count to
 * pass to trace_callers_end. */
size_t callers_begin(JNIEnv *jni, jmethodID enclosing);

#endif
