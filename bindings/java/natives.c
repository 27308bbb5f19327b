#include "bindings/java/natives.h"

#include <errno.h>
#include <ffi.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <trace/trace.h>

#include "bindings/java/agent.h"
#include "bindings/java/callers.h"
#include "bindings/java/libraries.h"
#include "bindings/java/method_names.h"
#include "bindings/java/threads.h"

/* What the JVM calls in place of a native method. A wrapper is never freed, because a thread may
 * still be inside it when the method is bound again. */
struct wrapper {
    struct wrapper *next;
    jmethodID method;
    void *function, *entry;
    const char *zone; /* the Java name, if the C function's own name differs from it */
    ffi_cif interface;
    ffi_type *parameters[];
};

static struct wrapper *_Atomic wrappers;
static _Thread_local jmethodID running_method;

static void call_native(ffi_cif *interface, void *result, void **arguments, void *context)
{
    const struct wrapper *wrapper = context;
    JNIEnv *jni = *(JNIEnv **)arguments[0];
    /* One native method may read what another left in errno. */
    int saved_errno = errno;
    jmethodID enclosing = running_method;
    threads_update_name(jni);
    size_t callers = callers_begin(jni, enclosing);
    running_method = wrapper->method;
    errno = saved_errno;

    if (wrapper->zone)
        trace_zone_begin(wrapper->zone);
    ffi_call(interface, FFI_FN(wrapper->function), result, arguments);
    if (wrapper->zone)
        trace_zone_end();
    trace_callers_end(callers);
    running_method = enclosing;
}

/* Every JNI value takes one whole register or stack slot. Passing on all 64 bits gives the function
 * exactly what the JVM passed, whichever way the JVM extended a narrow type. */
static ffi_type *slot_type(const char *descriptor)
{
    return *descriptor == 'F' || *descriptor == 'D' ? &ffi_type_double : &ffi_type_uint64;
}

static const char *after_type(const char *descriptor)
{
    descriptor += strspn(descriptor, "[");
    return (*descriptor == 'L' ? strchr(descriptor, ';') : descriptor) + 1;
}

/* The descriptor is like (I[BLjava/lang/String;)V, and the JVM has checked it. */
static struct wrapper *create_for_descriptor(const char *descriptor)
{
    /* The descriptor's length bounds the number of parameters. Its two parentheses make room for
     * the JNIEnv and the receiver. */
    struct wrapper *wrapper = calloc(1, sizeof *wrapper + strlen(descriptor) * sizeof(ffi_type *));
    if (!wrapper)
        return NULL;
    unsigned count = 0;
    while (count < 2)
        wrapper->parameters[count++] = &ffi_type_pointer;
    for (descriptor++; *descriptor != ')'; descriptor = after_type(descriptor))
        wrapper->parameters[count++] = slot_type(descriptor);

    ffi_closure *closure = ffi_closure_alloc(sizeof *closure, &wrapper->entry);
    if (closure &&
        ffi_prep_cif(&wrapper->interface, FFI_DEFAULT_ABI, count, slot_type(descriptor + 1),
                     wrapper->parameters) == FFI_OK &&
        ffi_prep_closure_loc(closure, &wrapper->interface, call_native, wrapper, wrapper->entry) ==
            FFI_OK)
        return wrapper;
    if (closure)
        ffi_closure_free(closure);
    free(wrapper);
    return NULL;
}

static struct wrapper *create(jmethodID method)
{
    char *descriptor;
    if ((*agent.jvmti)->GetMethodName(agent.jvmti, method, NULL, &descriptor, NULL))
        return NULL;
    struct wrapper *wrapper = create_for_descriptor(descriptor);
    agent_deallocate(descriptor);
    return wrapper;
}

void *natives_wrap(JNIEnv *jni, jmethodID method, void *function)
{
    /* There is no JNIEnv while the JVM binds its own first methods. */
    if (!jni || !libraries_is_traced(function))
        return function;
    for (const struct wrapper *known = wrappers; known; known = known->next)
        if (known->method == method && known->function == function)
            return known->entry;

    const char *name = method_name(jni, method);
    struct wrapper *wrapper = create(method);
    if (!wrapper) {
        fprintf(stderr, "trace: no Java callers for %s: cannot create its wrapper\n", name);
        return function;
    }
    wrapper->method = method;
    wrapper->function = function;
    wrapper->zone = !*name || libraries_shows_as(function, name) ? NULL : name;
    wrapper->next = wrappers;
    while (!atomic_compare_exchange_weak(&wrappers, &wrapper->next, wrapper))
        continue;
    return wrapper->entry;
}
