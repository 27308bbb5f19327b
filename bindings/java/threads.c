#include "bindings/java/threads.h"

#include <stdlib.h>
#include <string.h>

#include <trace/trace.h>

#include "bindings/java/agent.h"
#include "bindings/java/text.h"

/* The JVM's "current thread" may be a virtual thread, but the trace records the platform thread
 * that carries it. The JVM's first threads start without an event. For them this stays NULL, which
 * JVMTI takes to mean the current thread. */
static _Thread_local jthread platform_thread;
static _Thread_local char *last_name;

void threads_begin(JNIEnv *jni, jthread thread)
{
    if (!platform_thread)
        platform_thread = (*jni)->NewGlobalRef(jni, thread);
}

void threads_update_name(JNIEnv *jni)
{
    jvmtiThreadInfo info;
    if ((*agent.jvmti)->GetThreadInfo(agent.jvmti, platform_thread, &info))
        return;
    (*jni)->DeleteLocalRef(jni, info.thread_group);
    (*jni)->DeleteLocalRef(jni, info.context_class_loader);
    if (!last_name || strcmp(last_name, info.name) != 0) {
        char *name = text_from_java(info.name);
        if (name)
            trace_thread_name(name);
        free(name);
    }
    agent_deallocate(last_name);
    last_name = info.name;
}

void threads_end(JNIEnv *jni)
{
    if (last_name)
        threads_update_name(jni);
    agent_deallocate(last_name);
    last_name = NULL;
    (*jni)->DeleteGlobalRef(jni, platform_thread);
    platform_thread = NULL;
}
