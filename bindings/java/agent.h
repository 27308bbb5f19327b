/* The state that all parts of the JVMTI agent share. It is set once, before any Java code runs, so
 * any thread may read it. */
#ifndef BINDINGS_JAVA_AGENT_H
#define BINDINGS_JAVA_AGENT_H

#include <jvmti.h>

struct agent {
    jvmtiEnv *jvmti;
    jint max_depth; /* the most Java callers to show for one native call */
};

extern struct agent agent;

static inline void agent_deallocate(void *from_jvmti)
{
    (*agent.jvmti)->Deallocate(agent.jvmti, from_jvmti);
}

#endif
