/* Wraps the native methods of traced libraries, so that each call begins with its Java callers. */
#ifndef BINDINGS_JAVA_NATIVES_H
#define BINDINGS_JAVA_NATIVES_H

#include <jni.h>

/* Returns what the JVM should call for `method`: a wrapper, or `function` itself. Any Java thread
 * may call it. */
void *natives_wrap(JNIEnv *jni, jmethodID method, void *function);

#endif
