/* The JVMTI agent's entry point: its options, and the events that it asks for. */
#include "bindings/java/agent.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bindings/java/natives.h"
#include "bindings/java/threads.h"
#include "core/base/array.h"

enum { DEFAULT_DEPTH = 256, MAX_DEPTH = 65536 };

struct agent agent = {.max_depth = DEFAULT_DEPTH};

static void read_options(const char *options)
{
    static const char DEPTH[] = "depth=";
    if (!options || !*options)
        return;
    char *end = NULL;
    long depth =
        strncmp(options, DEPTH, strlen(DEPTH)) == 0 ? strtol(options + strlen(DEPTH), &end, 10) : 0;
    if (depth >= 1 && depth <= MAX_DEPTH && !*end)
        agent.max_depth = (jint)depth;
    else
        fprintf(stderr, "trace: the Java agent ignores '%s': it takes depth=N, from 1 to %d\n",
                options, MAX_DEPTH);
}

static void JNICALL on_bind(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jmethodID method,
                            void *function, void **replacement)
{
    (void)jvmti, (void)thread;
    *replacement = natives_wrap(jni, method, function);
}

static void JNICALL on_thread_start(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
    (void)jvmti;
    threads_begin(jni, thread);
}

static void JNICALL on_thread_end(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
    (void)jvmti, (void)thread;
    threads_end(jni);
}

static jvmtiError subscribe(jvmtiEnv *jvmti)
{
    static const jvmtiEvent EVENTS[] = {JVMTI_EVENT_NATIVE_METHOD_BIND, JVMTI_EVENT_THREAD_START,
                                        JVMTI_EVENT_THREAD_END};
    /* Without an early start, which JDK 8 lacks, the JDK binds some of its own methods too soon to
     * have them wrapped. */
    jvmtiCapabilities offered = {0};
    (*jvmti)->GetPotentialCapabilities(jvmti, &offered);
    jvmtiCapabilities capabilities = {.can_generate_native_method_bind_events = 1,
                                      .can_generate_early_vmstart =
                                          offered.can_generate_early_vmstart};
    jvmtiEventCallbacks callbacks = {
        .NativeMethodBind = on_bind, .ThreadStart = on_thread_start, .ThreadEnd = on_thread_end};
    jvmtiError error = (*jvmti)->AddCapabilities(jvmti, &capabilities);
    if (!error)
        error = (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
    for (size_t i = 0; !error && i < COUNT_OF(EVENTS); i++)
        error = (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, EVENTS[i], NULL);
    return error;
}

/* This always returns JNI_OK, because any other result would keep the Java program from running. */
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved)
{
    (void)reserved;
    read_options(options);
    /* JAVA_TOOL_OPTIONS and the command line may both name the agent. */
    if (agent.jvmti)
        return JNI_OK;
    jint error = (*vm)->GetEnv(vm, (void **)&agent.jvmti, JVMTI_VERSION_1_2);
    if (!error)
        error = (jint)subscribe(agent.jvmti);
    if (error)
        fprintf(stderr, "trace: no Java callers: the JVM refused the agent with error %d\n", error);
    return JNI_OK;
}
