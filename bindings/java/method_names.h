/* Finds and caches the names of Java methods, such as com.shop.Codec.decode. Any Java thread may
 * call it, and it takes no lock. */
#ifndef BINDINGS_JAVA_METHOD_NAMES_H
#define BINDINGS_JAVA_METHOD_NAMES_H

#include <jni.h>

/* The text is never freed. It is empty for a method of a hidden class, such as the class behind a
 * lambda. Such a name differs from run to run, and Java's own stack traces leave it out too. */
const char *method_name(JNIEnv *jni, jmethodID method);

#endif
