#include "bindings/java/callers.h"

#include <stdlib.h>

#include <trace/trace.h>

#include "bindings/java/agent.h"
#include "bindings/java/method_names.h"

static size_t begin_unknown(void)
{
    trace_callers_begin((const char *[]){"(unknown Java callers)"}, 1);
    return 1;
}

/* JVMTI lists frames innermost first, and the runtime wants names outermost first. So the array of
 * names is filled from its end. */
static size_t begin_frames(JNIEnv *jni, jmethodID enclosing, const jvmtiFrameInfo *frames,
                           jint count, const char **names_end)
{
    const char **names = names_end;
    for (jint i = 0; i < count && frames[i].method != enclosing; i++) {
        const char *name =
            i < agent.max_depth ? method_name(jni, frames[i].method) : "(more Java callers)";
        if (*name)
            *--names = name;
    }
    size_t begun = (size_t)(names_end - names);
    trace_callers_begin(names, begun);
    return begun;
}

size_t callers_begin(JNIEnv *jni, jmethodID enclosing)
{
    /* Asking for one frame more than is shown tells whether there are more. The array is on the
     * heap, because a thread that is deep in recursion has little stack left. */
    jint room = agent.max_depth + 1, count = 0;
    jvmtiFrameInfo *frames = malloc((size_t)room * (sizeof *frames + sizeof(const char *)));
    if (!frames)
        return begin_unknown();
    const char **names = (const char **)(frames + room);

    /* Frame 0 is the native method itself, so start at frame 1. JVMTI calls that an illegal
     * argument if there is no such frame, as when a thread that C code started calls the method. */
    jvmtiError error = (*agent.jvmti)->GetStackTrace(agent.jvmti, NULL, 1, room, frames, &count);
    size_t begun = error && error != JVMTI_ERROR_ILLEGAL_ARGUMENT
                       ? begin_unknown()
                       : begin_frames(jni, enclosing, frames, error ? 0 : count, names + room);
    free(frames);
    return begun;
}
