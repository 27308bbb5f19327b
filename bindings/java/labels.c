/* The native methods of the class trace.Trace. The JVM looks for such methods in agents too. */
#include <jni.h>
#include <stdlib.h>

#include <trace/trace.h>

#include "bindings/java/text.h"

JNIEXPORT void JNICALL Java_trace_Trace_setLabel(JNIEnv *jni, jclass class, jstring key,
                                                 jstring value);
JNIEXPORT jboolean JNICALL Java_trace_Trace_hasAgent(JNIEnv *jni, jclass class);

/* Returns a copy in UTF-8, or NULL for a null string. Without memory it also returns NULL, and
 * leaves a Java exception pending. */
static char *copy_string(JNIEnv *jni, jstring string)
{
    if (!string || (*jni)->ExceptionCheck(jni))
        return NULL;
    const char *modified = (*jni)->GetStringUTFChars(jni, string, NULL);
    if (!modified)
        return NULL;
    char *text = text_from_java(modified);
    (*jni)->ReleaseStringUTFChars(jni, string, modified);
    jclass error = text ? NULL : (*jni)->FindClass(jni, "java/lang/OutOfMemoryError");
    if (error)
        (*jni)->ThrowNew(jni, error, "no memory for a label");
    return text;
}

void Java_trace_Trace_setLabel(JNIEnv *jni, jclass class, jstring key, jstring value)
{
    (void)class;
    char *key_text = copy_string(jni, key);
    char *value_text = copy_string(jni, value);
    if (!(*jni)->ExceptionCheck(jni))
        trace_label(key_text, value_text);
    free(key_text);
    free(value_text);
}

jboolean Java_trace_Trace_hasAgent(JNIEnv *jni, jclass class)
{
    (void)jni, (void)class;
    return JNI_TRUE;
}
