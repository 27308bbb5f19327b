#include "bindings/java/method_names.h"

#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "bindings/java/agent.h"
#include "bindings/java/text.h"
#include "core/names/java_name.h"

enum { BUCKET_BITS = 15 };

/* A cached name. Entries are never removed, because HotSpot never reuses a method's id. Two threads
 * may add the same method, which does no harm. */
struct entry {
    struct entry *next;
    jmethodID method;
    char name[];
};

static struct entry *_Atomic buckets[1 << BUCKET_BITS];

/* A class's signature looks like Lcom/shop/Codec; and contains a dot only if the class is
 * hidden. */
static char *join(const char *class_signature, const char *method)
{
    if (strchr(class_signature, '.'))
        return strdup("");
    struct buffer name = {0};
    java_name_put_method(&name, (struct span){class_signature + 1, strlen(class_signature) - 2},
                         span_of_text(method));
    return text_take(&name);
}

static char *ask_jvm(JNIEnv *jni, jmethodID method)
{
    jvmtiEnv *jvmti = agent.jvmti;
    jclass owner;
    if ((*jvmti)->GetMethodDeclaringClass(jvmti, method, &owner))
        return NULL;
    char *class_signature = NULL, *bare_name = NULL, *name = NULL;
    if (!(*jvmti)->GetClassSignature(jvmti, owner, &class_signature, NULL) &&
        !(*jvmti)->GetMethodName(jvmti, method, &bare_name, NULL, NULL))
        name = join(class_signature, bare_name);
    agent_deallocate(class_signature);
    agent_deallocate(bare_name);
    (*jni)->DeleteLocalRef(jni, owner);
    return name;
}

static struct entry *create_entry(JNIEnv *jni, jmethodID method)
{
    char *name = ask_jvm(jni, method);
    size_t bytes = name ? strlen(name) + 1 : 0;
    struct entry *entry = name ? malloc(sizeof *entry + bytes) : NULL;
    if (entry) {
        entry->method = method;
        memcpy(entry->name, name, bytes);
    }
    free(name);
    return entry;
}

const char *method_name(JNIEnv *jni, jmethodID method)
{
    struct entry *_Atomic *bucket =
        &buckets[(uintptr_t)method * 0x9e3779b97f4a7c15 >> (64 - BUCKET_BITS)];
    for (const struct entry *known = *bucket; known; known = known->next)
        if (known->method == method)
            return known->name;

    struct entry *entry = create_entry(jni, method);
    if (!entry)
        return "(unknown Java method)";
    entry->next = *bucket;
    while (!atomic_compare_exchange_weak(bucket, &entry->next, entry))
        continue;
    return entry->name;
}
